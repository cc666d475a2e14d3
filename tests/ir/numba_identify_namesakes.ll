; A new copy of @g, the same copy already renamed, and a namesake from the cache.
; Right: the equal copies merge, and each call still gets its own body.

define linkonce_odr i32 @_ZN3app1gB2v1E(ptr %retptr, ptr %excinfo, i64 %n) noinline "refprune-stamp"="h000000000000000a" {
entry:
  %result = add i64 %n, 1
  store i64 %result, ptr %retptr
  ret i32 0
}

define linkonce_odr i32 @_ZN3app1gB2v1E.h000000000000000a(ptr %retptr, ptr %excinfo, i64 %n) noinline "refprune-stamp"="h000000000000000a" {
entry:
  %result = add i64 %n, 1
  store i64 %result, ptr %retptr
  ret i32 0
}

define linkonce_odr i32 @_ZN3app1gB2v1E.h000000000000000b(ptr %retptr, ptr %excinfo, i64 %n) noinline "refprune-stamp"="h000000000000000b" {
entry:
  %result = mul i64 %n, 3
  store i64 %result, ptr %retptr
  ret i32 0
}

define i32 @_ZN3app1fB2v1E(ptr %retptr, ptr %excinfo, i64 %n) {
entry:
  call i32 @_ZN3app1gB2v1E(ptr %retptr, ptr %excinfo, i64 %n)
  %first = load i64, ptr %retptr
  call i32 @_ZN3app1gB2v1E.h000000000000000b(ptr %retptr, ptr %excinfo, i64 %first)
  %second = load i64, ptr %retptr
  call i32 @_ZN3app1gB2v1E.h000000000000000a(ptr %retptr, ptr %excinfo, i64 %second)
  ret i32 0
}
