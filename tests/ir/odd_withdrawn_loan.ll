; Lending %a to @middle gains nothing, so @middle keeps its name, and any code may call it.
; Right: @leaf keeps its pair, since @middle holds %a only while that loan is on trial.

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare void @drop_all()
declare void @use(ptr) memory(read)

define linkonce_odr i32 @leaf(ptr %retptr, ptr %excinfo, ptr %a) noinline {
  call void @NRT_incref(ptr %a)
  call void @drop_all()
  call void @use(ptr %a)
  call void @NRT_decref(ptr %a)
  ret i32 0
}

define linkonce_odr i32 @middle(ptr %retptr, ptr %excinfo, ptr %a, i1 %c, i1 %d) noinline {
entry:
  %slot = alloca { ptr, i64 }
  br i1 %c, label %forward, label %rest
forward:
  %s = call i32 @leaf(ptr %retptr, ptr %excinfo, ptr %a)
  ret i32 %s
rest:
  br i1 %d, label %mine, label %other
mine:
  call void @NRT_incref(ptr %a)
  call void @drop_all()
  br label %join
other:
  %t = call i32 @make(ptr %slot, ptr %excinfo)
  %pair = load { ptr, i64 }, ptr %slot
  %q = extractvalue { ptr, i64 } %pair, 0
  br label %join
join:
  %x = phi ptr [ %a, %mine ], [ %q, %other ]
  call void @NRT_decref(ptr %x)
  ret i32 0
}

declare i32 @make(ptr, ptr)

define i32 @top(ptr %retptr, ptr %excinfo, ptr %a, i1 %c, i1 %d) {
  call void @NRT_incref(ptr %a)
  %s = call i32 @middle(ptr %retptr, ptr %excinfo, ptr %a, i1 %c, i1 %d)
  call void @NRT_decref(ptr %a)
  ret i32 %s
}
