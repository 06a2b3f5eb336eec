# Operations across the lanes of a vector, for devices that lack them. The rules join the stage of the import.

# Whether the device reduces a vector to one value.
fact has_reductions = true
# Whether it has the intrinsics that count lanes, reverse them, or take out and put in a run of them.
fact has_lane_intrinsics = true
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

# The device has no sum or product of this vector. Rounding makes the order matter.
rule reduce_in_order for op in (fadd, fmul):
  @llvm.vector.reduce.{op}[..f](%start, %v: <_ x _>) where !reduces(type(%v)) => fold(op[..f], %start, %v)

# The device has no intrinsic for this arrangement of lanes, so each lane is named.
# Error: Intrinsic selection not implemented
# Error: unable to legalize instruction: G_EXTRACT_SUBVECTOR
rule arrange for (op, lane) in ((@llvm.stepvector(), {mod(k, 1 << bits(E))}), (@llvm.vector.reverse(%v), extractelement(%v, {N - 1 - k})),
    (@llvm.vector.extract(%v, At), extractelement(%v, {At + k})),
    (@llvm.vector.insert(%v, %run, At), if({k >= At && k < At + lanes(%run)}, extractelement(%run, {k - At}), extractelement(%v, {k}))),
    (@llvm.get.active.lane.mask(%from: I, %n), if({k >> bits(I) == 0}, icmp[ult](@llvm.uadd.sat(%from, {k}), %n), false))):
  op: <N x E> where !has_lane_intrinsics => assemble(lane for k in range(0, N))
