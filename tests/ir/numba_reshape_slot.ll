; The helper behind `reshape` reads the shape from a slot that also holds the array's MemInfo.
; Right: it gets copies of the shape and the strides, and the pair goes.

define i32 @_ZN3app1fB2v1E(ptr %retptr, ptr %excinfo, ptr %array, i64 %length) {
entry:
  %slot = alloca { ptr, i64, i64 }
  call void @NRT_incref(ptr %array)
  store ptr %array, ptr %slot
  %shape = getelementptr i8, ptr %slot, i64 8
  store i64 %length, ptr %shape
  %strides = getelementptr i8, ptr %slot, i64 16
  store i64 8, ptr %strides
  %fits = call i32 @numba_attempt_nocopy_reshape(i64 1, ptr %shape, ptr %strides)
  store i32 %fits, ptr %retptr
  %again = load ptr, ptr %slot
  call void @NRT_decref(ptr %again)
  ret i32 0
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare i32 @numba_attempt_nocopy_reshape(i64, ptr, ptr)
