; Right: flow mode drops `nsw` from the products of a loaded number, here and in the helper that is
; given one. A parameter's product keeps it, and so does a masked number's.

define i32 @caller(ptr %retptr, ptr %excinfo, ptr %data, i64 %x) {
entry:
  %item = load i64, ptr %data
  %loaded = mul nsw i64 %item, 131
  %low = and i64 %item, 4294967295
  %masked = mul nsw i64 %low, 2654435761
  %given = mul nsw i64 %x, 131
  %both = xor i64 %masked, %given
  %status = call i32 @helper(ptr %retptr, ptr %excinfo, i64 %loaded, i64 %both)
  ret i32 0
}

define linkonce_odr i32 @helper(ptr %retptr, ptr %excinfo, i64 %from_object, i64 %plain) {
entry:
  %first = mul nsw i64 %from_object, 31
  %second = mul nsw i64 %plain, 31
  %both = xor i64 %first, %second
  store i64 %both, ptr %retptr
  ret i32 0
}
