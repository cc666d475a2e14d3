; The second incref is for a copy that memcpy made, so no store shows that it is given away.
; Right: the first incref stays; only the decrefs to come show that one reference is held.

define i32 @f(ptr %retptr, ptr %excinfo, ptr %field, ptr %other) {
entry:
  %p = load ptr, ptr %field
  call void @NRT_incref(ptr %p)
  call void @llvm.memcpy.p0.p0.i64(ptr %other, ptr %field, i64 8, i1 false)
  call void @NRT_incref(ptr %p)
  call void @clear(ptr %field)
  call void @clear(ptr %other)
  %v = load i64, ptr %p
  call void @NRT_incref(ptr %p)
  call void @NRT_decref(ptr %p)
  call void @NRT_decref(ptr %p)
  ret i32 0
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare void @clear(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
