# Apple's Metal: what its back end miscompiles, and the intrinsics that AIR, its dialect of LLVM IR, lacks.

# The oldest macOS that will run the kernel.
fact macos: version = 14
# On M1 and M2 a trap hangs the GPU.
# https://github.com/JuliaGPU/Metal.jl/issues/433
fact can_trap = true

# Before macOS 15 the back end miscompiles divergent control flow that never returns.
# https://github.com/JuliaGPU/Metal.jl/issues/370
import "exits.pat" where macos < 15 || !can_trap

def air_int(T) = one_of(element(T), (i8, i16, i32, i64))
def air_float(T) = one_of(element(T), (half, float))
def extremes = ((smin, min, s, slt), (smax, max, s, sgt), (umin, min, u, ult), (umax, max, u, ugt))
def roundings = (sqrt, floor, ceil, trunc, rint)

model for (op, name, sign, _) in extremes: @air.{name}.{sign}.{T}(%a: T, %b: T) = @llvm.{op}(%a, %b)
model for (op, name, sign, _) in extremes:
  @air.{name}3.{sign}.{T}(%a: T, %b: T, %c: T) = @llvm.{op}(@llvm.{op}(%a, %b), %c)
model @air.abs.s.{T}(%x: T) = @llvm.abs(%x, false)
model for (op, name) in ((ctlz, clz), (cttz, ctz)): @air.{name}.{T}(%x: T, %z: i1) = @llvm.{op}(%x, %z)
model for (op, name) in ((ctpop, popcount), (bitreverse, reverse_bits)): @air.{name}.{T}(%x: T) = @llvm.{op}(%x)
model for op in (fabs, ..roundings): @air.{op}.{T}(%x: T) = @llvm.{op}(%x)
model for (op, name) in ((minnum, fmin), (maxnum, fmax)): @air.{name}.{T}(%a: T, %b: T) = @llvm.{op}(%a, %b)
model @air.fma.{T}(%a: T, %b: T, %c: T) = @llvm.fma(%a, %b, %c)

stage shapes

# AIR has no optimisation hints.
rule no_hint: @llvm.lifetime.* | @llvm.assume | @llvm.experimental.noalias.scope.decl => erase

def offset(%i: I, P) = splat(sext_or_trunc(%i): {like(I, element(index(P)))}): {index(P)}

# A byte access through a byte GEP of a byte GEP is lost. A chain is joined from its start, so that each
# link is visited once.
rule byte_gep for promise in (inbounds, ()):
  getelementptr[promise, type = i8](getelementptr[promise, type = i8](%p, %i), %j): P
  where !is(%p, getelementptr[type = i8](_, _))
  => getelementptr[promise](%p, add(offset(%i, P), offset(%j, P)))

# A wide aggregate load crashes the back end, so one that is only taken apart loads its fields.
# https://github.com/JuliaGPU/Metal.jl/issues/792
rule split_load: %l = load(_): T
  where aggregate(T) && users(%l) > 0 && users(%l) == count(extractvalue(%l)) => fieldwise

# A null test of a generic pointer that a `select` chose from null and a cast is miscompiled.
rule null_test for (before, after) in (
    (select(%c, null, addrspacecast(%p)), select(%c, null, %p)),
    (select(%c, addrspacecast(%p), null), select(%c, %p, null))):
  icmp[eq | ne](before: ptr, null) => icmp(after, null)
  assume "on Metal a cast between address spaces keeps null"

stage builtins

import "minimum.pat"

# AIR has its own integer builtins, for vectors too.
rule extreme for (op, name, sign, _) in extremes:
  @llvm.{op}(%a: T, %b) where air_int(T) => @air.{name}.{sign}.{T}(%a, %b)

# AIR's `abs` wraps, so it takes no flag.
rule abs: @llvm.abs(%x: T, _) where air_int(T) => @air.abs.s.{T}(%x)

# AIR has its own names for the bit counts.
rule zeros for (op, name) in ((ctlz, clz), (cttz, ctz)):
  @llvm.{op}(%x: T, %z) where air_int(T) => @air.{name}.{T}(%x, %z)

# AIR has its own names for the operations on all bits.
rule bits for (op, name) in ((ctpop, popcount), (bitreverse, reverse_bits)):
  @llvm.{op}(%x: T) where air_int(T) => @air.{name}.{T}(%x)

def odd(T) = !air_int(T) && bits(T) < 64
def wide(%x: T) = zext(%x): {like(T, i64)}

# The builtins come in the four usual widths only. A minimum or maximum of another width compares.
rule odd_extreme for (op, _, _, wins) in extremes:
  @llvm.{op}(%a: T, %b) where odd(T) => select(icmp[wins](%a, %b), %a, %b)

# The other builtins of an odd width work in 64 bits, with the spare bits out of the way.
rule odd_bits for (narrow, widened) in (
    (@llvm.abs(%x, _), @llvm.abs(sext(%x), false)),
    (@llvm.ctpop(%x), @llvm.ctpop(wide(%x))),
    (@llvm.ctlz(%x, _), sub(@llvm.ctlz(wide(%x), false), {64 - bits(type(%x))})),
    (@llvm.cttz(%x, _), @llvm.cttz(or(wide(%x), {1 << bits(type(%x))}), false)),
    (@llvm.bitreverse(%x), lshr(@llvm.bitreverse(wide(%x)), {64 - bits(type(%x))}))):
  narrow: T where odd(T) => trunc(widened: {like(T, i64)})

# `fabs` is the one floating-point builtin that takes vectors.
rule fabs: @llvm.fabs(%x: T) where air_float(T) => @air.fabs.{T}(%x)

# The other floating-point builtins take one lane at a time.
rule lanes for op in (minnum, maxnum, minimum, maximum, fma, ..roundings): @llvm.{op}: <_ x _> => lanewise

# AIR has its own floating-point builtins.
rule precise for op in roundings: @llvm.{op}(%x: T) where one_of(T, (half, float)) => @air.{op}.{T}(%x)

# AIR's `fmin` and `fmax` drop a NaN as `minnum` and `maxnum` do.
rule number for (op, name) in ((minnum, fmin), (maxnum, fmax)):
  @llvm.{op}(%a: T, %b) where one_of(T, (half, float)) => @air.{name}.{T}(%a, %b)

# AIR has its own `fma`, and no fast one.
rule fma: @llvm.fma(%a: T, %b, %c) where one_of(T, (half, float)) => @air.fma.{T}(%a, %b, %c)

# `afn` allows the fast builtins, which exist for `float` only.
rule fast for op in roundings: @llvm.{op}[afn](%x: float) => @air.fast_{op}.f32(%x)
  assume "`afn` allows an approximation"

# With no NaN and no sign of zero to keep, the builtin is enough.
rule fast_minimum for (op, name) in ((minimum, fmin), (maximum, fmax)), (T, speed) in ((float, fast_), (half, "")):
  @llvm.{op}[nnan, nsz](%a: T, %b) => @air.{speed}{name}.{T}(%a, %b)
  assume "the fast builtins differ only on NaN and the sign of zero"

def extend(%x: T) = fpext(%x): {like(T, float)}

# AIR has no `bfloat` builtins, so they work in `float`.
rule bfloat_other for (narrow, widened) in (
    (@llvm.fabs[..f](%x: (bfloat | <_ x bfloat>)), @llvm.fabs[..f](extend(%x))),
    (@llvm.fma[..f](%a: bfloat, %b, %c), @llvm.fma[..f](extend(%a), extend(%b), extend(%c)))):
  narrow => fptrunc(widened)
  assume "a NaN may change its payload, and `fma` rounds twice"

# Roots and roundings of `bfloat` work in `float`.
rule bfloat_unary for op in roundings: @llvm.{op}[..f](%x: bfloat) => fptrunc(@llvm.{op}[..f](extend(%x)))

# Minima and maxima of `bfloat` work in `float`.
rule bfloat_binary for op in (minnum, maxnum):
  @llvm.{op}[..f](%a: bfloat, %b) => fptrunc(@llvm.{op}[..f](extend(%a), extend(%b)))

# AIR has no `copysign`.
rule copysign: @llvm.copysign(%x: T, %sign) where bits(T) <= 32 =>
  bitcast(or(and(as_bits(%x), {(1 << bits(T) - 1) - 1}), and(as_bits(%sign), {1 << bits(T) - 1})))

# AIR has no reductions.
rule reduce for (name, step) in (
    (add, add), (mul, mul), (and, and), (or, or), (xor, xor), (smin, @llvm.smin), (smax, @llvm.smax),
    (umin, @llvm.umin), (umax, @llvm.umax), (fmin, @llvm.minnum[..f]), (fmax, @llvm.maxnum[..f]),
    (fminimum, @llvm.minimum[..f]), (fmaximum, @llvm.maximum[..f])):
  @llvm.vector.reduce.{name}[..f](%v: <_ x _>) => fold(step, %v)

# Rounding makes the order of a floating-point sum or product matter.
rule reduce_in_order for op in (fadd, fmul):
  @llvm.vector.reduce.{op}[..f](%start, %v: <_ x _>) => fold(op[..f], %start, %v)

stage chains

def two(name, sign, %a: T, %b: T) = @air.{name}.{sign}.{T}(%a, %b)

# Regrouping a chain of minima or maxima lets more of it pair up.
rule regroup for (_, f, s, _) in extremes: two(f, s, two(f, s, %a, %b), %c) <=> two(f, s, %a, two(f, s, %b, %c))

# One call does the work of two.
rule three for (_, f, s, _) in extremes: two(f, s, two(f, s, %a: T, %b), %c) <=> @air.{f}3.{s}.{T}(%a, %b, %c)

def logged(%v) = count(@metal_os_log*(.., %v, ..))

illegal no_double: %v: T where contains(T, double) && (logged(%v) == 0 || logged(%v) < users(%v))
  "Metal has no double; one can only be passed to metal_os_log"
illegal no_i128: %v: T where contains(T, i128) "Metal has no i128"
illegal no_exotic_type: %v: (fp128 | x86_fp80 | ppc_fp128 | <vscale x _ x _>) "Metal has no such type"
