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

# SPIR-V has no `freeze`.
# https://github.com/KhronosGroup/SPIRV-LLVM-Translator/issues/1626
rule thaw: freeze(%x) where !undefined(%x) => %x
  assume "the target has no poison, so a value is as good as frozen"

# Every use of a frozen `undef` or `poison` must see one value.
rule thaw_undefined: freeze(undef | poison) => nothing

# A constant can be undefined in some lanes only,
rule thaw_lanes: freeze(%c: <_ x _>) where undefined(%c) && !is(%c, undef | poison) => lanewise

# or in some fields.
rule thaw_fields: freeze(%c: T) where aggregate(T) && undefined(%c) && !is(%c, undef | poison) => fieldwise

# SPIR-V has no `i128`. In a stack slot only its size and alignment matter.
rule wide_slot: alloca[type = T] where contains(T, i128) && replace(T, i128, <2 x i64>) != T
  => alloca[type = {replace(T, i128, <2 x i64>)}]

illegal no_i128: %v: T where contains(T, i128) "SPIR-V has no i128"
illegal no_half: %v: T where !has_fp16 && contains(T, half) "this device has no half"
illegal no_double: %v: T where !has_fp64 && contains(T, double) "this device has no double"
