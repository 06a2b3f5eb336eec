; Control flow that every architecture compiles. The test adds the triple.

declare void @external(i32)
declare void @fail() noreturn
declare void @llvm.trap()

define i32 @diamond(i32 %a, i32 %b, ptr %out) {
entry:
  %less = icmp slt i32 %a, %b
  br i1 %less, label %left, label %right
left:
  %sum = add nsw i32 %a, 7
  store volatile i32 %sum, ptr %out
  br label %join
right:
  %product = mul i32 %a, %b
  store volatile i32 %b, ptr %out
  store volatile i32 %product, ptr %out
  br label %join
join:
  %result = phi i32 [ %sum, %left ], [ %product, %right ]
  ret i32 %result
}

define float @loops(ptr %data, i32 %rows, i32 %columns) !dbg !3 {
entry:
  br label %outer
outer:
  %row = phi i32 [ 0, %entry ], [ %next_row, %latch ]
  %total = phi float [ 0.5, %entry ], [ %more, %latch ]
  br label %inner
inner:
  %column = phi i32 [ 0, %outer ], [ %next_column, %body ]
  %partial = phi float [ %total, %outer ], [ %more, %body ]
  %index = add i32 %row, %column, !dbg !6
    #dbg_value(i32 %index, !5, !DIExpression(), !6)
  %place = getelementptr inbounds <2 x float>, ptr %data, i32 %index, !dbg !6
  %pair = load <2 x float>, ptr %place, !dbg !6
  %value = extractelement <2 x float> %pair, i32 1
  %bad = fcmp uno float %value, 0.0
  br i1 %bad, label %trap, label %body, !dbg !6
trap:
  call void @llvm.trap()
  unreachable
body:
  %more = fadd fast float %partial, %value
  %next_column = add nuw i32 %column, 1
  %again = icmp ult i32 %next_column, %columns
  br i1 %again, label %inner, label %latch
latch:
  %next_row = add i32 %row, 1
  %done = icmp eq i32 %next_row, %rows
  br i1 %done, label %exit, label %outer
exit:
  ret float %more
}

define void @"table; of (odd) cases"(i32 %key, ptr %out) {
entry:
  switch i32 %key, label %"the end" [ i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d
                                      i32 4, label %a  i32 5, label %c  i32 6, label %b  i32 7, label %d
                                      i32 8, label %c  i32 9, label %a  i32 10, label %d  i32 11, label %b
                                      i32 12, label %a  i32 13, label %stop ]
a:
  store volatile i32 10, ptr %out
  br label %"the end"
b:
  call void asm sideeffect "/* %bb.0, (a; \22b\22 { = :: */", ""()
  br label %d
c:
  tail call void @external(i32 %key)
  ret void
d:
  store volatile i64 -1, ptr %out
  br label %"the end"
stop:
  call void @fail()
  unreachable
"the end":
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "loops.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "loops", file: !1, type: !4, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "index", scope: !3, type: !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed))
!6 = !DILocation(line: 4, column: 9, scope: !3)
