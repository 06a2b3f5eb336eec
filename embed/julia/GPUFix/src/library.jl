# libgpufix_llvm, as gpufix.h declares it.

const LEVELS = (:error, :warning, :note)
const KINDS = (:setup, :input, :illegal, :rule, :bug)

struct CFrame
    next::Ptr{CFrame}
    func::Cstring
    file::Cstring
    line::UInt32
    column::UInt32
end

struct CMessage
    next::Ptr{CMessage}
    level::Cint
    kind::Cint
    text::Cstring
    detail::Cstring
    rule::Cstring
    pattern::Ptr{CFrame}
    func::Cstring
    code::Cstring
    value::Ptr{Cvoid}
    frames::Ptr{CFrame}
end

"The members of a linked list."
function walk(member::Ptr{T}) where {T}
    members = T[]
    while member != C_NULL
        push!(members, unsafe_load(member))
        member = last(members).next
    end
    return members
end

const library = OncePerProcess{Ptr{Cvoid}}() do
    # This file is in share/gpufix-rewrite/GPUFix/src.
    path = get(ENV, "GPUFIX_LIBRARY", normpath(@__DIR__, "../../../../lib/libgpufix_llvm.so"))
    # The library takes LLVM's functions from whatever the process has made global.
    dlopen(Base.libllvm_path(), RTLD_LAZY | RTLD_GLOBAL)
    try
        return dlopen(path)
    catch cause
        cause isa ErrorException || rethrow()
        wanted = "libgpufix_llvm.so for LLVM $(Base.libllvm_version.major)"
        throw(Error("error: GPUFix needs $wanted; set GPUFIX_LIBRARY to its path\n$(cause.msg)", Message[]))
    end
end

c(name::Symbol) = dlsym(library(), name)
