; `h * 131 + c`, a step of a hash, which Numba promises not to overflow.
; Right: it wraps.

define i32 @_ZN3app1fB2v1E(ptr %retptr, ptr %excinfo, i64 %h.any, i64 %c) {
entry:
  %scaled = mul nsw i64 %h.any, 131
  %result = add nsw i64 %scaled, %c
  store i64 %result, ptr %retptr
  ret i32 0
}

define i32 @meant(ptr %retptr, ptr %excinfo, i64 %h.any, i64 %c) {
entry:
  %scaled = mul i64 %h.any, 131
  %result = add i64 %scaled, %c
  store i64 %result, ptr %retptr
  ret i32 0
}
