; A constant is stored to an array and read back, to be converted and to be the amount of a shift.
; Right: flow mode veils both. @unknown reads the heap, so its veil comes off again.
; Oracle: cannot run, as it has no model of floats.

define i32 @constant(ptr %retptr, ptr %excinfo, i64 %bits) {
entry:
  %slot = alloca [2 x i64]
  store double 0x7FF0000000000000, ptr %slot
  %second = getelementptr i8, ptr %slot, i64 8
  store i64 64, ptr %second
  %limit = load double, ptr %slot
  %top = fptosi double %limit to i64
  %by = load i64, ptr %second
  %shifted = lshr i64 %bits, %by
  %sum = add i64 %top, %shifted
  store i64 %sum, ptr %retptr
  ret i32 0
}

define i32 @unknown(ptr %retptr, ptr %excinfo, ptr %data) {
entry:
  %limit = load double, ptr %data
  %top = fptosi double %limit to i64
  store i64 %top, ptr %retptr
  ret i32 0
}
