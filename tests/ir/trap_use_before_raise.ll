; The raising path leaks %p, and that alone keeps it alive once its field is cleared.
; Right: %p is still alive at the read.

define i32 @f(ptr %retptr, ptr %excinfo, ptr %field, i1 %bad) {
entry:
  %p = load ptr, ptr %field
  call void @NRT_incref(ptr %p)
  br i1 %bad, label %raise, label %done
raise:
  call void @clear(ptr %field)
  %v = load i64, ptr %p
  ret i32 1
done:
  call void @NRT_decref(ptr %p)
  ret i32 0
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare void @clear(ptr)
