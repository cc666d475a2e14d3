; A function with no refop at all holds two new arrays when it fails.
; Right: each failing edge releases the arrays that exist by then, and never their data.

declare ptr @NRT_MemInfo_alloc(i64)

define linkonce_odr i32 @make(ptr %retptr, ptr %excinfo, i1 %bad) {
entry:
  br i1 %bad, label %raise, label %allocate
allocate:
  %array = call ptr @NRT_MemInfo_alloc(i64 8)
  %failed = icmp eq ptr %array, null
  br i1 %failed, label %raise, label %done
raise:
  ret i32 1
done:
  %field = getelementptr i8, ptr %array, i64 24
  %data = load ptr, ptr %field
  store ptr %array, ptr %retptr
  %second = getelementptr i8, ptr %retptr, i64 8
  store ptr %data, ptr %second
  ret i32 0
}

define i32 @f(ptr %retptr, ptr %excinfo, i1 %c0, i1 %c1) {
entry:
  %slot = alloca { ptr, ptr }
  store { ptr, ptr } zeroinitializer, ptr %slot
  %first = call ptr @NRT_MemInfo_alloc(i64 8)
  %failed = icmp eq ptr %first, null
  br i1 %failed, label %exit, label %call
call:
  %status = call i32 @make(ptr %slot, ptr %excinfo, i1 %c0)
  %array = load ptr, ptr %slot
  %field = getelementptr i8, ptr %slot, i64 8
  %data = load ptr, ptr %field
  switch i32 %status, label %exit [i32 0, label %check i32 -2, label %check]
check:
  br i1 %c1, label %exit, label %done
done:
  store ptr %array, ptr %retptr
  %second = getelementptr i8, ptr %retptr, i64 8
  store ptr %data, ptr %second
  %third = getelementptr i8, ptr %retptr, i64 16
  store ptr %first, ptr %third
  br label %exit
exit:
  %result = phi i32 [1, %entry], [%status, %call], [1, %check], [0, %done]
  ret i32 %result
}
