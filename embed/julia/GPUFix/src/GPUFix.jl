"""
Works around the bugs of GPU back ends in a module of Julia's own LLVM, with rules from `.pat` files.

The library is `libgpufix_llvm.so`, built for Julia's version of LLVM. It is taken from the archive that this
package came in, unless the environment variable `GPUFIX_LIBRARY` has its path.
"""
module GPUFix

using Libdl

public Rules, run!, Message, Frame, Error

include("library.jl")

"A place in a file. A line or a column is 0 if it is not known."
struct Frame
    func::String
    file::String
    line::Int
    column::Int
end

"""
An error or a warning, about one place at most. The fields are those of `gpufix_message` in C, where `func` is
`function`. `level` and `kind` are symbols such as `:error` and `:illegal`. `value` is an `LLVMValueRef`, or `C_NULL`.
"""
struct Message
    level::Symbol
    kind::Symbol
    text::String
    detail::String
    rule::String
    pattern::Union{Frame,Nothing}
    func::String
    code::String
    value::Ptr{Cvoid}
    frames::Vector{Frame}
end

"Rules could not be loaded, or a module could not be rewritten. Its `messages` say why."
struct Error <: Exception
    text::String
    messages::Vector{Message}
end

Base.showerror(io::IO, error::Error) = print(io, error.text)

frames(first) = [Frame(unsafe_string(it.func), unsafe_string(it.file), it.line, it.column) for it in walk(first)]

function Message(it::CMessage)
    kind = get(KINDS, it.kind + 1, :other)
    text, detail, rule, func, code = unsafe_string.((it.text, it.detail, it.rule, it.func, it.code))
    pattern = get(frames(it.pattern), 1, nothing)
    return Message(LEVELS[it.level+1], kind, text, detail, rule, pattern, func, code, it.value, frames(it.frames))
end

"Frees a result. Gives whether the module changed and the warnings, or throws."
function take(result::Ptr{Cvoid})
    try
        first = @ccall $(c(:gpufix_first_message))(result::Ptr{Cvoid})::Ptr{CMessage}
        messages = Message[Message(it) for it in walk(first)]
        if !@ccall $(c(:gpufix_ok))(result::Ptr{Cvoid})::Bool
            text = @ccall $(c(:gpufix_messages))(result::Ptr{Cvoid})::Cstring
            throw(Error(rstrip(unsafe_string(text)), messages))
        end
        changed = @ccall $(c(:gpufix_changed))(result::Ptr{Cvoid})::Bool
        return changed, messages
    finally
        @ccall $(c(:gpufix_result_free))(result::Ptr{Cvoid})::Cvoid
    end
end

"""
    Rules(; target, patterns, link, includes, facts, stages, kernels, disable, allow_illegal, fuel, verify_each)

Compiled patterns and facts, for any number of modules and threads. Each argument does what the command's option
of that name does; `includes` is `-I`, and `facts` is `--set`, as in `facts = (macos = 15,)`.

Make them when the program runs: they do not survive precompilation.
"""
mutable struct Rules
    handle::Ptr{Cvoid}

    function Rules(handle::Ptr{Cvoid}, failure::Ptr{Cvoid})
        handle == C_NULL && take(failure)
        free = c(:gpufix_rules_free)
        return finalizer(rules -> @ccall($free(rules.handle::Ptr{Cvoid})::Cvoid), new(handle))
    end
end

Base.unsafe_convert(::Type{Ptr{Cvoid}}, rules::Rules) = rules.handle

option(name, values) = String[word for value in values for word in (name, string(value))]
option(name, value::Union{AbstractString,Symbol,Integer}) = option(name, (value,))
option(name, ::Nothing) = String[]

settings(facts) = String["$name=$value" for (name, value) in facts]
settings(facts::NamedTuple) = settings(pairs(facts))

function Rules(; target = nothing, patterns = (), link = (), includes = (), facts = (), stages = (),
               kernels = (), disable = (), allow_illegal::Bool = false, fuel = nothing, verify_each::Bool = false)
    words = [
        option("--target", target)
        option("--patterns", patterns)
        option("--link", link)
        option("-I", includes)
        option("--set", settings(facts))
        option("--stage", stages)
        option("--kernel", kernels)
        option("--disable", disable)
        option("--fuel", fuel)
    ]
    allow_illegal && push!(words, "--allow-illegal")
    verify_each && push!(words, "--verify-each")
    failure = Ref(C_NULL)
    handle = @ccall $(c(:gpufix_load))(length(words)::Cint, words::Ptr{Cstring}, failure::Ref{Ptr{Cvoid}})::Ptr{Cvoid}
    return Rules(handle, failure[])
end

function with_facts(rules::Rules, words::Vector{String})
    isempty(words) && return rules
    failure = Ref(C_NULL)
    handle = @ccall $(c(:gpufix_with_facts))(
        rules::Ptr{Cvoid}, length(words)::Cint, words::Ptr{Cstring}, failure::Ref{Ptr{Cvoid}})::Ptr{Cvoid}
    return Rules(handle, failure[])
end

# LLVM.jl keeps each pointer in a field `ref`, and names its types as C does.
address(mod) = address(mod.ref)
function address(mod::Ptr{T}) where {T}
    name = string(nameof(T))
    if startswith(name, "LLVM") && name != "LLVMOpaqueModule"
        throw(ArgumentError("a module is needed, and this points at an $name"))
    end
    return Ptr{Cvoid}(mod)
end

warn(message::Message) = @warn rstrip("$(message.text)\n$(message.detail)")

"""
    run!(rules, mod; facts, on_warning) -> Bool

Rewrites an `LLVM.Module`, or an `LLVMModuleRef`, in place, and tells whether it changed. `facts` hold for this
call. `on_warning` is called with each `Message`, and logs it by default. Throws an `Error` if the module is
invalid, a rule fails, or the result is illegal.
"""
function run!(rules::Rules, mod; facts = (), on_warning = warn)
    rules = with_facts(rules, settings(facts))
    run, ref = c(:gpufix_run), address(mod)
    result = GC.@preserve mod @ccall gc_safe = true $run(rules::Ptr{Cvoid}, ref::Ptr{Cvoid})::Ptr{Cvoid}
    changed, warnings = take(result)
    foreach(on_warning, warnings)
    return changed
end

end
