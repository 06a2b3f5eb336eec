# Prints the unoptimised IR of a function that builds an exception on the heap.

using InteractiveUtils

struct Negative <: Exception
    value::Int32
end

halve(x::Int32) = x < 0 ? throw(Negative(x)) : x >> 1

# As on a GPU, there is no garbage collector to stop for.
params = Base.CodegenParams(safepoint_on_entry=false, gcstack_arg=false, debug_info_kind=Cint(0))
code_llvm(stdout, halve, (Int32,); raw=true, dump_module=true, optimize=false, params)
