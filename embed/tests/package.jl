using Test
import GPUFix
using GPUFix: Rules, run!

const LLVM = Base.libllvm_name

# The example has `emit` and `text`.
include("../../examples/embed/rewrite.jl")

is_valid(mod) = 0 == @ccall LLVM.LLVMVerifyModule(mod::Ptr{Cvoid}, 2::Cint, C_NULL::Ptr{Cvoid})::Cint
opcode(value) = @ccall LLVM.LLVMGetInstructionOpcode(value::Ptr{Cvoid})::Cint
const FDIV = 16

function failure(work)
    try
        work()
    catch error
        return error
    end
end

function patterns(text)
    path = joinpath(mktempdir(), "mine.pat")
    write(path, text)
    return path
end

const THIRD = @__LINE__() + 1
third(x) = x / 3
outer(x) = Float32(third(Float64(x)) + 1)

# As LLVM.jl holds its pointers.
struct LLVMOpaqueModule end
struct LLVMOrcOpaqueThreadSafeModule end
struct Wrapped{T}
    ref::Ptr{T}
end

@testset "GPUFix" begin
    metal = Rules(target = "m1.yaml")

    @testset "a module of Julia's is rewritten in place" begin
        mod = emit(count_ones, (UInt32,))
        @test occursin("call i32 @llvm.ctpop", text(mod))
        @test run!(metal, Wrapped{LLVMOpaqueModule}(mod))
        @test occursin("@air.popcount", text(mod)) && !occursin("@llvm.ctpop", text(mod))
        @test is_valid(mod)
        @test !run!(metal, mod)
    end

    @testset "an error is data" begin
        mod = emit(outer, (Float32,))
        error = failure(() -> run!(metal, mod))
        @test error isa GPUFix.Error && occursin("no double", sprint(showerror, error))
        message = only(filter(it -> occursin("fdiv", it.code), error.messages))
        @test (message.level, message.kind) == (:error, :illegal)
        @test endswith(message.pattern.file, ".pat") && !isempty(message.rule)
        @test startswith(message.func, "@julia_outer")
        @test opcode(message.value) == FDIV
        frame = message.frames[end-1]
        @test startswith(frame.func, "third") && endswith(frame.file, "package.jl") && frame.line == THIRD
        @test is_valid(mod)
    end

    @testset "warnings and facts" begin
        rules = Rules(patterns = patterns("fact picky = false\nwarn slow: fdiv(_, _) where picky \"it is slow\""))
        mod = emit(third, (Float32,))
        warnings = GPUFix.Message[]
        @test !run!(rules, mod; facts = (picky = true,), on_warning = it -> push!(warnings, it))
        @test [(it.level, it.rule, it.text) for it in warnings] == [(:warning, "slow", "it is slow")]
        @test_logs (:warn, r"it is slow") run!(rules, mod; facts = Dict("picky" => true))
        @test_logs run!(rules, mod)
    end

    @testset "bad input" begin
        @test_throws "cannot find `absent.pat`" Rules(patterns = ["absent.pat"])
        @test_throws "cannot find `absent.bc` to link" Rules(link = "absent.bc")
        @test_throws "unknown stage `none`" Rules(target = "m1.yaml", stages = ["none"])
        @test_throws "unknown fact `none`" run!(metal, C_NULL; facts = ["none" => 1])
        @test_throws "`module` is a null pointer" run!(metal, C_NULL)
        @test_throws "a module is needed" run!(metal, Wrapped{LLVMOrcOpaqueThreadSafeModule}(C_NULL))
    end

    @testset "Julia still compiles" begin
        @test Base.invokelatest(@eval(x -> count_ones(x) + 1), 7) == 4
    end
end
