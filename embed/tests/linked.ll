define i32 @triple(i32 %x) !dbg !2 {
  %y = mul i32 %x, 3, !dbg !4
  ret i32 %y
}

; The modules of the tests have another @k.
declare void @k()

define i32 @misfit(i32 %x) !dbg !3 {
  call void @k(), !dbg !5
  ret i32 %x
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!6}

!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
!1 = !DIFile(filename: "linked.c", directory: "")
!2 = distinct !DISubprogram(name: "triple", file: !1, unit: !0, spFlags: DISPFlagDefinition)
!3 = distinct !DISubprogram(name: "misfit", file: !1, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 1, scope: !2)
!5 = !DILocation(line: 2, scope: !3)
!6 = !{i32 2, !"Debug Info Version", i32 3}
