# Julia's unoptimised IR on a target that cannot throw.
#
# Such a target reports an exception without looking at it, yet the code still builds it, with heap
# allocations and atomic stores that GPU back ends reject. Once nothing is thrown, cleanup removes the
# construction and keeps every part of it that has an effect.

stage thrown

# Nobody reads the exception.
# https://github.com/JuliaGPU/GPUCompiler.jl/issues/940
rule drop_thrown: throw(_) where !can_throw => throw(nothing)
  assume "the target reports an exception without reading it"

# Nor the type that was expected and the value that was found.
rule drop_type_error for runtime in (ijl, jl):
  @{runtime}_type_error(%context, _, _) where !can_throw => @{runtime}_type_error(%context, nothing, nothing)
  assume "the target reports an exception without reading it"

# Nor the array whose bounds were passed.
rule drop_bounds_error for runtime in (ijl, jl):
  @{runtime}_bounds_error*(_, ..) where !can_throw => @{runtime}_bounds_error*(nothing, ..)
  assume "the target reports an exception without reading it"
