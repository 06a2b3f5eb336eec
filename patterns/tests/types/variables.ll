; Memory keeps its size and alignment under another type. Data that cannot be retyped is refused.
; TEST: --patterns types.pat --set has_odd_widths=false --set has_bfloat=false --allow-illegal

@tile = internal addrspace(3) global [8 x bfloat] undef
@lowered = internal global i1 false, align 4
@raised = internal global i1 true
@table = constant [2 x bfloat] [bfloat 1.0, bfloat 2.0]
@widened = constant [2 x i24] [i24 1, i24 2]

define spir_kernel void @kernel(ptr byval({ i1, i32 }) %settings) {
  ret void
}
