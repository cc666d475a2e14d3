; The function has its stamp, so this is the last run, although `wrap` still has an edit to make.
; Right: flow mode drops the `nsw`, and gives the array a buffer.

define i32 @f(ptr %retptr, ptr %excinfo, i64 %n) "refprune-stamp"="h0123456789abcdef" {
entry:
  %new = call ptr @NRT_MemInfo_alloc_aligned(i64 8, i32 32)
  %failed = icmp eq ptr %new, null
  br i1 %failed, label %raise, label %fill
raise:
  ret i32 1
fill:
  %field = getelementptr i8, ptr %new, i64 24
  %data = load ptr, ptr %field
  store i64 %n, ptr %data
  %item = load i64, ptr %data
  %hash = mul nsw i64 %item, 131
  store i64 %hash, ptr %retptr
  call void @NRT_decref(ptr %new)
  ret i32 0
}

declare void @NRT_decref(ptr)
declare ptr @NRT_MemInfo_alloc_aligned(i64, i32)
