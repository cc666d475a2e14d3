; The only refop is a decref of a phi of nulls, on one path, so there is no incref to imitate.
; Right: no crash, and the module verifies.

declare void @NRT_decref(ptr)

define i32 @f(ptr %retptr, ptr %excinfo, i1 %c, i1 %d) {
entry:
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %p = phi ptr [ null, %entry ], [ null, %side ]
  br i1 %d, label %release, label %done
release:
  call void @NRT_decref(ptr %p)
  br label %done
done:
  ret i32 0
}
