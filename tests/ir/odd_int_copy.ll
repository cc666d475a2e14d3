; The pointer is copied to %to as an i64, as LLVM does with a memcpy of 8 bytes.
; Right: the failing path still increfs %p.

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare ptr @NRT_MemInfo_alloc(i64)
declare void @use(ptr) memory(read)

define i32 @f(ptr %retptr, ptr %excinfo, ptr %from, ptr %to, i1 %c) {
  %bits = load i64, ptr %from
  store i64 %bits, ptr %to
  %p = load ptr, ptr %from
  call void @NRT_incref(ptr %p)
  br i1 %c, label %fail, label %ok
fail:
  ret i32 1
ok:
  store i64 0, ptr %to
  call void @NRT_decref(ptr %p)
  ret i32 0
}
