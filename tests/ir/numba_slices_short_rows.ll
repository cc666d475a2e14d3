; `a[:2, :3] = b[s]` as Numba lowers it, where the source has one item or three, and may be shifted.
; Right: a version for short rows of the full size, and the same result from each version.

define i32 @_ZN3app1fB2v1E(ptr %retptr, ptr %excinfo, i1 %single, i1 %shifted, i1 %sparse) {
entry:
  %a = alloca i64
  store i64 578437695752307201, ptr %a
  %b = alloca [2 x i64]
  store i64 1735880461161533969, ptr %b
  %b.high = getelementptr i8, ptr %b, i64 8
  store i64 2893323226570760737, ptr %b.high
  %length = select i1 %single, i64 1, i64 3
  %stride = select i1 %sparse, i64 2, i64 1
  %shift = zext i1 %shifted to i64
  %source = getelementptr i8, ptr %b, i64 %shift
  %overlaps = and i1 %shifted, %single
  br i1 %overlaps, label %scratch, label %before
scratch:
  %copy = call ptr @NRT_Allocate(i64 8)
  br label %save
save:
  %i = phi i64 [ 0, %scratch ], [ %i.next, %save ]
  %saved.at = mul i64 %stride, %i
  %saved.from = getelementptr i8, ptr %source, i64 %saved.at
  %saved = load i8, ptr %saved.from
  %saved.to = getelementptr i8, ptr %copy, i64 %i
  store i8 %saved, ptr %saved.to
  %i.next = add i64 %i, 1
  %unsaved = icmp slt i64 %i.next, %length
  br i1 %unsaved, label %save, label %before
before:
  %data = phi ptr [ %copy, %save ], [ %source, %entry ]
  br label %rows
rows:
  %r = phi i64 [ 0, %before ], [ %r.next, %row.end ]
  %r.over = icmp sge i64 %r, 2
  br i1 %r.over, label %after, label %row
row:
  %row.offset = mul i64 %r, 4
  %row.to = getelementptr i8, ptr %a, i64 %row.offset
  br label %header
header:
  %j = phi i64 [ 0, %row ], [ %next, %item ]
  %over = icmp sge i64 %j, 3
  br i1 %over, label %row.end, label %body
body:
  %last = sub i64 %length, 1
  %k = call i64 @llvm.umin.i64(i64 %j, i64 %last)
  br i1 %overlaps, label %in.copy, label %in.place
in.copy:
  %copied = getelementptr i8, ptr %data, i64 %k
  br label %item
in.place:
  %offset = mul i64 %stride, %k
  %placed = getelementptr i8, ptr %source, i64 %offset
  br label %item
item:
  %from = phi ptr [ %copied, %in.copy ], [ %placed, %in.place ]
  %x = load i8, ptr %from
  %to = getelementptr i8, ptr %row.to, i64 %j
  store i8 %x, ptr %to
  %next = add nsw i64 %j, 1
  br label %header
row.end:
  %r.next = add nsw i64 %r, 1
  br label %rows
after:
  br i1 %overlaps, label %free, label %done
free:
  call void @NRT_Free(ptr %data)
  br label %done
done:
  %all = load i64, ptr %a
  store i64 %all, ptr %retptr
  ret i32 0
}

declare ptr @NRT_Allocate(i64)
declare void @NRT_Free(ptr)
