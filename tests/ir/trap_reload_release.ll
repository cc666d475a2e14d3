; The raising path releases the reference through a second load of the field.
; Right: the count of the item is unchanged on both paths.

define i32 @f(ptr %retptr, ptr %excinfo, ptr %field, i1 %bad) {
entry:
  %p = load ptr, ptr %field
  call void @NRT_incref(ptr %p)
  br i1 %bad, label %raise, label %done
raise:
  %again = load ptr, ptr %field
  call void @NRT_decref(ptr %again)
  ret i32 1
done:
  call void @NRT_decref(ptr %p)
  ret i32 0
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
