; The stored reference is counted through a second load of the field.
; Right: the count of the item rises by one on the raising path, where %to keeps it.

define i32 @f(ptr %retptr, ptr %excinfo, ptr %from, ptr %to, i1 %bad) {
entry:
  %item = load ptr, ptr %from
  store ptr %item, ptr %to
  %p = load ptr, ptr %to
  call void @NRT_incref(ptr %p)
  br i1 %bad, label %raise, label %undo
raise:
  ret i32 1
undo:
  store ptr null, ptr %to
  call void @NRT_decref(ptr %p)
  ret i32 0
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
