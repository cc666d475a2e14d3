; A decref is split at a join that starts with a debug record.
; Right: the module verifies, so the new phis come before the record.

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare ptr @NRT_MemInfo_alloc(i64)
declare void @use(ptr) memory(read)

define i32 @f(ptr %retptr, ptr %excinfo, ptr %p, ptr %q, i1 %c) !dbg !3 {
entry:
  call void @NRT_incref(ptr %p), !dbg !5
  br i1 %c, label %rare, label %join
rare:
  call void @NRT_decref(ptr %q), !dbg !5
  br label %join
join:
    #dbg_value(i1 %c, !6, !DIExpression(), !5)
  call void @use(ptr %p), !dbg !5
  call void @NRT_decref(ptr %p), !dbg !5
  ret i32 0
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !4, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 1, scope: !3)
!6 = !DILocalVariable(name: "c", scope: !3, type: !7)
!7 = !DIBasicType(name: "b", size: 8, encoding: DW_ATE_boolean)
