# Integer intrinsics spelt out, for devices that lack them. The rules join the stage of the import.

# Whether the device adds and subtracts with saturation.
fact has_saturation = true
# Whether it shifts left with saturation.
fact has_saturating_shift = true
# Whether it has `scmp` and `ucmp`.
fact has_three_way_compare = true
# Whether it reverses bits.
fact has_bitreverse = true
# Whether it detects the overflow of signed arithmetic.
fact has_signed_overflow = true
# Whether it gives the upper half of a product, as SPIR-V's OpUMulExtended and OpSMulExtended do.
fact has_mul_extended = true
# Whether its overflow checks, funnel shifts and byte swaps take vectors.
fact has_vector_overflow = true
# Whether it has funnel shifts of a width above 64 bits that is no power of two.
fact has_wide_funnel = true
# Whether its intrinsics take other widths than 8, 16, 32 and 64 bits.
fact has_odd_intrinsics = true

# Nothing above 64 bits is expanded, so that a refusal of such a width quotes the input.
def odd(T) = !has_odd_intrinsics && bits(T) < 64 && !one_of(bits(T), (8, 16, 32))
def expands(has, T) = !has && bits(T) <= 64 || odd(T)
def greatest(T) = (1 << bits(T) - 1) - 1
def least(T) = -(1 << bits(T) - 1)
def wide(%x: T) = zext(%x): {like(T, i64)}

# The builtins come in the four usual widths only. A minimum or maximum of another width compares.
# Error: unable to legalize instruction: G_UMAX
# https://github.com/llvm/llvm-project/pull/204231
rule odd_extreme for (op, wins) in ((smin, slt), (smax, sgt), (umin, ult), (umax, ugt)):
  @llvm.{op}(%a: T, %b) where odd(T) => select(icmp[wins](%a, %b), %a, %b)

# The other builtins of an odd width work in 64 bits, with the spare bits out of the way.
rule odd_bits for (narrow, widened) in (
    (@llvm.abs(%x, _), @llvm.abs(sext(%x), false)),
    (@llvm.ctpop(%x), @llvm.ctpop(wide(%x))),
    (@llvm.ctlz(%x, _), sub(@llvm.ctlz(wide(%x), false), {64 - bits(type(%x))})),
    (@llvm.cttz(%x, _), @llvm.cttz(or(wide(%x), {1 << bits(type(%x))}), false)),
    (@llvm.bswap(%x), lshr(@llvm.bswap(wide(%x)), {64 - bits(type(%x))})),
    (@llvm.bitreverse(%x), lshr(@llvm.bitreverse(wide(%x)), {64 - bits(type(%x))}))):
  narrow: T where odd(T) => trunc(widened: {like(T, i64)})

# The device cannot saturate, so the second operand is first held to what the first has room for.
rule saturate for (op, step, room) in (
    (uadd, add, @llvm.umin(%b, xor(%x, -1))),
    (usub, sub, @llvm.umin(%b, %x)),
    (sadd, add, @llvm.smax(@llvm.smin(%b, sub({greatest(T)}, @llvm.smax(%x, 0))), sub({least(T)}, @llvm.smin(%x, 0)))),
    (ssub, sub, @llvm.smin(@llvm.smax(%b, sub(@llvm.smax(%x, -1), {greatest(T)})), sub(@llvm.smin(%x, -1), {least(T)})))):
  @llvm.{op}.sat(%a: T, %b) where expands(has_saturation, T) => %x = freeze(%a); step(%x, room)

# The device has no saturating shift. A shift has overflowed if shifting back gives something else.
# Error: unable to legalize instruction: G_SSHLSAT
rule saturate_shift for (op, back, limit) in ((ushl, lshr, -1), (sshl, ashr, xor(ashr(%x, {bits(T) - 1}), {greatest(T)}))):
  @llvm.{op}.sat(%a: T, %b) where expands(has_saturating_shift, T) =>
    %x = freeze(%a); %by = freeze(%b); %shifted = shl(%x, %by); select(icmp[eq](back(%shifted, %by), %x), %shifted, limit)

# The device has no comparison with three results.
# Error: Expected operands to be scalar or vector int: SLessThanEqual
rule three_way for (op, less) in ((scmp, slt), (ucmp, ult)):
  @llvm.{op}(%a: T, %b): R where expands(has_three_way_compare, T) || odd(R) =>
    %x = freeze(%a); %y = freeze(%b); select(icmp[less](%x, %y), -1, zext(icmp[less](%y, %x)))

# A funnel shift of this type is missing. A shift by the whole width would be poison, so 0 is a case of its own.
# Error: LLVM ERROR: unsupported library call operation
rule funnel for (op, kept, towards, other, away) in ((fshl, %a, shl, %b, lshr), (fshr, %b, lshr, %a, shl)):
  @llvm.{op}(%a: T, %b, %c)
  where expands(has_vector_overflow || !vector(T), T) || !has_wide_funnel && bits(T) > 64 && !power_of_two(bits(T)) =>
    %by = urem(freeze(%c), {bits(T)}); or(towards(kept, %by), select(icmp[eq](%by, 0), 0, away(other, sub({bits(T)}, %by))))

def every_other(T, N) = ((1 << bits(T)) - 1) / ((1 << N) + 1)
def swap_groups(%x, T, N) = or(shl(and(%x, {every_other(T, N)}), N), and(lshr(%x, N), {every_other(T, N)}))

# The device cannot reverse bits. Neighbouring bits, pairs and nibbles change places, and then the bytes.
# Error: Unable to meet SPIR-V requirements for this target.
rule reverse_bits: @llvm.bitreverse(%x: T) where !has_bitreverse && one_of(bits(T), (8, 16, 32, 64)) =>
  %bytes = swap_groups(swap_groups(swap_groups(freeze(%x), T, 1), T, 2), T, 4); if({bits(T) > 8}, @llvm.bswap(%bytes), %bytes)

def checked(%result, %overflow, P) = insertvalue[indices = (1)](insertvalue[indices = (0)](poison: P, %result), %overflow)
def checks(sign) = sign == "u" || has_signed_overflow

# The device cannot check this sum or difference. It has overflowed if it lies on the wrong side of the first operand.
# Error: cannot select: G_SADDO
# https://github.com/KhronosGroup/SPIRV-LLVM-Translator/pull/3990
rule sum_overflow for (sign, op, wrapped) in (
    ("u", add, icmp[ult](%r, %x)), ("s", add, xor(icmp[slt](%r, %x), icmp[slt](%y, 0))),
    ("u", sub, icmp[ugt](%r, %x)), ("s", sub, xor(icmp[sgt](%r, %x), icmp[slt](%y, 0)))):
  @llvm.{sign}{op}.with.overflow(%a: T, %b): P where expands(checks(sign) && (has_vector_overflow || !vector(T)), T) =>
    %x = freeze(%a); %y = freeze(%b); %r = op(%x, %y); checked(%r, wrapped, P)

def products = (("u", zext), ("s", sext))
def multiplies(sign) = has_mul_extended && checks(sign)
def low(%x) = and(%x, 0xffffffff)
def high(%x) = lshr(%x, 32)
def cross(%a, %b) = add(mul(high(%a), low(%b)), high(mul(low(%a), low(%b))))
def upper(%a, %b, %cross) =
  add(add(mul(high(%a), high(%b)), high(%cross)), high(add(mul(low(%a), high(%b)), low(%cross))))

# Some drivers cannot link OpUMulExtended and OpSMulExtended, and llc 22 for SPIR-V takes every negative product
# for an overflow. Up to 32 bits, the product fits in a wider type.
# https://github.com/CHIP-SPV/chipStar/pull/1395
rule narrow_overflow for (sign, extend) in products:
  @llvm.{sign}mul.with.overflow(%a: T, %b): P where expands(multiplies(sign), T) && bits(T) <= 32 =>
    %wide = mul(extend(%a): {like(T, if(bits(T) <= 16, i32, i64))}, extend(%b));
    %product = trunc(%wide): T;
    checked(%product, icmp[ne](%wide, extend(%product)), P)

# There is no type wider than 64 bits, so the upper half of the product comes from 32-bit pieces.
# https://github.com/CHIP-SPV/chipStar/pull/1395
rule unsigned_overflow: @llvm.umul.with.overflow(%a: T, %b): P where !multiplies("u") && bits(T) == 64
  => checked(mul(%a, %b), icmp[ne](upper(%a, %b, cross(%a, %b)), 0), P)

# The signed upper half is the unsigned one, less each operand whose partner is negative.
# https://github.com/CHIP-SPV/chipStar/pull/1395
rule signed_overflow: @llvm.smul.with.overflow(%a: T, %b): P where !multiplies("s") && bits(T) == 64 =>
  %product = mul(%a, %b);
  %excess = add(and(ashr(%a, 63), %b), and(ashr(%b, 63), %a));
  checked(%product, icmp[ne](sub(upper(%a, %b, cross(%a, %b)), %excess), ashr(%product, 63)), P)

# A width between 32 and 64 bits overflows if 64 bits do, or if the product does not fit.
rule odd_overflow for (sign, extend) in products:
  @llvm.{sign}mul.with.overflow(%a: T, %b): P where expands(multiplies(sign), T) && bits(T) > 32 && bits(T) < 64 =>
    %pair = @llvm.{sign}mul.with.overflow(extend(%a): {like(T, i64)}, extend(%b));
    %wide = extractvalue[indices = (0)](%pair);
    %product = trunc(%wide): T;
    checked(%product, or(extractvalue[indices = (1)](%pair), icmp[ne](%wide, extend(%product))), P)

# The device checks a product, or swaps bytes, one lane at a time.
rule integer_lanes for (op, has) in ((umul.with.overflow, multiplies("u")), (smul.with.overflow, multiplies("s")), (bswap, true)):
  @llvm.{op}(_: T, ..) where !has_vector_overflow && has && vector(T) && bits(T) <= 64 && !odd(T) => lanewise
