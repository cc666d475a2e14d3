; `(x * y) >> 32` on two numbers of 32 bits, whose product needs all 64.
; Right: the shift is unsigned, so the result is Python's.

define i32 @_ZN3app1fB2v1E(ptr %retptr, ptr %excinfo, i64 %x.any, i64 %y.any) {
entry:
  %x = and i64 %x.any, 4294967295
  %y = and i64 %y.any, 4294967295
  %product = mul nsw i64 %x, %y
  %result = ashr i64 %product, 32
  store i64 %result, ptr %retptr
  ret i32 0
}

define i32 @meant(ptr %retptr, ptr %excinfo, i64 %x.any, i64 %y.any) {
entry:
  %x = and i64 %x.any, 4294967295
  %y = and i64 %y.any, 4294967295
  %product = mul i64 %x, %y
  %result = lshr i64 %product, 32
  store i64 %result, ptr %retptr
  ret i32 0
}
