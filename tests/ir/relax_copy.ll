; Both copies multiply with `nsw`. LLVM inlines @small, on stock too, and leaves the call of @apart.
; Right: only @apart loses the flag, and not on its index or its counter.

define i32 @caller(ptr %retptr, ptr %excinfo, i64 %x) {
entry:
  %first = call i32 @small(ptr %retptr, ptr %excinfo, i64 %x)
  %second = call i32 @apart(ptr %retptr, ptr %excinfo, i64 0) noinline
  ret i32 0
}

define linkonce_odr i32 @small(ptr %retptr, ptr %excinfo, i64 %x) {
entry:
  %hash = mul nsw i64 %x, 131
  store i64 %hash, ptr %retptr
  ret i32 0
}

define linkonce_odr i32 @apart(ptr %retptr, ptr %excinfo, i64 %x) {
entry:
  %next = add nsw i64 %x, 1
  %hash = mul nsw i64 %next, 131
  %index = mul nsw i64 %x, 3
  %address = getelementptr i64, ptr %retptr, i64 %index
  store i64 %hash, ptr %address
  ret i32 0
}
