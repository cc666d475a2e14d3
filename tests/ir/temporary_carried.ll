; `y = y + 1` in a loop, on an array whose size is known only at run time.
; Right: flow mode gives the loop's array two buffers, and keeps the heap for large sizes.

define i32 @f(ptr %retptr, ptr %excinfo, i64 %n) {
entry:
  %size = add i64 %n, 8
  br label %loop
loop:
  %turn = phi i64 [ 0, %entry ], [ %next, %fill ]
  %old = phi ptr [ null, %entry ], [ %new, %fill ]
  %old.data = phi ptr [ @empty, %entry ], [ %data, %fill ]
  %new = call ptr @NRT_MemInfo_alloc_aligned(i64 %size, i32 32)
  %failed = icmp eq ptr %new, null
  br i1 %failed, label %raise, label %fill
raise:
  ret i32 1
fill:
  %field = getelementptr i8, ptr %new, i64 24
  %data = load ptr, ptr %field
  store i32 0, ptr %data
  %before = load i32, ptr %old.data
  %after = add i32 %before, 1
  store i32 %after, ptr %data
  call void @NRT_decref(ptr %old)
  %next = add i64 %turn, 1
  %more = icmp ult i64 %next, 3
  br i1 %more, label %loop, label %done
done:
  %result = load i32, ptr %data
  store i32 %result, ptr %retptr
  call void @NRT_decref(ptr %new)
  ret i32 0
}

@empty = external global [4 x i64]
declare void @NRT_decref(ptr)
declare ptr @NRT_MemInfo_alloc_aligned(i64, i32)
