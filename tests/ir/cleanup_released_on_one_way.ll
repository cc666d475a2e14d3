; Two error paths join and part again, and the one that came with a reference then releases it.
; Right: it gets no second decref on its way in.

define i32 @f(ptr %retptr, ptr %excinfo, ptr %a, ptr %list, i1 %early, i1 %late) {
entry:
  br i1 %early, label %raise, label %hold
hold:
  call void @NRT_incref(ptr %a)
  call void @clear(ptr %list)
  br i1 %late, label %raise, label %done
raise:
  br i1 %early, label %bare, label %release
release:
  call void @NRT_decref(ptr %a)
  ret i32 1
bare:
  ret i32 1
done:
  call void @NRT_decref(ptr %a)
  ret i32 0
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare void @clear(ptr)
