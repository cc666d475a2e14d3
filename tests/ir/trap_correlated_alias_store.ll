; As trap_correlated_alias.ll, but the reference is stored through the select.
; Right: %p is still alive at the read when %c is false.

define i32 @f(ptr %retptr, ptr %excinfo, ptr %field, ptr %other, i1 %c) {
entry:
  %p = load ptr, ptr %field
  call void @NRT_incref(ptr %p)
  call void @NRT_incref(ptr %p)
  %maybe = select i1 %c, ptr null, ptr %p
  store ptr %maybe, ptr %other
  call void @clear(ptr %field)
  call void @clear(ptr %other)
  %v = load i64, ptr %p
  br i1 %c, label %done, label %raise
raise:
  ret i32 1
done:
  call void @NRT_decref(ptr %p)
  call void @NRT_decref(ptr %p)
  ret i32 0
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare void @clear(ptr)
