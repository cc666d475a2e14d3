; A function of Numba's that no run has seen, for a host that runs us only once.
; Right: in flow mode that one run both stamps it and places its array.

define i32 @_ZN3app1fB2v1E(ptr %retptr, ptr %excinfo, i64 %n) {
entry:
  %array = call ptr @NRT_MemInfo_alloc_aligned(i64 8, i32 32)
  %failed = icmp eq ptr %array, null
  br i1 %failed, label %raise, label %fill
raise:
  store ptr @error, ptr %excinfo
  ret i32 1
fill:
  %field = getelementptr i8, ptr %array, i64 24
  %data = load ptr, ptr %field
  %odd = or i64 %n, 1
  %square = mul i64 %odd, %odd
  store i64 %square, ptr %data
  %item = load i64, ptr %data
  call void @NRT_decref(ptr %array)
  store i64 %item, ptr %retptr
  ret i32 0
}

@error = external constant i8
declare void @NRT_decref(ptr)
declare noalias ptr @NRT_MemInfo_alloc_aligned(i64, i32)
