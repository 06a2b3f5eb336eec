# Rewrites what Julia's code generator makes of a function for an Apple M1, and prints it.

import GPUFix

"Stands in for GPUCompiler.jl: the optimised LLVM module of a function, as `@code_llvm` gets it."
function emit(f, types)
    instance = Base.method_instance(f, types)
    source = Base.Compiler.typeinf_code(Base.Compiler.NativeInterpreter(), instance, true)
    parameters = Base.CodegenParams(gcstack_arg = false, safepoint_on_entry = false, debug_info_level = Cint(1))
    emitted = Ref((C_NULL, C_NULL))
    @ccall jl_get_llvmf_defn(emitted::Ptr{Cvoid}, instance::Any, source::Any, false::Bool, true::Bool,
                             parameters::Base.CodegenParams)::Cvoid
    _, func = emitted[]
    return @ccall Base.libllvm_name.LLVMGetGlobalParent(func::Ptr{Cvoid})::Ptr{Cvoid}
end

function text(mod)
    printed = @ccall Base.libllvm_name.LLVMPrintModuleToString(mod::Ptr{Cvoid})::Cstring
    copy = unsafe_string(printed)
    @ccall Base.libllvm_name.LLVMDisposeMessage(printed::Cstring)::Cvoid
    return copy
end

if abspath(PROGRAM_FILE) == @__FILE__
    mod = emit(count_ones, (UInt32,))
    GPUFix.run!(GPUFix.Rules(target = "m1.yaml"), mod)
    print(text(mod))
end
