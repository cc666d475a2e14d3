; Only one way into the join has an incref, and a select then chooses what is released.
; Right: the decref of the select is not split as if it were the phi's.

define i32 @f(ptr %retptr, ptr %excinfo, ptr %a, i1 %is_old, i1 %keeps_new) {
entry:
  %new = call ptr @NRT_MemInfo_alloc_aligned(i64 4096, i32 32)
  br i1 %is_old, label %old, label %other
old:
  call void @NRT_incref(ptr %a)
  br label %join
other:
  %made = call ptr @NRT_MemInfo_alloc_aligned(i64 4096, i32 32)
  br label %join
join:
  %either = phi ptr [ %a, %old ], [ %made, %other ]
  %dropped = select i1 %keeps_new, ptr %either, ptr %new
  %kept = select i1 %keeps_new, ptr %new, ptr %either
  call void @NRT_decref(ptr %dropped)
  store ptr %kept, ptr %retptr
  ret i32 0
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare noalias ptr @NRT_MemInfo_alloc_aligned(i64, i32)
