; Whether a call's error is caught is decided at run time, one block after the test of its status.
; Right: the exit that passes the error on releases %a.

define i32 @f(ptr %retptr, ptr %excinfo, ptr %a, ptr %list, i1 %caught, i32 %n) {
entry:
  %slot = alloca ptr
  call void @NRT_incref(ptr %a)
  call void @clear(ptr %list)
  %status = call i32 @check(ptr %slot, ptr %excinfo, i32 %n)
  switch i32 %status, label %failed [
    i32 0, label %done
    i32 -2, label %done
  ]
failed:
  br i1 %caught, label %done, label %leave
done:
  call void @use(ptr %a)
  call void @NRT_decref(ptr %a)
  br label %leave
leave:
  %result = phi i32 [ %status, %failed ], [ 0, %done ]
  ret i32 %result
}

define linkonce_odr i32 @check(ptr %retptr, ptr %excinfo, i32 %n) noinline {
entry:
  %status = and i32 %n, 1
  ret i32 %status
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare void @clear(ptr)
declare void @use(ptr)
