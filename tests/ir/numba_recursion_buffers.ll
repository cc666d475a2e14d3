; @g has a buffer on the stack, and @f calls it and then itself.
; Right: LLVM may not inline @g, so the levels of the recursion do not each have a buffer.

define linkonce_odr i32 @_ZN3app1gB2v1E(ptr %retptr, ptr %excinfo, i64 %n) "refprune-stamp"="h000000000000000a" {
entry:
  %buffer = alloca [576 x i8], align 32, !refprune.buffer !0
  store volatile i64 %n, ptr %buffer
  %item = load volatile i64, ptr %buffer
  %old = load i64, ptr %retptr
  %result = add i64 %old, %item
  store i64 %result, ptr %retptr
  ret i32 0
}

define i32 @_ZN3app1fB2v1E(ptr %retptr, ptr %excinfo, i64 %n) {
entry:
  %is_last = icmp eq i64 %n, 0
  br i1 %is_last, label %done, label %deeper
deeper:
  %next = sub i64 %n, 1
  call i32 @_ZN3app1fB2v1E(ptr %retptr, ptr %excinfo, i64 %next)
  call i32 @_ZN3app1gB2v1E(ptr %retptr, ptr %excinfo, i64 %n)
  br label %done
done:
  ret i32 0
}

!0 = !{i64 576}
