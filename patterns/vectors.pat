# Operations across the lanes of a vector, for devices that lack them. The rules join the stage of the import.

# Whether the device reduces a vector to one value.
fact has_reductions = true
# Whether it has vectors of pointers, and of other lengths than 2, 3, 4, 8 and 16.
fact has_odd_vectors = true
# Whether it has integers of other widths than 1, 8, 16, 32 and 64 bits, and takes an `i1` for a number.
fact has_odd_widths = true
# Whether it has `bfloat` at all.
fact has_bfloat = true

def is_bfloat(T) = !has_bfloat && element(T) == bfloat
def odd_integer(T) = !has_odd_widths && integer(T) && bits(T) < 64 && !one_of(bits(T), (8, 16, 32))
def odd_vector(T) = vector(T) &&
  (!has_odd_vectors && (pointer(T) || !one_of(lanes(T), (2, 3, 4, 8, 16))) || odd_integer(T) && bits(T) > 1)
def reduces(T) = has_reductions && !odd_vector(T) && !odd_integer(T) && !is_bfloat(T)

# The device has no reduction of this vector.
# Error: unable to legalize instruction: G_SMAX
rule reduce for (name, step) in (
    (add, add), (mul, mul), (and, and), (or, or), (xor, xor), (smin, @llvm.smin), (smax, @llvm.smax),
    (umin, @llvm.umin), (umax, @llvm.umax), (fmin, @llvm.minnum[..f]), (fmax, @llvm.maxnum[..f]),
    (fminimum, @llvm.minimum[..f]), (fmaximum, @llvm.maximum[..f])):
  @llvm.vector.reduce.{name}[..f](%v: <_ x _>) where !reduces(type(%v)) => fold(step, %v)

# Rounding makes the order of a floating-point sum or product matter.
rule reduce_in_order for op in (fadd, fmul):
  @llvm.vector.reduce.{op}[..f](%start, %v: <_ x _>) where !reduces(type(%v)) => fold(op[..f], %start, %v)
