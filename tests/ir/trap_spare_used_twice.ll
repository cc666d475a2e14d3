; Two pairs overlap at a release, so each looks spare while the other is there.
; Right: one pair stays, and %p is still alive at the read.

define i32 @f(ptr %retptr, ptr %excinfo, ptr %field) {
entry:
  %p = load ptr, ptr %field
  call void @NRT_incref(ptr %p)
  call void @NRT_incref(ptr %p)
  call void @clear(ptr %field)
  %v = load i64, ptr %p
  call void @NRT_decref(ptr %p)
  call void @NRT_decref(ptr %p)
  ret i32 0
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare void @clear(ptr)
