; The incref does not leak on the raising path: it restores what an earlier decref took.
; Right: the count of %arg.a is unchanged on the raising path.

define i32 @f(ptr %retptr, ptr %excinfo, ptr %arg.a, i1 %bad) {
entry:
  call void @NRT_decref(ptr %arg.a)
  br label %restore
restore:
  call void @NRT_incref(ptr %arg.a)
  br i1 %bad, label %raise, label %done
raise:
  ret i32 1
done:
  call void @NRT_decref(ptr %arg.a)
  ret i32 0
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
