; @mismatch releases, but never returns normally, as when the shapes in `a[i:j] = b` differ.
; Right: flow mode sends its call straight to the error path, and the normal path has no refop.

define i32 @f(ptr %retptr, ptr %excinfo, ptr %field, i1 %differs) {
entry:
  %item = load ptr, ptr %field
  call void @NRT_incref(ptr %item)
  br i1 %differs, label %complain, label %assign
complain:
  %status = call i32 @mismatch(ptr %retptr, ptr %excinfo, ptr %field)
  switch i32 %status, label %raise [i32 0, label %assign
                                     i32 -2, label %assign]
raise:
  ret i32 %status
assign:
  call void @use(ptr %item)
  call void @NRT_decref(ptr %item)
  ret i32 0
}

define linkonce_odr i32 @mismatch(ptr %retptr, ptr %excinfo, ptr %field) {
entry:
  call void @clear(ptr %field)
  ret i32 1
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare void @clear(ptr)
declare void @use(ptr) memory(read)
