; The first incref could cancel the last decref, or serve the loop through its phi.
; Right: 1 refop, the decref that frees the array.

define i32 @f(ptr %retptr, ptr %excinfo, ptr %arg.next, i1 %again) {
entry:
  %first = call ptr @NRT_MemInfo_alloc_aligned(i64 8, i32 32)
  call void @NRT_incref(ptr %first)
  br label %loop
loop:
  %current = phi ptr [ %first, %entry ], [ %arg.next, %step ]
  %more = phi i1 [ %again, %entry ], [ false, %step ]
  br i1 %more, label %step, label %done
step:
  call void @NRT_incref(ptr %arg.next)
  call void @NRT_decref(ptr %current)
  br label %loop
done:
  call void @NRT_decref(ptr %current)
  call void @NRT_decref(ptr %first)
  ret i32 0
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare ptr @NRT_MemInfo_alloc_aligned(i64, i32)
