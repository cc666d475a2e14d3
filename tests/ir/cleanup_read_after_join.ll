; Two error paths join, and read an array that only one of them holds.
; Right: nothing is released before that read.

define i32 @f(ptr %retptr, ptr %excinfo, i1 %early, i1 %late) {
entry:
  br i1 %early, label %raise, label %allocate
allocate:
  %array = call ptr @NRT_MemInfo_alloc_aligned(i64 4096, i32 32)
  %field = getelementptr i8, ptr %array, i64 24
  %data = load ptr, ptr %field
  br i1 %late, label %raise, label %done
raise:
  %source = phi ptr [ @empty, %entry ], [ %data, %allocate ]
  %item = load i64, ptr %source
  store i64 %item, ptr %excinfo
  ret i32 1
done:
  call void @NRT_decref(ptr %array)
  ret i32 0
}

declare void @NRT_decref(ptr)
declare noalias ptr @NRT_MemInfo_alloc_aligned(i64, i32)
@empty = external global [4 x i64]
