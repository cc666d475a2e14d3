; %kept is the %p of the turn before, so holding this turn's %p does not keep it alive.
; Right: %kept is still alive at the read.

define i32 @f(ptr %retptr, ptr %excinfo, ptr %field, ptr %other, i1 %c) {
entry:
  br label %loop
loop:
  %before = phi ptr [ null, %entry ], [ %p, %latch ]
  %from = phi ptr [ %field, %entry ], [ %other, %latch ]
  %second = phi i1 [ false, %entry ], [ true, %latch ]
  %p = load ptr, ptr %from
  call void @NRT_incref(ptr %p)
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %kept = phi ptr [ null, %side ], [ %before, %loop ]
  call void @NRT_incref(ptr %kept)
  br i1 %second, label %last, label %latch
latch:
  call void @NRT_decref(ptr %kept)
  call void @NRT_decref(ptr %p)
  br label %loop
last:
  call void @clear(ptr %field)
  br i1 %c, label %exit, label %read
read:
  %v = load i64, ptr %kept
  br label %exit
exit:
  call void @NRT_decref(ptr %kept)
  call void @NRT_decref(ptr %p)
  ret i32 0
}

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare void @clear(ptr)
