; `a[y * last] + h * 6364136223846793005`.
; Right: the index keeps its guarantee, and the rest wraps.

define i32 @_ZN3app1fB2v1E(ptr %retptr, ptr %excinfo, ptr %a.array, ptr %a.data, i64 %a.length, i64 %n, i64 %h.any) {
entry:
  %y = and i64 %n, 1
  %last = sub i64 %a.length, 1
  %row = mul nsw i64 %y, %last
  %at = getelementptr i64, ptr %a.data, i64 %row
  %item = load i64, ptr %at
  %scaled = mul nsw i64 %h.any, 6364136223846793005
  %result = add nsw i64 %item, %scaled
  store i64 %result, ptr %retptr
  ret i32 0
}

define i32 @meant(ptr %retptr, ptr %excinfo, ptr %a.array, ptr %a.data, i64 %a.length, i64 %n, i64 %h.any) {
entry:
  %y = and i64 %n, 1
  %last = sub i64 %a.length, 1
  %row = mul i64 %y, %last
  %at = getelementptr i64, ptr %a.data, i64 %row
  %item = load i64, ptr %at
  %scaled = mul i64 %h.any, 6364136223846793005
  %result = add i64 %item, %scaled
  store i64 %result, ptr %retptr
  ret i32 0
}
