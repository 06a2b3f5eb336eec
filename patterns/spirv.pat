# SPIR-V for OpenCL, by way of LLVM's back end or the Khronos translator.

# Whether the device has `half` (cl_khr_fp16).
fact has_fp16 = true
# Whether the device has `double` (cl_khr_fp64).
fact has_fp64 = true
# Whether the driver can compile OpUMulExtended and OpSMulExtended.
fact has_mul_extended = true

# A kernel cannot trap.
import "exits.pat"

stage spirv

import "minimum.pat"

# SPIR-V has no `freeze`, and the Khronos translator rejects it.
# https://github.com/KhronosGroup/SPIRV-LLVM-Translator/issues/1626
rule thaw: freeze(%x) where !undefined(%x) => %x
  assume "the target has no poison, so a value is as good as frozen"

# Every use of a frozen `undef` or `poison` must see one value.
rule thaw_undefined: freeze(undef | poison) => nothing

# A constant can be undefined in some lanes only.
rule thaw_lanes: freeze(%c: <_ x _>) where undefined(%c) && !is(%c, undef | poison) => lanewise

# A constant can be undefined in some fields only.
rule thaw_fields: freeze(%c: T) where aggregate(T) && undefined(%c) && !is(%c, undef | poison) => fieldwise

# SPIR-V has no `i128`. In a stack slot only its size and alignment matter.
rule wide_slot: alloca[type = T] where contains(T, i128) && replace(T, i128, <2 x i64>) != T
  => alloca[type = {replace(T, i128, <2 x i64>)}]

# The back end cannot choose between aggregates, so each field is chosen alone.
# Error: Select values must have same type as select instruction!
# https://github.com/llvm/llvm-project/pull/201417
rule select_fields: select: T where aggregate(T) => fieldwise

# The back end cannot merge aggregates, so each field gets a phi of its own.
# Error: PHI node operands are not the same type as the result!
# https://github.com/llvm/llvm-project/issues/203586
rule phi_fields: phi: T where aggregate(T) => fieldwise

# The back end loses the type of an inner aggregate that is changed and put back. The change goes straight
# into the outer one.
# Error: Call parameter type does not match function signature!
# https://github.com/llvm/llvm-project/pull/204239
rule nested_insert: insertvalue[indices = I](%outer, insertvalue[indices = J](%inner, %v))
  in fn with insertvalue(extractvalue, _)
  => insertvalue[indices = (..I, ..J)](insertvalue[indices = I](%outer, %inner), %v)

# Putting an inner aggregate back where it was taken out changes nothing.
rule put_back: insertvalue[indices = I](%outer, extractvalue[indices = I](%outer): T) where aggregate(T) => %outer

# An inner aggregate that is taken further apart, or put elsewhere, is read from the outer one field by field.
# Error: Call parameter type does not match function signature!
# https://github.com/llvm/llvm-project/pull/204239
rule inner_fields: %inner = extractvalue: T
  where aggregate(T) && count(extractvalue(%inner) | insertvalue(.., %inner, ..)) > 0 => fieldwise

# A phi may name each predecessor only once, so a repeated edge gets a block of its own.
# https://github.com/KhronosGroup/SPIRV-LLVM-Translator/issues/3865
rule repeated_edge: edge(^from, ^to) where starts_with(^to, phi) && count(edge(^from, ^to)) > 1 => split

def odd_width(T) = bits(T) < 64 && !one_of(bits(T), (8, 16, 32))
def masked(%wide, T) = and(%wide: {if(bits(T) < 32, i32, i64)}, {(1 << bits(T)) - 1})

# SPIR-V has no integers of odd widths, and llc 22 widens one without clearing its spare bits, even in a
# `zext`. A `switch` on one would take the wrong case, so it gets a usual width and a mask of its own.
# Error: is not a scalar numeric type
# https://github.com/google/clspv/issues/583
rule odd_switch: switch(%x: T) where odd_width(T) => switch(masked(zext(%x), T))

# llc 22 gives the `zext` of a truncated `i64` the wrong type, so such a `switch` skips the odd width.
# Error: Expected operands to have the same bit width as Result Type: BitwiseAnd
rule odd_switch_of_i64: switch(trunc(%x: i64): T) where odd_width(T) && bits(T) < 32
  => switch(masked(trunc(%x), T))

# The reductions lose NaN and the sign of zero as `minimum` and `maximum` do.
# https://github.com/llvm/llvm-project/issues/225665
rule reduce_minimum for op in (minimum, maximum):
  @llvm.vector.reduce.f{op}[..f](%v: <_ x _>) => fold(@llvm.{op}[..f], %v)

def checked(%product, %overflow, P) = insertvalue[indices = (1)](insertvalue[indices = (0)](poison: P, %product), %overflow)
def low(%x) = and(%x, 0xffffffff)
def high(%x) = lshr(%x, 32)
def cross(%a, %b) = add(mul(high(%a), low(%b)), high(mul(low(%a), low(%b))))
def upper(%a, %b, %cross) =
  add(add(mul(high(%a), high(%b)), high(%cross)), high(add(mul(low(%a), high(%b)), low(%cross))))

# Some drivers cannot link OpUMulExtended and OpSMulExtended. Up to 32 bits, the product fits in a wider type.
# https://github.com/CHIP-SPV/chipStar/pull/1395
rule narrow_overflow for (op, extend) in ((umul, zext), (smul, sext)):
  @llvm.{op}.with.overflow(%a: T, %b): P where !has_mul_extended && bits(T) <= 32 =>
    %wide = mul(extend(%a): {like(T, if(bits(T) <= 16, i32, i64))}, extend(%b));
    %product = trunc(%wide): T;
    checked(%product, icmp[ne](%wide, extend(%product)), P)

# There is no type wider than 64 bits, so the upper half of the product comes from 32-bit pieces.
# https://github.com/CHIP-SPV/chipStar/pull/1395
rule unsigned_overflow: @llvm.umul.with.overflow(%a: T, %b): P where !has_mul_extended && bits(T) == 64
  => checked(mul(%a, %b), icmp[ne](upper(%a, %b, cross(%a, %b)), 0), P)
  assume "long multiplication, which z3 cannot finish at 64 bits; a test runs it on edge values"

# The signed upper half is the unsigned one, less each operand whose partner is negative.
# https://github.com/CHIP-SPV/chipStar/pull/1395
rule signed_overflow: @llvm.smul.with.overflow(%a: T, %b): P where !has_mul_extended && bits(T) == 64 =>
    %product = mul(%a, %b);
    %excess = add(and(ashr(%a, 63), %b), and(ashr(%b, 63), %a));
    checked(%product, icmp[ne](sub(upper(%a, %b, cross(%a, %b)), %excess), ashr(%product, 63)), P)
  assume "long multiplication, which z3 cannot finish at 64 bits; a test runs it on edge values"

# A width between 32 and 64 bits overflows if 64 bits do, or if the product does not fit.
rule odd_overflow for (op, extend) in ((umul, zext), (smul, sext)):
  @llvm.{op}.with.overflow(%a: T, %b): P where !has_mul_extended && bits(T) > 32 && bits(T) < 64 =>
    %pair = @llvm.{op}.with.overflow(extend(%a): {like(T, i64)}, extend(%b));
    %wide = extractvalue[indices = (0)](%pair);
    %product = trunc(%wide): T;
    checked(%product, or(extractvalue[indices = (1)](%pair), icmp[ne](%wide, extend(%product))), P)
  assume "z3 cannot finish a product of this width; a test runs it on edge values"

illegal no_i128: %v: T where contains(T, i128) "SPIR-V has no i128"
illegal no_half: %v: T where !has_fp16 && contains(T, half) "this device has no half"
illegal no_double: %v: T where !has_fp64 && contains(T, double) "this device has no double"
