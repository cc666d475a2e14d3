; The getter needs a CPU feature that its caller lacks. Inlined, it cannot be compiled.
; Oracle: cannot run, as it has no model of the CPU's instruction.
target triple = "x86_64-unknown-linux-gnu"

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)

define i32 @main(ptr %retptr, ptr %excinfo, ptr %p) {
  %slot = alloca ptr
  %status = call i32 @get(ptr %slot, ptr %excinfo, ptr %p)
  %result = load ptr, ptr %slot
  call void @NRT_decref(ptr %result)
  ret i32 0
}

define linkonce_odr i32 @get(ptr %retptr, ptr %excinfo, ptr %p) "target-features"="+sse4.2,+crc32" {
  %word = load i32, ptr %p
  %sum = call i32 @llvm.x86.sse42.crc32.32.32(i32 0, i32 %word)
  store i32 %sum, ptr %p
  call void @NRT_incref(ptr %p)
  store ptr %p, ptr %retptr
  ret i32 0
}
