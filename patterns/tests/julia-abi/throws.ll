; Each level reports more. The exception here was inlined into the kernel.
; TEST: --patterns julia-abi.pat --stage throws --set debug_level=0
; TEST: --patterns julia-abi.pat --stage throws
; TEST: --patterns julia-abi.pat --stage throws --set debug_level=2

define ptx_kernel void @k(ptr %exception, i1 %c) !dbg !3 {
  br i1 %c, label %outside, label %other
outside:
  call void @ijl_bounds_error_int(ptr %exception, i64 4), !dbg !6
  unreachable
other:
  call void @jl_throw(ptr %exception)
  unreachable
}

declare void @ijl_bounds_error_int(ptr, i64)
declare void @jl_throw(ptr)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_Julia, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "k.jl", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "k", file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = distinct !DISubprogram(name: "getindex", file: !1, line: 10, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!6 = !DILocation(line: 12, scope: !5, inlinedAt: !7)
!7 = !DILocation(line: 3, scope: !3)
