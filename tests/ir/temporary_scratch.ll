; `row[:] = row`, for which Numba copies the source to scratch memory, and frees that.
; Right: flow mode makes the copy in a buffer, and frees only what did not fit there.

define i32 @f(ptr %retptr, ptr %excinfo, i64 %size, i1 %overlaps) {
entry:
  br i1 %overlaps, label %allocate, label %assign
allocate:
  %bytes = add i64 %size, 8
  %copy = call ptr @NRT_Allocate(i64 %bytes)
  %failed = icmp eq ptr %copy, null
  br i1 %failed, label %raise, label %fill
raise:
  ret i32 1
fill:
  store i32 7, ptr %copy
  br label %assign
assign:
  %source = phi ptr [ @empty, %entry ], [ %copy, %fill ]
  %item = load i32, ptr %source
  store i32 %item, ptr %retptr
  br i1 %overlaps, label %free, label %done
free:
  call void @NRT_Free(ptr %source)
  br label %done
done:
  ret i32 0
}

@empty = external global [4 x i64]
declare ptr @NRT_Allocate(i64)
declare void @NRT_Free(ptr)
