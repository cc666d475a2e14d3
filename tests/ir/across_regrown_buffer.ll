; An inlined `buffer = append(buffer, x)`: the old buffer is released after the join.
; Right: flow mode leaves no incref, and releases the old buffer only after it was replaced.

define i32 @f(ptr %retptr, ptr %excinfo, ptr %flags) {
entry:
  %first = call ptr @NRT_MemInfo_alloc_aligned(i64 16, i32 32)
  br label %loop
loop:
  %old = phi ptr [ %first, %entry ], [ %new, %join ]
  %full = load volatile i1, ptr %flags
  br i1 %full, label %grow, label %keep
keep:
  call void @NRT_incref(ptr %old)
  br label %join
grow:
  %bigger = call ptr @NRT_MemInfo_alloc_aligned(i64 32, i32 32)
  br label %join
join:
  %new = phi ptr [ %old, %keep ], [ %bigger, %grow ]
  call void @NRT_decref(ptr %old)
  %more = load volatile i1, ptr %flags
  br i1 %more, label %loop, label %exit
exit:
  store ptr %new, ptr %retptr
  ret i32 0
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare ptr @NRT_MemInfo_alloc_aligned(i64, i32)
