; The getter reads its variable arguments, so it must not be inlined. The result must verify.
; Oracle: cannot run, as it has no model of variable arguments.
declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)

define i32 @main(ptr %retptr, ptr %excinfo, ptr %p) {
  %slot = alloca ptr
  %status = call i32 (ptr, ptr, ptr, ...) @get(ptr %slot, ptr %excinfo, ptr %p)
  %result = load ptr, ptr %slot
  call void @NRT_decref(ptr %result)
  ret i32 0
}

define linkonce_odr i32 @get(ptr %retptr, ptr %excinfo, ptr %p, ...) {
  %list = alloca [32 x i8]
  call void @llvm.va_start(ptr %list)
  call void @NRT_incref(ptr %p)
  store ptr %p, ptr %retptr
  ret i32 0
}
