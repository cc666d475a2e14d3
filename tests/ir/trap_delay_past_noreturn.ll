; A block with an incref goes on after a call that never returns.
; Right: the decref stays before that call, or it would never run.

define i32 @f(ptr %retptr, ptr %excinfo, ptr %a, ptr %list) {
entry:
  %item = load ptr, ptr %list
  call void @NRT_incref(ptr %a)
  store ptr %a, ptr %list
  call void @NRT_decref(ptr %item)
  call void @leave()
  store ptr null, ptr %list
  ret i32 0
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare void @leave() noreturn
