; `y = y + 1` in a loop, on an array that is too large for the stack.
; Right: the last run lets each turn take the memory of the turn before the last.

define i32 @_ZN3app1fB2v1E(ptr %retptr, ptr %excinfo, i64 %n) {
entry:
  br label %loop
loop:
  %turn = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = phi ptr [ null, %entry ], [ %new, %loop ]
  %old.data = phi ptr [ @empty, %entry ], [ %data, %loop ]
  %new = call ptr @NRT_MemInfo_alloc_aligned(i64 4096, i32 32)
  %field = getelementptr i8, ptr %new, i64 24
  %data = load ptr, ptr %field
  store volatile i32 0, ptr %data
  %before = load i32, ptr %old.data
  %after = add i32 %before, 1
  store i32 %after, ptr %data
  call void @NRT_decref(ptr %old)
  %next = add i64 %turn, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  store i32 %after, ptr %retptr
  call void @NRT_decref(ptr %new)
  ret i32 0
}

declare void @NRT_decref(ptr)
declare noalias ptr @NRT_MemInfo_alloc_aligned(i64, i32)
@empty = external global [4 x i64]
