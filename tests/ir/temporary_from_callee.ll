; @make returns a new array, which @f only reads and @keep stores.
; Right: flow mode gives a copy of @make the buffer of @f, and @keep still gets its array from the heap.

define linkonce_odr i32 @make(ptr %retptr, ptr %excinfo) noinline {
entry:
  %new = call ptr @NRT_MemInfo_alloc_aligned(i64 24, i32 32)
  %field = getelementptr i8, ptr %new, i64 24
  %data = load ptr, ptr %field
  store i64 7, ptr %data
  store ptr %new, ptr %retptr
  %second = getelementptr i8, ptr %retptr, i64 8
  store ptr %data, ptr %second
  ret i32 0
}

define i32 @f(ptr %retptr, ptr %excinfo) {
entry:
  %slot = alloca { ptr, ptr }
  %status = call i32 @make(ptr %slot, ptr %excinfo)
  %array = load { ptr, ptr }, ptr %slot
  %meminfo = extractvalue { ptr, ptr } %array, 0
  %data = extractvalue { ptr, ptr } %array, 1
  %item = load i64, ptr %data
  call void @NRT_decref(ptr %meminfo)
  store i64 %item, ptr %retptr
  ret i32 0
}

define i32 @keep(ptr %retptr, ptr %excinfo) {
entry:
  %slot = alloca { ptr, ptr }
  %status = call i32 @make(ptr %slot, ptr %excinfo)
  %array = load { ptr, ptr }, ptr %slot
  %meminfo = extractvalue { ptr, ptr } %array, 0
  %data = extractvalue { ptr, ptr } %array, 1
  %item = load i64, ptr %data
  store i64 %item, ptr %retptr
  store ptr %meminfo, ptr @kept
  ret i32 0
}

@kept = external global ptr
declare void @NRT_decref(ptr)
declare ptr @NRT_MemInfo_alloc_aligned(i64, i32)
