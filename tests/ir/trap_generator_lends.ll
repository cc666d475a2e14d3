; A generator's `next` only lends its result, so its store to %retptr is no reference still due.
; Right: the inner pair stays, since only the forward count shows a second reference.

define i32 @_ZN1g4nextE(ptr %retptr, ptr %excinfo, ptr %state) {
entry:
  %item = load ptr, ptr %state
  call void @NRT_incref(ptr %item)
  call void @NRT_incref(ptr %item)
  call void @clear(ptr %state)
  call void @NRT_decref(ptr %item)
  store ptr %item, ptr %retptr
  ret i32 0
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare void @clear(ptr)
