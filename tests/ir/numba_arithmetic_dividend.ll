; `x * x % m`, where the square may fit in 63 bits, in 64, or in neither.
; Right: a test at run time gives Python's result if it fits in 64, and NumPy's otherwise.

define i32 @_ZN3app1fB2v1E(ptr %retptr, ptr %excinfo, i64 %x.any) {
entry:
  %square = mul nsw i64 %x.any, %x.any
  %rest = srem i64 %square, 1000003
  %is_negative = icmp slt i64 %rest, 0
  %mended = add i64 %rest, 1000003
  %result = select i1 %is_negative, i64 %mended, i64 %rest
  store i64 %result, ptr %retptr
  ret i32 0
}

define i32 @meant(ptr %retptr, ptr %excinfo, i64 %x.any) {
entry:
  %square = mul i64 %x.any, %x.any
  %pythons = urem i64 %square, 1000003
  %rest = srem i64 %square, 1000003
  %is_negative = icmp slt i64 %rest, 0
  %mended = add i64 %rest, 1000003
  %numpys = select i1 %is_negative, i64 %mended, i64 %rest
  %shifted = add i64 %x.any, 4294967295
  %fits = icmp ult i64 %shifted, 8589934591
  %result = select i1 %fits, i64 %pythons, i64 %numpys
  store i64 %result, ptr %retptr
  ret i32 0
}
