; `x << a[0] if c else 0`, where LLVM comes to see that the new array holds 70.
; Right: the amount is taken modulo 64, as the processor does.

define i32 @_ZN3app1fB2v1E(ptr %retptr, ptr %excinfo, i64 %x.any, i1 %c) {
entry:
  %array = call ptr @NRT_MemInfo_alloc_aligned(i64 8, i32 32)
  %field = getelementptr i8, ptr %array, i64 24
  %data = load ptr, ptr %field
  store i64 70, ptr %data
  %item = load i64, ptr %data
  call void @NRT_decref(ptr %array)
  %value = shl i64 %x.any, %item
  %result = select i1 %c, i64 %value, i64 0
  store i64 %result, ptr %retptr
  ret i32 0
}

define i32 @meant(ptr %retptr, ptr %excinfo, i64 %x.any, i1 %c) {
entry:
  %value = shl i64 %x.any, 6
  %result = select i1 %c, i64 %value, i64 0
  store i64 %result, ptr %retptr
  ret i32 0
}

declare void @NRT_decref(ptr)
declare noalias ptr @NRT_MemInfo_alloc_aligned(i64, i32)
