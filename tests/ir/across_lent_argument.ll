; @count releases, so it keeps its own pair, unless every caller holds the argument.
; Right: flow mode renames @count and drops its pair on %arg.held; the other pair stays.

define linkonce_odr i32 @count(ptr %retptr, ptr %excinfo, ptr %arg.held, ptr %arg.loose, ptr %field, i1 %more) {
entry:
  call void @NRT_incref(ptr %arg.held)
  call void @NRT_incref(ptr %arg.loose)
  call void @clear(ptr %field)
  br i1 %more, label %again, label %done
again:
  %status = call i32 @count(ptr %retptr, ptr %excinfo, ptr %arg.held, ptr %arg.loose, ptr %field, i1 false)
  br label %done
done:
  call void @NRT_decref(ptr %arg.loose)
  call void @NRT_decref(ptr %arg.held)
  ret i32 0
}

define i32 @f(ptr %retptr, ptr %excinfo, ptr %arg.box, ptr %field) {
entry:
  call void @NRT_incref(ptr %arg.box)
  %item = load ptr, ptr %field
  %status = call i32 @count(ptr %retptr, ptr %excinfo, ptr %arg.box, ptr %item, ptr %field, i1 true)
  call void @NRT_decref(ptr %arg.box)
  ret i32 0
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare void @clear(ptr)
