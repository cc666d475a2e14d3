; @g increfs the item that it returns, and @f only reads it.
; Right: @g is inlined before LLVM runs, and the pair goes.

define linkonce_odr i32 @_ZN3app1gB2v1E(ptr %retptr, ptr %excinfo, ptr %list) "refprune-stamp"="h000000000000000a" {
entry:
  %item = load ptr, ptr %list
  call void @NRT_incref(ptr %item)
  store ptr %item, ptr %retptr
  ret i32 0
}

define i32 @_ZN3app1fB2v1E(ptr %retptr, ptr %excinfo, ptr %list) {
entry:
  %slot = alloca ptr
  call i32 @_ZN3app1gB2v1E(ptr %slot, ptr %excinfo, ptr %list)
  %item = load ptr, ptr %slot
  %field = getelementptr i8, ptr %item, i64 16
  %result = load i64, ptr %field
  call void @NRT_decref(ptr %item)
  store i64 %result, ptr %retptr
  ret i32 0
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
