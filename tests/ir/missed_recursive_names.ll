; Numba names the parameters of a function that calls itself %retptr.1 and %excinfo.1.
; Right: 0 refops, as with the usual names.

define i32 @f(ptr %retptr.1, ptr %excinfo.1, ptr %arg.a.1, i1 %early) {
entry:
  call void @NRT_incref(ptr %arg.a.1)
  br i1 %early, label %delete, label %done
delete:
  call void @NRT_decref(ptr %arg.a.1)
  br label %done
done:
  %a = phi ptr [ null, %delete ], [ %arg.a.1, %entry ]
  call void @NRT_decref(ptr %a)
  ret i32 0
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
