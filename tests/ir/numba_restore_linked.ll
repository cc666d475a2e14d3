; @g was recycled in its own module, and is linked into that of @f. Its helpers are cut short here.
; Right: the first run gives it plain calls again, and the last recycles it anew.

define linkonce_odr i32 @_ZN3app1gB2v1E(ptr %retptr, ptr %excinfo, i64 %n) noinline "refprune-stamp"="h000000000000000a" {
entry:
  %spare = alloca ptr
  store ptr null, ptr %spare
  br label %loop
loop:
  %turn = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = phi ptr [ null, %entry ], [ %new, %loop ]
  %old.data = phi ptr [ @empty, %entry ], [ %data, %loop ]
  %new = call ptr @refprune.take(i64 4096, i32 32, ptr %spare, ptr null, i64 0)
  %field = getelementptr i8, ptr %new, i64 24
  %data = load ptr, ptr %field
  store volatile i32 0, ptr %data
  %before = load i32, ptr %old.data
  %after = add i32 %before, 1
  store i32 %after, ptr %data
  call void @refprune.retire(ptr %old, ptr %spare, ptr null)
  %next = add i64 %turn, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  store i32 %after, ptr %retptr
  call void @NRT_decref(ptr %new)
  call void @refprune.drain(ptr %spare, i64 -1)
  ret i32 0
}

define i32 @_ZN3app1fB2v1E(ptr %retptr, ptr %excinfo, i64 %n) {
entry:
  %status = call i32 @_ZN3app1gB2v1E(ptr %retptr, ptr %excinfo, i64 %n)
  ret i32 %status
}

define linkonce_odr ptr @refprune.take(i64 %size, i32 %alignment, ptr %spare, ptr %pool, i64 %slack) noinline {
entry:
  %dead = load ptr, ptr %spare
  store ptr null, ptr %spare
  %is_empty = icmp eq ptr %dead, null
  br i1 %is_empty, label %fresh, label %found
found:
  ret ptr %dead
fresh:
  %new = call ptr @NRT_MemInfo_alloc_aligned(i64 %size, i32 %alignment)
  ret ptr %new
}

define linkonce_odr void @refprune.retire(ptr %dead, ptr %spare, ptr %pool) noinline {
  store ptr %dead, ptr %spare
  ret void
}

define linkonce_odr void @refprune.drain(ptr %spare, i64 %bytes) noinline {
  %dead = load ptr, ptr %spare
  call void @NRT_decref(ptr %dead)
  ret void
}

declare void @NRT_decref(ptr)
declare noalias ptr @NRT_MemInfo_alloc_aligned(i64, i32)
@empty = external global [4 x i64]
