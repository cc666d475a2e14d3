; %arg.a is stored, and counted only after a release. If it is %arg.b, it lives on one of b's two.
; Right: both pairs stay.

define i32 @f(ptr %retptr, ptr %excinfo, ptr %arg.a, ptr %arg.b, ptr %field, ptr %other) {
entry:
  store ptr %arg.a, ptr %other
  call void @NRT_incref(ptr %arg.b)
  call void @NRT_incref(ptr %arg.b)
  call void @clear(ptr %field)
  call void @drop_kept(i64 0)
  call void @NRT_incref(ptr %arg.a)
  call void @NRT_decref(ptr %arg.b)
  call void @NRT_decref(ptr %arg.b)
  ret i32 0
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare void @clear(ptr)
declare void @drop_kept(i64)
