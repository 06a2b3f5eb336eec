# Integers, vectors and floats of types that a device lacks. The rules join the stage of the import.
#
# Each operation is done in a type that the device has, between casts, and the casts then cancel. A vector goes
# lane by lane, and its insertions and extractions cancel likewise. Memory is taken to be little-endian.

import "floats.pat"
import "vectors.pat"

def carried(T) = !vector(T) && (odd_integer(T) && T != i1 || is_bfloat(T))
def split_up(T) = lanes(T) > 0 && (odd_vector(T) || is_bfloat(T))
def no_layout(T) = odd_integer(T) || is_bfloat(T) || split_up(T)
def any_of(tests) = one_of(true, tests)
def lacked(T) = any_of(carried(L) || split_up(L) for L in leaves(T))
def unstorable(T) = any_of(no_layout(L) for L in leaves(T))
def unnameable(T) = any_of(no_layout(L) || !has_odd_widths && bits(L) > 64 for L in leaves(T))
def impassable(T) = any_of(split_up(L) || is_bfloat(L) for L in leaves(T))

def carrier(T) = like(T, if(floating(T), i16, if(bits(T) < 32, i32, i64)))
def bits_of(%x: T) = bitcast(%x): i{bits(T)}
def carry(%x: T) = zext(bits_of(%x)): {carrier(T)}
def uncarry(%x, T) = bitcast(trunc(%x): i{bits(T)}): T
def extended(extend, %x: T) = extend(%x): {carrier(T)}
def low_bits(%x, T, U) = and(zext_or_trunc(%x): U, {(1 << bits(T)) - 1})
def signed_bits(%x, T, U) = ashr(shl(zext_or_trunc(%x): U, {bits(U) - bits(T)}), {bits(U) - bits(T)})

# llc 22 widens an odd integer and lets its spare bits into the result, and no arithmetic takes a Boolean.
# Error: Expected int scalar or vector type as Result Type: IMul
rule odd_arithmetic for (op, extend) in ((add, zext), (sub, zext), (mul, zext), (udiv, zext), (urem, zext), (shl, zext),
    (lshr, zext), (and, zext), (or, zext), (xor, zext), (sdiv, sext), (srem, sext), (ashr, sext)):
  %r = op(%a: T, %b) where carried(T) || odd_integer(T) && !split_up(T) && bits(T) == 1 && !is(%r, add | sub | and | or | xor)
  => trunc(op(extended(extend, %a), extended(extend, %b)))

# llc 22 compares the spare bits of an odd integer too, and takes any order of two vectors of Booleans for `ne`.
# Extending the sign keeps both the signed and the unsigned order.
rule odd_compare: icmp[predicate = P](%a: T, %b)
  where carried(T) || odd_integer(T) && vector(T) && !split_up(T) && !one_of(P, (eq, ne)) => icmp(extended(sext, %a), extended(sext, %b))

# The device has no register for an odd integer or a `bfloat`, so one that is only passed on travels in another type.
rule odd_move for (move, moved) in ((select(%c, %a, %b), select(%c, carry(%a), carry(%b))), (phi(%a), phi(carry(%a)))):
  move: T where carried(T) => uncarry(moved, T)

# A conversion reads the spare bits of an odd integer, and llc 22 converts a signed `true` to 1.0.
# https://github.com/llvm/llvm-project/pull/209232
rule from_odd for (op, extend) in ((sitofp, sext), (uitofp, zext), (inttoptr, zext)):
  %r = op(%x: T): R where odd_integer(T) && !split_up(T) && !split_up(R) && (bits(T) > 1 || !is(%r, uitofp))
  => op(extended(extend, %x))

# A cast cannot give an odd integer or a Boolean.
# Error: unable to legalize instruction: G_FPTOSI
rule to_odd for op in (fptosi, fptoui, ptrtoint, zext, sext):
  op(%x: S): T where odd_integer(T) && !split_up(T) && !split_up(S) => trunc(op(%x): {carrier(T)})

# A rounding cannot give an odd integer. What does not fit is any value.
rule round_to_odd for (op, _) in integer_roundings:
  @llvm.{op}(%x: S): T where carried(T) && !lacks_math(op, S) && !is_bfloat(S) => trunc(@llvm.{op}(%x): {carrier(T)})

# llc 22 saturates a conversion to an odd width at the next usual one, so the result is held to its bounds again.
rule saturate_to_odd for (op, held) in ((fptoui, @llvm.umin(%w, {(1 << bits(T)) - 1})),
    (fptosi, @llvm.smax(@llvm.smin(%w, {(1 << bits(T) - 1) - 1}), {-(1 << bits(T) - 1)}))):
  @llvm.{op}.sat(%x: S): T where odd_integer(T) && !split_up(T) && !split_up(S) && bits(T) <= max_saturating_cast_bits
  => %w = @llvm.{op}.sat(%x): {carrier(T)}; trunc(held)

# An index of an odd width is read with its spare bits.
rule odd_index: getelementptr[..f, type = T](%p, ..%before, %i: I, ..%after) where carried(I) && !unnameable(T)
  => getelementptr[..f](%p, ..%before, extended(sext, %i), ..%after)

# The number of a lane is read with its spare bits, and cannot be a Boolean.
# Error: Expected Index to be int scalar
rule odd_lane_number for op in (extractelement, insertelement):
  op(%v: T, ..%lane, %k: I) where odd_integer(I) && !lacked(T) => op(%v, ..%lane, extended(zext, %k))

# llc 22 keeps the spare bits on the way into an odd width and out again. That way is a mask, two shifts or nothing.
rule cancel_odd for (op, result) in ((zext, low_bits(%x, T, U)), (sext, signed_bits(%x, T, U)), (trunc, trunc(%x))):
  op(trunc(%x: S): T): U where carried(T) && S != T && (bits(U) < bits(T) || !carried(U)) => result

# The device has no `bfloat`, so a cast to one and on to another type skips it.
rule cancel_bfloat: bitcast(bitcast(%x: S): T) where carried(T) && S != T && !split_up(S) => bitcast(%x)

# A parameter or a call keeps its odd width, and arrives with anything in the spare bits.
rule odd_input for (op, result) in ((zext, low_bits(%x, T, U)), (sext, signed_bits(%x, T, U))):
  %r = op(%x: T): U where carried(T) && !carried(U) && !constant(%x) && (!is(%x, _(..)) || is(%x, call | extractvalue))
    && (is(%r, sext) || count(and(%r, {(1 << bits(T)) - 1})) < users(%r)) => result

# A constant of a type that the device lacks is cast at once.
rule odd_constant: (zext(%c: T) | sext(%c: T) | trunc(%c: T) | bitcast(%c: T)): U
  where carried(T) && !vector(U) && (!odd_integer(U) || bits(U) < bits(T)) && constant(%c) => constant_fold

# The device cannot hold a constant vector or aggregate of such a type, so its parts are taken out at once.
rule constant_part: extractelement(%c: T, _) | extractvalue(%c: T) where lacked(T) && constant(%c) => constant_fold

def elementwise = @llvm.abs | @llvm.smin | @llvm.smax | @llvm.umin | @llvm.umax | @llvm.scmp | @llvm.ucmp | @llvm.ct*
  | @llvm.bswap | @llvm.bitreverse | @llvm.fsh* | @llvm.*.sat.* | @llvm.*.with.overflow.* | @llvm.fabs | @llvm.copysign
  | @llvm.sqrt | @llvm.fma | @llvm.fmuladd | @llvm.min* | @llvm.max* | @llvm.floor | @llvm.ceil | @llvm.trunc
  | @llvm.*rint.* | @llvm.nearbyint | @llvm.*round.* | @llvm.roundeven | @llvm.sin* | @llvm.cos* | @llvm.tan* | @llvm.asin | @llvm.acos
  | @llvm.atan* | @llvm.exp | @llvm.exp2 | @llvm.exp10 | @llvm.log* | @llvm.pow* | @llvm.ldexp | @llvm.frexp | @llvm.modf
  | @llvm.canonicalize | @llvm.is.fpclass | @llvm.ptrmask
def across_lanes = extractelement | insertelement | shufflevector | extractvalue | bitcast | load[volatile = _, ordering = _]
  | atomicrmw | call | invoke | va_arg
def addressable(T) = pointer(T) || bits(T) == 8 * size(element(T))

# The device has no such vector.
# Error: Illegal number of components (5) for TypeVector
# Error: OpTypeVector Component Type is not a scalar type.
# https://github.com/llvm/llvm-project/pull/180735
rule odd_lanes: %r = _(.., _: S, ..): T where vector(T) && (split_up(S) || split_up(T)) && !is(%r, across_lanes) => lanewise

# The device has no such vector, so an intrinsic works on each lane.
rule odd_lanes_call: %r = @llvm.*(_: S, ..): T where vector(S) && (split_up(S) || lacked(T)) && is(%r, elementwise) => lanewise

# The device has no such vector, so each lane is loaded or stored alone.
rule odd_lanes_access: load[volatile = _]: T | store[volatile = _](_: T, _) where split_up(T) && addressable(T) => lanewise

def lane_count(T) = if(vector(T), lanes(T), 1)

# The device has no such vector, so a shuffle from or to one picks each lane by itself.
rule odd_shuffle: shufflevector[mask = M](%a: S, %b): T where split_up(S) || split_up(T) => assemble(
  if({k < 0}, poison, if({k < lanes(S)}, extractelement(%a, {k}), extractelement(%b, {k - lanes(S)}))) for k in M)

# The device has no such vector. A lane that is taken out is the one that was put in, or is older.
rule cancel_lane: extractelement(insertelement(%v: T, %x, %at), %k) where split_up(T) && is(%k, K) =>
  if({!is(%at, J)}, select(icmp[eq](zext_or_trunc(%at): i32, {unsigned(%k)}), %x, extractelement(%v, %k)),
    if({unsigned(%at) == unsigned(%k)}, %x, extractelement(%v, %k)))

# The device has no such vector, so a lane that is chosen at run time is read from a copy on the stack. One past the end
# must not be undefined behaviour.
rule chosen_lane: extractelement(%v: <N x E>, %k) where split_up(<N x E>) && !is(%k, K) => %copy = alloca[type = [N x E]];
  ..(store(extractelement(%v, {k}), getelementptr[type = E](%copy, {k})) for k in range(0, N));
  load(getelementptr[type = E](%copy, @llvm.umin(zext_or_trunc(freeze(%k)): i32, {N - 1})))

def lane_bits(%v, K) = bits_of(if({vector(%v)}, extractelement(%v, {K}), %v))
def placed(%x, N, W) = if({N > 0}, shl(zext_or_trunc(%x): i{W}, {N}), zext_or_trunc(if({N < 0}, lshr(%x, {-N}), %x)): i{W})
def window(%v, Lanes, B, From, W) = fold(or, (placed(lane_bits(%v, k), {k * B - From}, W)
  for k in range(From / B, if(From + W < Lanes * B, (From + W - 1) / B + 1, Lanes))))
def regrouped(%v, Lanes, B, T) = if({vector(T)},
  assemble(bitcast(window(%v, Lanes, B, {j * bits(T)}, {bits(T)})): {element(T)} for j in range(0, lanes(T))): T,
  bitcast(window(%v, Lanes, B, 0, {bits(T)})): T)

# Such a type has no bit pattern, so a cast gathers the bits of each new lane from the old ones.
# Error: incompatible result and operand types in a bitcast
# https://github.com/llvm/llvm-project/pull/187960
rule odd_bitcast: bitcast(%v: S): T
  where (vector(S) || vector(T)) && (no_layout(S) || no_layout(T)) && (S != T || constant(%v)) && bits(S) <= 64 && bits(T) <= 64
  => regrouped(%v, {lane_count(S)}, {bits(S)}, T)

def stored_bytes(T) = (lane_count(T) * bits(T) + 7) / 8
def piece_bits(T) = 8 * if(mod(stored_bytes(T), 8) == 0, 8, stored_bytes(T) & -stored_bytes(T))
def pieces(T) = 8 * stored_bytes(T) / piece_bits(T)
def piece_at(%p, T, K) = if({K == 0}, %p, getelementptr[inbounds, type = i{piece_bits(T)}](%p, {K}))
def in_pieces(T) = no_layout(T) && bits(T) <= 64 && !(vector(T) && addressable(T))

# llc 22 loads an `i24` as four bytes, and a Boolean has no layout in memory. Just the bytes of the value are read.
# https://github.com/KhronosGroup/SPIRV-LLVM-Translator/issues/2823
rule odd_load: load[volatile = V](%p): T where in_pieces(T) =>
  %read = assemble(load[volatile = V](piece_at(%p, T, k)): i{piece_bits(T)} for k in range(0, pieces(T))): <{pieces(T)} x i{piece_bits(T)}>;
  regrouped(%read, {pieces(T)}, {piece_bits(T)}, T)

# llc 22 stores an `i24` as four bytes, over whatever comes next. Just the bytes of the value are written.
# https://github.com/KhronosGroup/SPIRV-LLVM-Translator/issues/2823
rule odd_store: store[volatile = V](%v: T, %p) where in_pieces(T)
  => ..(store[volatile = V](window(%v, {lane_count(T)}, {bits(T)}, {k * piece_bits(T)}, {piece_bits(T)}), piece_at(%p, T, k))
    for k in range(0, pieces(T))); erase

# An aggregate with a field that has no layout on the device is loaded and stored field by field.
rule odd_fields: load[volatile = _]: T | store[volatile = _](_: T, _) where aggregate(T) && unstorable(T) => fieldwise

def within(I, J) = !any_of(at(I, k) != at(J, k) for k in range(0, length(I)))
def rest_of(I, J) = (at(I, k) for k in range(length(J), length(I)))
def surrounds(I, J) = within(I, J) && length(I) < length(J)
def field_after(old, x, I, J) =
  if({!within(I, J)}, extractvalue[indices = I](old), if({length(I) == length(J)}, x, extractvalue[indices = rest_of(I, J)](x)))

# The device has no aggregate with such a field. One that is taken out is the one that was put in, a part of it, or is older.
rule cancel_field: extractvalue[indices = I](insertvalue[indices = J](%old: T, %x)) where unstorable(T) && !surrounds(I, J)
  => field_after(%old, %x, I, J)

# The device has no aggregate with such a field, so an inner one that was changed is put together again.
rule cancel_inner: extractvalue[indices = I](insertvalue[indices = J](%old: T, %x)) where lacked(T) && surrounds(I, J)
  => insertvalue[indices = rest_of(J, I)](extractvalue[indices = I](%old), %x)

# The device has no such type, even where nothing uses the value.
rule odd_unused: %v: T where is(%v, trunc | bitcast | insertelement | insertvalue | extractvalue) && lacked(T) && users(%v) == 0 => erase

# The device has no such type, even in a cast that changes nothing.
rule odd_copy: bitcast(%x: T): T where lacked(T) && !constant(%x) => %x

# No function of the device can take or give a `bfloat` or such a vector, so the callee is inlined.
rule odd_signature: call(.., _: T, ..) | call: T where impassable(T) => inline

def bytes_for(T) = [{size(T)} x i8]
def stated_or_usual(A, T) = if(A > 1, A, alignment(T))

# The device cannot name this type. Of a stack slot only the size and the alignment matter.
rule odd_slot: alloca[type = T] where unnameable(T) && (unstorable(T) || !contains(T, i128)) => alloca[type = bytes_for(T)]

# The device cannot name this type. Of a variable that starts out blank only the size and the alignment matter.
# Error: OpTypeFloat type with bfloat requires the following SPIR-V extension: SPV_KHR_bfloat16
rule odd_variable for (blank, start) in ((undef | poison, undef), (nothing, nothing)): global[type = T, align = A](blank)
  where unnameable(T) => global[type = bytes_for(T), align = {stated_or_usual(A, T)}](start)

# The device cannot name this type. Of memory that a parameter points to only the size and the alignment matter.
rule odd_pointee for (old, new) in ((param[byval = T, align = A], param[byval = bytes_for(T), align = {stated_or_usual(A, T)}]),
    (param[sret = T, byval = false], param[sret = bytes_for(T)])): old where unnameable(T) => new

# A Boolean has no layout in memory, so a flag is a byte.
rule odd_flag: global[type = i1](true) where !has_odd_widths => global[type = i8](1)

# The device cannot name this type, so an address in an array of it is counted in bytes.
rule odd_stride: getelementptr[..f, type = T](%p, %i) where unnameable(T) => getelementptr[..f, type = bytes_for(T)](%p, %i)

# The device cannot name this type, so a path into it is walked one step at a time.
rule odd_path: getelementptr[..f, type = T](%p, %i, %j, ..%rest) where unnameable(T) =>
  %base = getelementptr[..f](%p, %i); if({element(T) != T}, getelementptr[..f, type = {element(T)}](%base, %j, ..%rest),
    getelementptr[..f, type = {field(T, unsigned(%j))}](getelementptr[..f, type = i8](%base, {offset(T, unsigned(%j))}), 0, ..%rest))

# The device cannot name this type in a constant address either. The `freeze` makes an instruction of that address.
rule odd_address for op in (load[volatile = _, ordering = _], store[volatile = _, ordering = _], atomicrmw, cmpxchg, getelementptr, select, call):
  op(..%before, %at = getelementptr[..f, type = T](%p, ..%path): P, ..%after) where constant(%at) && unnameable(T)
  => _(..%before, getelementptr[..f, type = T](freeze(%p), ..%path): P, ..%after)

illegal no_odd_vector: %v: T where odd_vector(T) || aggregate(T) && any_of(odd_vector(L) for L in leaves(T))
  "this device has no such vector; it can be split only within a function, and only if its length is fixed"
illegal no_bfloat: %v: T where !has_bfloat && contains(T, bfloat) "this device has no bfloat; pass its bits as an i16"
illegal no_odd_variable: global[type = T] where unnameable(T) && (impassable(T) || !any_of(carried(L) for L in leaves(T)) || contains(T, i1))
  "this device has no variable of this type; give it integers of a usual width"
illegal no_odd_intrinsic: @llvm.*(.., _: S, ..): T where carried(S) || carried(T) "this device has no such operation at this width"
