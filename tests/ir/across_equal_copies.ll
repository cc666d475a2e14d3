; @get comes from its own library, and once more, already renamed, from another. A function of the
; same name from the cache has another stamp.
; Right: the equal copies merge, and the namesake stays apart.

define linkonce_odr i32 @get(ptr %retptr, ptr %excinfo) noinline "refprune-stamp"="h000000000000000a" {
  store i64 1, ptr %retptr
  ret i32 0
}

define linkonce_odr i32 @get.h000000000000000a(ptr %retptr, ptr %excinfo) noinline "refprune-stamp"="h000000000000000a" {
  store i64 1, ptr %retptr
  ret i32 0
}

define linkonce_odr i32 @get.h000000000000000b(ptr %retptr, ptr %excinfo) noinline "refprune-stamp"="h000000000000000b" {
  store i64 2, ptr %retptr
  ret i32 0
}

define i32 @f(ptr %retptr, ptr %excinfo) {
  %a = call i32 @get(ptr %retptr, ptr %excinfo)
  %b = call i32 @get.h000000000000000a(ptr %retptr, ptr %excinfo)
  %c = call i32 @get.h000000000000000b(ptr %retptr, ptr %excinfo)
  ret i32 0
}
