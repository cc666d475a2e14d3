; One function for each rule, and one whose incref must stay.
; The rules remove 2, 4, 3 and 2 refops; one is left.

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)

define void @block(ptr %p) {
  call void @NRT_incref(ptr %p)
  call void @NRT_decref(ptr %p)
  ret void
}

define void @diamond(ptr %p, ptr %q, i1 %c) {
entry:
  call void @NRT_incref(ptr %p)
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  call void @NRT_decref(ptr %p)
  br label %again
again:
  call void @NRT_incref(ptr %q)
  br label %exit
exit:
  call void @NRT_decref(ptr %q)
  ret void
}

define i32 @fanout(ptr %p, i1 %c) {
entry:
  call void @NRT_incref(ptr %p)
  br i1 %c, label %left, label %right
left:
  call void @NRT_decref(ptr %p)
  ret i32 0
right:
  call void @NRT_decref(ptr %p)
  ret i32 0
}

define i32 @fanout_raise(ptr %retptr, ptr %excinfo, ptr %p, i1 %c) {
entry:
  call void @NRT_incref(ptr %p)
  br i1 %c, label %done, label %raise
done:
  call void @NRT_decref(ptr %p)
  ret i32 0
raise:
  store ptr null, ptr %excinfo, !numba_exception_output !0
  ret i32 1
}

define ptr @needed(ptr %p) {
  call void @NRT_incref(ptr %p)
  ret ptr %p
}

!0 = !{i1 true}
