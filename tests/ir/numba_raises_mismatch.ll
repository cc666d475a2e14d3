; @g releases, but always raises, as when the shapes in `a[i:j] = b` differ.
; Right: its call leads straight to the error, and the normal path has no refop.

define linkonce_odr i32 @_ZN3app1gB2v1E(ptr %retptr, ptr %excinfo, ptr %list) noinline "refprune-stamp"="h000000000000000a" {
entry:
  call void @clear(ptr %list)
  ret i32 1
}

define i32 @_ZN3app1fB2v1E(ptr %retptr, ptr %excinfo, ptr %list, i1 %differs) {
entry:
  %item = load ptr, ptr %list
  call void @NRT_incref(ptr %item)
  br i1 %differs, label %complain, label %assign
complain:
  %status = call i32 @_ZN3app1gB2v1E(ptr %retptr, ptr %excinfo, ptr %list)
  switch i32 %status, label %raise [i32 0, label %assign i32 -2, label %assign]
raise:
  ret i32 %status
assign:
  %field = getelementptr i8, ptr %item, i64 16
  %result = load i64, ptr %field
  call void @NRT_decref(ptr %item)
  store i64 %result, ptr %retptr
  ret i32 0
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare void @clear(ptr)
