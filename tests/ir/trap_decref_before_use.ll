; Numba releases %b at its last use, which is before its data is read.
; Right: each decref runs after the read, as on stock, whether its block has an incref or not.
; Oracle: cannot run, as the code is faulty before it is pruned.

define i32 @beside_an_incref(ptr %retptr, ptr %excinfo, ptr %a) {
entry:
  %b = call ptr @NRT_MemInfo_alloc_aligned(i64 1024, i32 32)
  %at = getelementptr i8, ptr %b, i64 24
  %data = load ptr, ptr %at
  call void @NRT_incref(ptr %a)
  call void @NRT_decref(ptr %b)
  call void @fill(ptr %data)
  store ptr %a, ptr %retptr
  ret i32 0
}

define i32 @alone(ptr %retptr, ptr %excinfo) {
entry:
  %b = call ptr @NRT_MemInfo_alloc_aligned(i64 1024, i32 32)
  %at = getelementptr i8, ptr %b, i64 24
  %data = load ptr, ptr %at
  call void @NRT_decref(ptr %b)
  call void @fill(ptr %data)
  ret i32 0
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare ptr @NRT_MemInfo_alloc_aligned(i64, i32)
declare void @fill(ptr)
