; @f has no refop, but it holds the arrays that it makes until it returns or stores them.
; Right: flow mode drops the pair on %arg.result; %arg.stored belongs to the field by then.

define linkonce_odr i32 @fill(ptr %retptr, ptr %excinfo, ptr %arg.result, ptr %arg.stored, ptr %field) {
entry:
  call void @NRT_incref(ptr %arg.result)
  call void @NRT_incref(ptr %arg.stored)
  call void @clear(ptr %field)
  call void @use(ptr %arg.stored)
  call void @NRT_decref(ptr %arg.stored)
  call void @NRT_decref(ptr %arg.result)
  ret i32 0
}

define i32 @f(ptr %retptr, ptr %excinfo, ptr %field) {
entry:
  %slot = alloca ptr
  %result = call ptr @NRT_MemInfo_alloc_aligned(i64 8, i32 32)
  %stored = call ptr @NRT_MemInfo_alloc_aligned(i64 8, i32 32)
  call void @clear(ptr %field)
  store ptr %stored, ptr %field
  %status = call i32 @fill(ptr %slot, ptr %excinfo, ptr %result, ptr %stored, ptr %field)
  store ptr %result, ptr %retptr
  ret i32 0
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare ptr @NRT_MemInfo_alloc_aligned(i64, i32)
declare void @clear(ptr)
declare void @use(ptr) nofree nosync nounwind memory(argmem: read)
