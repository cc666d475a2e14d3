; A pointer into a new object is stored, and %p is the object again.
; Right: the decref of %n may free %p, so the pair stays.

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare ptr @NRT_MemInfo_alloc(i64)
declare void @use(ptr) memory(read)

define i32 @f(ptr %retptr, ptr %excinfo, ptr %from, i1 %c) {
  %n = call ptr @NRT_MemInfo_alloc(i64 8)
  %in = getelementptr i8, ptr %n, i64 8
  store ptr %in, ptr %from
  %l = load ptr, ptr %from
  %p = getelementptr i8, ptr %l, i64 -8
  call void @NRT_incref(ptr %p)
  call void @NRT_decref(ptr %n)
  br label %next
next:
  call void @use(ptr %p)
  br label %last
last:
  call void @NRT_decref(ptr %p)
  ret i32 0
}
