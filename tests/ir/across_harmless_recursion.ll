; @walk calls itself and frees only a fresh array, so a pair around it is redundant.
; Right: the safe modes leave only the decref of %scratch.

define i32 @walk(ptr %retptr, ptr %excinfo, ptr %arg.tree, i1 %deeper) {
entry:
  call void @NRT_incref(ptr %arg.tree)
  %scratch = call ptr @NRT_MemInfo_alloc_aligned(i64 16, i32 32)
  br i1 %deeper, label %down, label %free
down:
  %status = call i32 @walk(ptr %retptr, ptr %excinfo, ptr %arg.tree, i1 false)
  br label %free
free:
  call void @NRT_decref(ptr %scratch)
  %v = load i64, ptr %arg.tree
  call void @NRT_decref(ptr %arg.tree)
  ret i32 0
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare ptr @NRT_MemInfo_alloc_aligned(i64, i32)
