; Code that flow mode cached: the callee relies on its caller's pair.
; Right: the pair stays in every mode, upstream included.

define linkonce_odr i32 @read.lent_2(ptr %retptr, ptr %excinfo, ptr "refprune-lent" %arg.a, ptr %field) {
entry:
  call void @clear(ptr %field)
  %v = load i64, ptr %arg.a
  store i64 %v, ptr %retptr
  ret i32 0
}

define i32 @f(ptr %retptr, ptr %excinfo, ptr %field) {
entry:
  %p = load ptr, ptr %field
  call void @NRT_incref(ptr %p)
  %status = call i32 @read.lent_2(ptr %retptr, ptr %excinfo, ptr %p, ptr %field)
  call void @NRT_decref(ptr %p)
  ret i32 0
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare void @clear(ptr)
