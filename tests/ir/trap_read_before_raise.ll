; As trap_use_before_raise.ll, but the release is the decref of a field that may own the argument.
; Right: %arg.item is still alive at the read.

define i32 @f(ptr %retptr, ptr %excinfo, ptr %field, ptr %arg.item, i1 %bad) {
entry:
  call void @NRT_incref(ptr %arg.item)
  br i1 %bad, label %raise, label %done
raise:
  %old = load ptr, ptr %field
  store { ptr, ptr } zeroinitializer, ptr %field
  call void @NRT_decref(ptr %old)
  %v = load i64, ptr %arg.item
  ret i32 1
done:
  call void @NRT_decref(ptr %arg.item)
  ret i32 0
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
