; `out = a + 1` as Numba lowers it, where `a` has any stride, and one item or three.
; Right: a version for a dense `a` of the full size, and the same result from both.

define i32 @_ZN3app1fB2v1E(ptr %retptr, ptr %excinfo, i1 %single, i1 %sparse) {
entry:
  %a = alloca i64
  %out = alloca i32
  store i64 578437695752307201, ptr %a
  store i32 0, ptr %out
  %length = select i1 %single, i64 1, i64 3
  %stride = select i1 %sparse, i64 2, i64 1
  br label %header
header:
  %kept = phi i64 [ 0, %entry ], [ %k, %item ]
  %j = phi i64 [ 0, %entry ], [ %next, %item ]
  %more = icmp slt i64 %j, 3
  br i1 %more, label %body, label %done
body:
  %full = icmp ugt i64 %length, 1
  br i1 %full, label %advance, label %item
advance:
  br label %item
item:
  %k = phi i64 [ %j, %advance ], [ %kept, %body ]
  %offset = mul i64 %stride, %k
  %from = getelementptr i8, ptr %a, i64 %offset
  %x = load i8, ptr %from
  %y = add i8 %x, 1
  %to = getelementptr i8, ptr %out, i64 %j
  store i8 %y, ptr %to
  %next = add nsw i64 %j, 1
  br label %header
done:
  %all = load i32, ptr %out
  store i32 %all, ptr %retptr
  ret i32 0
}
