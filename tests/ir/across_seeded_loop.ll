; Only a thread's first random number can let another thread release %item.
; Right: flow mode asks for the state on entry, and the loop has no refop.

define i32 @f(ptr %retptr, ptr %excinfo, ptr %field, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %item = load ptr, ptr %field
  call void @NRT_incref(ptr %item)
  %state = call ptr @numba_get_np_random_state()
  call void @use(ptr %item)
  call void @NRT_decref(ptr %item)
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare ptr @numba_get_np_random_state()
declare void @use(ptr) memory(read)
