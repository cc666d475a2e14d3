; @take returns a new object, or moves the field's reference to its result as an i64.
; Right: the result is not taken for fresh, and the pair on %p stays.

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare ptr @NRT_MemInfo_alloc(i64)
declare void @use(ptr) memory(read)

define i32 @take(ptr %retptr, ptr %excinfo, ptr %field, i1 %c) {
  br i1 %c, label %new, label %move
new:
  %n = call ptr @NRT_MemInfo_alloc(i64 8)
  store ptr %n, ptr %retptr
  ret i32 0
move:
  %bits = load i64, ptr %field
  store i64 %bits, ptr %retptr
  store ptr null, ptr %field
  ret i32 0
}

define i32 @f(ptr %retptr, ptr %excinfo, ptr %field, i1 %c) {
  %slot = alloca ptr
  %p = load ptr, ptr %field
  call void @NRT_incref(ptr %p)
  %s = call i32 @take(ptr %slot, ptr %excinfo, ptr %field, i1 %c)
  %r = load ptr, ptr %slot
  call void @NRT_decref(ptr %r)
  br label %next
next:
  call void @use(ptr %p)
  br label %last
last:
  call void @NRT_decref(ptr %p)
  ret i32 0
}
