# Floating-point operations that a device lacks, in terms of those that it has.
# Its rules join the stage in which it is imported.

# The operations that the device lacks, by LLVM's names with spaces between them: `"ldexp is.fpclass"`.
fact missing_math = ""
# The operations that it has for scalars only.
fact missing_vector_math = ""
# The operations that it lacks for `bfloat`, or `"*"` for all but the four basic ones and the casts.
fact missing_bfloat_math = ""
# Whether it has `half` (cl_khr_fp16).
fact has_fp16 = true
# Whether it has `double` (cl_khr_fp64).
fact has_fp64 = true
# Whether it has `bfloat` at all.
fact has_bfloat = true
# Whether it can compute with `fp128`, beyond moving one and changing its sign.
fact has_fp128_math = true
# Whether it converts between floats and integers of more than 64 bits.
fact has_wide_casts = true
# The widest integer that it converts a float to with saturation.
fact max_saturating_cast_bits = 8388608

def listed_in(names, op) = names == "*" || contains(" " + (names + " "), " " + op + " ")
# A type that the target refuses is not expanded, so that the refusal is of what the user wrote.
def usable_float(T) = bits(T) <= 64 && (has_fp16 || element(T) != half) && (has_fp64 || element(T) != double)
def lacks_math(op, T) = listed_in(missing_math, op) && usable_float(T)
def lacks_bfloat(op) = !has_bfloat || listed_in(missing_bfloat_math, op)
def bfloats = (bfloat | <_ x bfloat>)

def fraction_bits(T) = if(bits(T) == 64, 52, if(bits(T) == 32, 23, if(element(T) == half, 10, 7)))
def exponent_bias(T) = (1 << bits(T) - fraction_bits(T) - 2) - 1
def sign_mask(T) = 1 << bits(T) - 1
def quiet_mask(T) = 1 << fraction_bits(T) - 1
def infinity_bits(T) = 2 * exponent_bias(T) + 1 << fraction_bits(T)
def bits_type(T) = like(T, i{bits(T)})
def float_bits(%x: T) = bitcast(%x): {bits_type(T)}
def magnitude_bits(%x: T) = and(float_bits(%x), {sign_mask(T) - 1})
def two_to_the(%n, T) =
  bitcast(shl(add(sext_or_trunc(%n): {bits_type(T)}, {exponent_bias(T)}), {fraction_bits(T)})): T
def at_least_float(T) = like(T, if(bits(T) < 32, float, element(T)))
def in_float(%x: T) = fpext(%x): {at_least_float(T)}
def both_results(%a, %b, P) = insertvalue[indices = 1](insertvalue[indices = 0](poison: P, %a), %b)

def elementary_functions = (sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, exp, exp2, exp10, log, log2, log10)
def integer_roundings = ((lround, round), (llround, round), (lrint, rint), (llrint, rint))

# The back end has this operation for one lane only.
# Error: OpenCL.std pown: expected the exponent to have the same number of components as Result Type
rule scalar_math: @llvm.{Name}.v*(_: <_ x T>, ..)
  where floating(T) && usable_float(T) && listed_in(missing_vector_math, Name) => lanewise

# The device has no `bfloat` magnitude or multiply-add, so they work in `float`.
rule bfloat_other for (op, narrow, widened) in (
    (fabs, @llvm.fabs[..f](%x: bfloats), @llvm.fabs[..f](in_float(%x))),
    (fma, @llvm.fma[..f](%a: bfloats, %b, %c), @llvm.fma[..f](in_float(%a), in_float(%b), in_float(%c))),
    (fmuladd, @llvm.fmuladd[..f](%a: bfloats, %b, %c), @llvm.fmuladd[..f](in_float(%a), in_float(%b), in_float(%c)))):
  narrow where lacks_bfloat(op) && (has_bfloat || op != "fabs") => fptrunc(widened)
  assume "a NaN may change its payload, and `fma` rounds twice"

# The device has no roots or roundings of `bfloat`, so they work in `float`.
# Error: LLVM ERROR: Cannot select: bf16 = fcanonicalize
rule bfloat_unary for op in (sqrt, canonicalize, floor, ceil, trunc, rint, nearbyint, round, roundeven):
  @llvm.{op}[..f](%x: bfloats) where lacks_bfloat(op) => fptrunc(@llvm.{op}[..f](in_float(%x)))

# The device has no minima or maxima of `bfloat`, so they work in `float`.
rule bfloat_binary for op in (minnum, maxnum):
  @llvm.{op}[..f](%a: bfloats, %b) where lacks_bfloat(op) => fptrunc(@llvm.{op}[..f](in_float(%a), in_float(%b)))

# The device has no elementary functions of `bfloat`, so they work in `float`.
rule bfloat_elementary for op in (pow, atan2, ..elementary_functions): @llvm.{op}[..f](%x: bfloats, ..%rest) where lacks_bfloat(op)
  => fptrunc(@llvm.{op}[..f](in_float(%x), ..(in_float(%y) for %y in %rest)))
  assume "the result is rounded twice"

# The device has no `copysign`, so the sign bit is moved by hand.
rule copysign: @llvm.copysign(%x: T, %sign) where lacks_math("copysign", T) || !has_bfloat && element(T) == bfloat =>
  bitcast(or(magnitude_bits(%x), and(float_bits(%sign), {sign_mask(T)})))

# The back end has no remainder of `bfloat`. That of `float` is exact.
# Error: no libcall available for frem
rule bfloat_remainder: frem[..f](%a: bfloats, %b) where lacks_bfloat("frem")
  => fptrunc(frem[..f](in_float(%a), in_float(%b)))

# The back end cannot round a `bfloat` to an integer type, so it rounds a `float`.
# Error: LLVM ERROR: Cannot select: i32 = lround
rule bfloat_to_nearest for (op, _) in integer_roundings: @llvm.{op}(%x: bfloats) where lacks_bfloat(op)
  => @llvm.{op}(in_float(%x))

# The device has no scaling or integer power of `bfloat`, so they work in `float`.
rule bfloat_scaled for op in (ldexp, powi): @llvm.{op}[..f](%x: bfloats, %n) where lacks_bfloat(op)
  => fptrunc(@llvm.{op}[..f](in_float(%x), %n))

# The device has no `bfloat` functions with two results, so they work in `float`.
rule bfloat_pair for (op, second) in ((sincos, fptrunc), (sincospi, fptrunc), (modf, fptrunc), (frexp, bitcast)):
  @llvm.{op}((%x: bfloats): T): {_, U} where lacks_bfloat(op) =>
    %pair = @llvm.{op}(in_float(%x)): {{at_least_float(T)}, {replace(U, bfloat, float)}};
    both_results(fptrunc(extractvalue[indices = 0](%pair)), second(extractvalue[indices = 1](%pair)), {T, U})

# The device has no `bfloat`. `float` has more than twice its digits, so rounding twice does no harm.
# Error: OpTypeFloat type with bfloat requires the following SPIR-V extension: SPV_KHR_bfloat16
rule bfloat_arithmetic for op in (fadd, fsub, fmul, fdiv, @llvm.minimum, @llvm.maximum, @llvm.minimumnum, @llvm.maximumnum):
  op[..f](%a: bfloats, %b) where !has_bfloat => fptrunc(op[..f](in_float(%a), in_float(%b)))

# The device has no `bfloat` to compare.
rule bfloat_compare: fcmp[..f](%a: bfloats, %b) where !has_bfloat => fcmp[..f](in_float(%a), in_float(%b))

# The device has no `bfloat` to turn into an integer.
rule bfloat_to_integer for op in (fptosi, fptoui, @llvm.fptosi.sat, @llvm.fptoui.sat):
  op(%x: bfloats) where !has_bfloat => op(in_float(%x))

# The device has no `bfloat`. A change of sign works on the bits, which keeps a NaN as it is.
rule bfloat_sign for (op, change, mask) in ((fneg, xor, 0x8000), (@llvm.fabs, and, 0x7fff)):
  op(%x: bfloats) where !has_bfloat => bitcast(change(float_bits(%x), mask))

# The device has no `bfloat`, which is the upper half of a `float`.
rule bfloat_extend: fpext((%x: bfloats): T): U where !has_bfloat && usable_float(U)
  => fpext(bitcast(shl(zext(float_bits(%x)): {like(T, i32)}, 16)): {at_least_float(T)})

# The device has no `bfloat`, so the upper half of a `float` is rounded to even by hand. A NaN would carry over.
rule bfloat_round: fptrunc(%wide: T): bfloats where !has_bfloat && bits(T) == 32 =>
  %x = freeze(%wide);
  %bits = float_bits(%x);
  %rounded = add(%bits, add(and(lshr(%bits, 16), 1), 0x7fff));
  bitcast(trunc(lshr(select(fcmp[uno](%x, %x), or(%bits, {quiet_mask(T)}), %rounded), 16)): {like(T, i16)})

# The device has no `bfloat`. A `double` goes by way of the odd one of its two neighbours in `float`, which is
# never a tie.
rule bfloat_round_twice: fptrunc(%wide: T): bfloats where !has_bfloat && bits(T) == 64 && usable_float(T) =>
  %x = freeze(%wide);
  %near = fptrunc(%x): {like(T, float)};
  %back = fpext(%near): T;
  %inward = sub(float_bits(%near), zext(fcmp[ogt](@llvm.fabs(%back), @llvm.fabs(%x))));
  fptrunc(bitcast(or(%inward, zext(fcmp[one](%back, %x)))): {like(T, float)})

def lacks_cast(I) = !has_wide_casts && bits(I) > 64
def too_many_digits(I, T) = usable_float(T) && (lacks_cast(I) || bits(I) > exponent_bias(at_least_float(T)) + 1 ||
  !has_bfloat && element(T) == bfloat && bits(I) > 24 && bits(I) <= 64)

# The device has no `bfloat`. These integers are exact in `float`.
rule bfloat_from_integer for op in (sitofp, uitofp): (op(%n: I): bfloats): T where !has_bfloat && bits(I) <= 24
  => fptrunc(op(%n): {at_least_float(T)})

# The device cannot convert so wide an integer, or llc makes garbage of one that should become infinity. Its leading
# digits are converted and scaled, and the last of them is set if any below is, so that only one rounding counts.
# Error: LLVM ERROR: unsupported library call operation
rule from_wide_integer: uitofp(%whole: I): T where too_many_digits(I, T) =>
  %n = freeze(%whole);
  %cut = @llvm.smax(sub({bits(I) - if(bits(T) < 32, 24, bits(T))}, @llvm.ctlz(%n, false)), 0);
  %head = lshr(%n, %cut);
  %digits = zext_or_trunc(or(%head, zext(icmp[ne](shl(%head, %cut), %n)))): {bits_type(at_least_float(T))};
  fptrunc(fmul(uitofp(%digits), two_to_the(@llvm.smin(%cut, {exponent_bias(at_least_float(T))}), {at_least_float(T)})))

# The device cannot convert so wide a signed integer, so it converts the magnitude.
rule from_wide_signed: sitofp(%whole: I): T where too_many_digits(I, T) =>
  %n = freeze(%whole);
  %size = uitofp(@llvm.abs(%n, false)): T;
  select(icmp[slt](%n, 0), fneg(%size), %size)

# The magnitude of a normal number is its significand times two to its last place.
def significand(%x: T) = or(and(float_bits(%x), {(1 << fraction_bits(T)) - 1}), {1 << fraction_bits(T)})
def last_place(%x: T) = sub(lshr(magnitude_bits(%x), {fraction_bits(T)}), {exponent_bias(T) + fraction_bits(T)})

# The back end cannot convert to so wide an integer. A small number goes by way of a narrow one, and the digits of
# a large one are shifted into place.
# Error: LLVM ERROR: unsupported library call operation
rule to_wide_integer for op in (fptosi, fptoui): op(%real: T): I where usable_float(T) && lacks_cast(I) =>
  %x = in_float(freeze(%real));
  %shift = last_place(%x);
  %small = fptoui(@llvm.fabs(%x)): {bits_type(at_least_float(T))};
  %size = select(icmp[slt](%shift, 0), zext(%small): I, shl(zext(significand(%x)): I, zext(%shift)));
  select(fcmp[olt](%x, 0.0), sub(0, %size), %size)

# The least power of two that has more than N binary digits, or infinity.
def beyond_digits(N, T) =
  bitcast({if(N > exponent_bias(T), infinity_bits(T), exponent_bias(T) + N << fraction_bits(T))}: {bits_type(T)}): T

# The device has no saturating conversion of this width, so the bounds are tested around a plain one.
# Error: LLVM ERROR: unsupported library call operation
rule saturating_cast for (op, S, floor) in ((fptosi, 1, fneg(%limit)), (fptoui, 0, -1.0)):
  @llvm.{op}.sat(%real: T): I where usable_float(T) && bits(I) > max_saturating_cast_bits =>
    %x = freeze(%real);
    %limit = beyond_digits(bits(I) - S, T);
    %inside = select(fcmp[ogt](%x, floor), op(%x), {-S << bits(I) - 1});
    select(fcmp[uno](%x, %x), 0, select(fcmp[oge](%x, %limit), {(1 << bits(I) - S) - 1}, %inside))

# The device has no other rounding mode than to even, and nothing that watches its exceptions.
rule to_even for op in (nearbyint, roundeven): @llvm.{op}[..f](%x: T) where lacks_math(op, T) => @llvm.rint[..f](%x)

# The device cannot round to an integer type, and none can to one above 64 bits, so it rounds and then converts.
# What does not fit is any value.
# Error: LLVM ERROR: unable to legalize instruction: G_INTRINSIC_LRINT
rule round_then_convert for (op, rounding) in integer_roundings: @llvm.{op}(%x: T): I
  where lacks_math(op, T) || usable_float(T) && bits(I) > 64 => freeze(fptosi(@llvm.{rounding}(%x)))

# The device has no `fmuladd`, which may be fused.
rule fused: @llvm.fmuladd[..f](%a: T, %b, %c) where lacks_math("fmuladd", T) => @llvm.fma[..f](%a, %b, %c)

# The device has no `exp10`.
# Error: LLVM ERROR: unable to legalize instruction: G_FEXP10
rule power_of_ten: @llvm.exp10[..f](%x: T) where lacks_math("exp10", T) => @llvm.pow[..f](10.0, %x)
  assume "`pow` may round otherwise"

# The device computes a sine and a cosine only apart.
# Error: LLVM ERROR: unable to legalize instruction: G_FSINCOS
rule sine_and_cosine: @llvm.sincos(%angle: T): P where lacks_math("sincos", T) =>
  %x = freeze(%angle);
  both_results(@llvm.sin(%x), @llvm.cos(%x), P)

# The device has no `sincospi`. Whole quarter turns are taken off exactly, and then swap and negate the results.
rule half_turns: @llvm.sincospi(%angle: T): P where lacks_math("sincospi", T) =>
  %x = in_float(freeze(%angle));
  %rest = fsub(%x, fmul(@llvm.trunc(fmul(%x, 0.5)), 2.0));
  %quarters = @llvm.rint(fmul(%rest, 2.0));
  %small = fmul(fsub(%rest, fmul(%quarters, 0.5)), 3.141592653589793);
  %sin = @llvm.sin(%small);
  %cos = @llvm.cos(%small);
  %n = freeze(fptosi(%quarters): {like(T, i32)});
  %even = icmp[eq](and(%n, 1), 0);
  %sine = fmul(select(%even, %sin, %cos), select(icmp[eq](and(%n, 2), 0), 1.0, -1.0));
  %cosine = fmul(select(%even, %cos, %sin), select(icmp[eq](and(add(%n, 1), 2), 0), 1.0, -1.0));
  both_results(fptrunc(select(fcmp[oeq](%sine, 0.0), fmul(%x, 0.0), %sine)), fptrunc(fadd(%cosine, 0.0)), P)
  assume "the product with pi is rounded"

def by_squaring(%x, %n) = (
  %power = loop(%product = 1.0, %square = in_float(%x), %left = @llvm.abs(%n, false), if(icmp[eq](%left, 0), %product,
    again(select(trunc(%left): i1, fmul(%product, %square), %product), fmul(%square, %square), lshr(%left, 1))));
  fptrunc(select(icmp[slt](%n, 0), fdiv(1.0, %power), %power)))

# The device has no integer power, so a loop squares and multiplies.
rule integer_power: @llvm.powi(%x: T, %n) where lacks_math("powi", T) => by_squaring(freeze(%x), freeze(%n))

# The device has no `modf`. Both parts have the sign of the number, and an infinity has no fraction.
# Error: LLVM ERROR: Cannot select: f32,f32 = fmodf
rule whole_and_fraction: @llvm.modf(%real: T): P where lacks_math("modf", T) =>
  %x = freeze(%real);
  %whole = @llvm.trunc(%x);
  both_results(@llvm.copysign(select(fcmp[oeq](%x, %whole), 0.0, fsub(%x, %whole)), %x), %whole, P)

def normal_exponent(%n, T) = @llvm.smin(@llvm.smax(%n, {1 - exponent_bias(T)}), {exponent_bias(T)})

# The device has no `ldexp`. Three normal powers of two span the whole range. The greatest step comes last, so
# that only one rounding counts.
# Error: LLVM ERROR: unable to legalize instruction: G_FLDEXP
rule scale_in_steps: @llvm.ldexp(%x: T, %exponent: I) where lacks_math("ldexp", T) =>
  %n = sext(freeze(%exponent)): {like(I, if(bits(I) > 32, element(I), i32))};
  %last = normal_exponent(%n, T);
  %rest = sub(%n, %last);
  %middle = normal_exponent(%rest, T);
  %first = normal_exponent(sub(%rest, %middle), T);
  fmul(fmul(fmul(%x, two_to_the(%first, T)), two_to_the(%middle, T)), two_to_the(%last, T))

# The device has no `frexp`, so the fields are read from the bits, once a denormal number is shifted up.
rule fraction_and_exponent: @llvm.frexp(%real: T): P where lacks_math("frexp", T) =>
  %x = freeze(%real);
  %size = magnitude_bits(%x);
  %shift = @llvm.smax(sub(@llvm.ctlz(%size, false), {bits(T) - fraction_bits(T) - 1}), 0);
  %normal = shl(%size, %shift);
  %digits = or(and(%normal, {(1 << fraction_bits(T)) - 1}), {exponent_bias(T) - 1 << fraction_bits(T)});
  %exponent = sub(sub(lshr(%normal, {fraction_bits(T)}), %shift), {exponent_bias(T) - 1});
  %special = icmp[uge](sub(%size, 1), {infinity_bits(T) - 1});
  both_results(select(%special, %x, @llvm.copysign(bitcast(%digits), %x)), sext_or_trunc(select(%special, 0, %exponent)), P)

# Whether the mask M asks for the class of this rank: zero, denormal, normal or infinite.
def in_class(%negative, M, rank) = select(%negative, {M >> 5 - rank & 1}, {M >> 6 + rank & 1})

# The device has no `is.fpclass`. The classes are ranges of the bits.
rule classify: @llvm.is.fpclass(%real: T, M) where lacks_math("is.fpclass", T) || !has_bfloat && element(T) == bfloat =>
  %x = freeze(%real);
  %size = magnitude_bits(%x);
  %minus = icmp[slt](float_bits(%x), 0);
  %tiny = select(icmp[eq](%size, 0), in_class(%minus, M, 0), in_class(%minus, M, 1));
  %finite = select(icmp[ult](%size, {1 << fraction_bits(T)}), %tiny, in_class(%minus, M, 2));
  %number = select(icmp[ult](%size, {infinity_bits(T)}), %finite, in_class(%minus, M, 3));
  %nan = select(icmp[ult](%size, {infinity_bits(T) + quiet_mask(T)}), {M & 1}, {M >> 1 & 1});
  select(icmp[ugt](%size, {infinity_bits(T)}), %nan, %number)

# The device has no `minimumnum` or `maximumnum`. A NaN gives way to the other operand, even if it signals.
# Error: LLVM ERROR: unable to legalize instruction: G_FMINIMUMNUM
rule prefer_number for op in (minimum, maximum): @llvm.{op}num(%left: T, %right) where lacks_math(op + "num", T) =>
  %a = freeze(%left);
  %b = freeze(%right);
  @llvm.{op}(select(fcmp[uno](%a, %a), %b, %a), select(fcmp[uno](%b, %b), %a, %b))

# The device has no `canonicalize`, and a product with 1 would be optimised away. A NaN is made quiet, and what the
# device takes for zero becomes zero.
# Error: LLVM ERROR: unable to legalize instruction: G_FCANONICALIZE
rule canonical: @llvm.canonicalize(%real: T) where lacks_math("canonicalize", T) =>
  %x = freeze(%real);
  %bits = float_bits(%x);
  %number = select(fcmp[oeq](%x, 0.0), and(%bits, {sign_mask(T)}), %bits);
  bitcast(select(fcmp[uno](%x, %x), or(%bits, {quiet_mask(T)}), %number))

def quadruple(T) = floating(T) && bits(T) > 64
# Where a back end has casts of wide integers, LLVM writes them out for `fp128` too.
def cast_by_call(I) = bits(I) <= 64 || lacks_cast(I)

# The back end aborts on arithmetic in `fp128`, for which it would call a run-time library that no device has.
# Error: LLVM ERROR: unsupported library call operation
illegal no_fp128_math: %v = ((fadd | fsub | fmul | fdiv | frem | fpext): T | fcmp(_: T, _) | fptrunc(_: T) | @llvm.*(_: T, ..))
  where !has_fp128_math && quadruple(T) && !is(%v, @llvm.fabs | @llvm.copysign | @llvm.is.fpclass | @llvm.masked.*)
  "this device cannot compute with fp128"

# The back end aborts on a conversion between `fp128` and an integer, for want of a run-time library.
# Error: LLVM ERROR: unsupported library call operation
illegal no_fp128_cast: (fptosi(_: T) | fptoui(_: T)): I | (sitofp(_: I) | uitofp(_: I)): T
  where !has_fp128_math && quadruple(T) && cast_by_call(I) "this device cannot convert between fp128 and this integer"
