; %c may be poison on the path that does not use the selects.
; Right: an incref that depends on %c sees it frozen.

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare ptr @NRT_MemInfo_alloc(i64)
declare void @use(ptr) memory(read)

define i32 @f(ptr %retptr, ptr %excinfo, ptr %a, ptr %b, i32 %i, i1 %safe) {
  call void @NRT_incref(ptr %a)
  call void @NRT_incref(ptr %b)
  %j = add nsw i32 %i, 1
  %c = icmp sgt i32 %j, 5
  %x = select i1 %c, ptr %a, ptr %b
  %y = select i1 %c, ptr %b, ptr %a
  br i1 %safe, label %t, label %e
t:
  call void @NRT_decref(ptr %x)
  store ptr %y, ptr %retptr
  ret i32 0
e:
  store ptr %a, ptr %retptr
  %r = getelementptr ptr, ptr %retptr, i64 1
  store ptr %b, ptr %r
  ret i32 0
}
