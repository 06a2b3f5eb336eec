"""Expansions whose results are exact: their kernels, their operands, and what the host computes from those."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from random import Random

import numpy as np

from .floats import DIGITS, WIDTHS, decode, encode
from .kernels import THREAD, TRIPLE

CASES = 1 << 14
# The bytes of each operand and result in memory.
SLOT = 16
WIDE = 128


@dataclass(frozen=True)
class Expansion:
    """`body` computes `%r` from `%x` and `%y`. `reference` does the same, or gives `None` where `%r` is poison."""

    name: str
    operand: str
    result: str
    body: str
    reference: Callable[[float, float], float | None]

    @property
    def symbol(self) -> str:
        return f"{self.name}_{self.operand}_{self.result}".replace(".", "_")


def remainder(x: float, y: float) -> float:
    return math.nan if y == 0 or math.isinf(x) else math.fmod(x, y)


def to_integer(x: float, _: float, *, signed: bool, saturates: bool) -> int | None:
    least, most = (-(1 << WIDE - 1), (1 << WIDE - 1) - 1) if signed else (0, (1 << WIDE) - 1)
    if math.isfinite(x) and least <= int(x) <= most:
        return int(x)
    if not saturates:
        return None
    if math.isnan(x):
        return 0
    return most if x > 0 else least


def from_integer(x: float, _: float, *, signed: bool, digits: int) -> float:
    whole = int(x) - (1 << WIDE) if signed and int(x) >> WIDE - 1 else int(x)
    unit = 1 << max(abs(whole).bit_length() - digits, 0)
    head, rest = divmod(whole, unit)
    rounds_up = 2 * rest > unit or 2 * rest == unit and head % 2 == 1
    return float((head + rounds_up) * unit)


def of_type(t: str) -> Iterator[Expansion]:
    yield Expansion("frem", t, t, f"%r = frem {t} %x, %y", remainder)
    for signed, sign in ((True, "s"), (False, "u")):
        to, back = f"fpto{sign}i", f"{sign}itofp"
        yield Expansion(to, t, "i128", f"%r = {to} {t} %x to i128", partial(to_integer, signed=signed, saturates=False))
        yield Expansion(f"{to}.sat", t, "i128", f"%r = call i128 @llvm.{to}.sat({t} %x)",
                        partial(to_integer, signed=signed, saturates=True))
        yield Expansion(back, "i128", t, f"%r = {back} i128 %x to {t}",
                        partial(from_integer, signed=signed, digits=DIGITS[t]))


def of_pairs(t: str) -> Iterator[Expansion]:
    """The second lane is the one that is read."""
    v, parts = f"<2 x {t}>", f"{{<2 x {t}>, <2 x i32>}}"
    pair = f"%first = insertelement {v} poison, {t} %y, i32 0\n%pair = insertelement {v} %first, {t} %x, i32 1\n"
    split = f"{pair}%parts = call {parts} @llvm.frexp({v} %pair)\n"
    last = f"\n%r = extractelement {v} %v, i32 1"
    yield Expansion("canonicalize", t, t, f"{pair}%v = call {v} @llvm.canonicalize({v} %pair){last}", lambda x, _: x)
    yield Expansion("frexp.fraction", t, t, f"{split}%v = extractvalue {parts} %parts, 0{last}",
                    lambda x, _: math.frexp(x)[0])
    yield Expansion("frexp.exponent", t, "i32",
                    f"{split}%v = extractvalue {parts} %parts, 1\n%r = extractelement <2 x i32> %v, i32 1",
                    lambda x, _: math.frexp(x)[1] if math.isfinite(x) else None)


# Which memory a thread works on depends on its operand. The comparison succeeds if %y is 0.
STACK = Expansion("stack_atomic", "i32", "i32", """%own = alloca i32
%odd = trunc i32 %x to i1
%p = select i1 %odd, ptr %own, ptr %result
store atomic i32 %x, ptr %p syncscope("singlethread") release, align 4
%old = atomicrmw add ptr %p, i32 %y syncscope("workgroup") monotonic
%pair = cmpxchg ptr %p, i32 %old, i32 7 syncscope("agent") acq_rel acquire
%r = load atomic i32, ptr %p acquire, align 4""", lambda x, y: x + y if y else 7)


def byte_order(x: float, y: float) -> int:
    left, right = (int(it).to_bytes(8, "little") for it in (x, y))
    return (left > right) - (left < right)


MEMCMP = Expansion("memcmp", "i64", "i32", """%order = call i32 @memcmp(ptr %px, ptr %py, i64 8)
%r = call i32 @llvm.scmp(i32 %order, i32 0)""", byte_order)

EXPANSIONS = [*(it for t in WIDTHS for it in of_type(t)), *of_pairs("half"), *of_pairs("bfloat"), STACK, MEMCMP]


def module() -> str:
    return TRIPLE + "declare i32 @memcmp(ptr, ptr, i64)\n" + "".join(f"""
define ptx_kernel void @{it.symbol}(ptr %xs, ptr %ys, ptr %results) {{
{THREAD}
  %px = getelementptr [{SLOT} x i8], ptr %xs, i32 %i
  %py = getelementptr [{SLOT} x i8], ptr %ys, i32 %i
  %result = getelementptr [{SLOT} x i8], ptr %results, i32 %i
  %x = load {it.operand}, ptr %px
  %y = load {it.operand}, ptr %py
{it.body}
  store {it.result} %r, ptr %result
  ret void
}}
""" for it in EXPANSIONS)


def width(kind: str) -> int:
    return WIDTHS.get(kind) or int(kind[1:])


def operand_bits(kind: str, seed: int) -> list[int]:
    """Floats of every exponent, half of them within the range of `i128`; integers of every length, and near ties."""
    random, bits = Random(seed), width(kind)
    if kind in WIDTHS:
        edges = [0.0, 1.0, 0.5, 2.0**63, 2.0**64, 2.0**127, 2.0**128, math.inf, math.nan]
        edges += [random.uniform(1, 2) * 2.0 ** random.randrange(-2, 130) for _ in range(CASES // 4)]
        found = encode(kind, np.array(edges + [-edge for edge in edges])).tolist()
        found += [random.getrandbits(bits) for _ in range(CASES - len(found))]
    else:
        found = [random.getrandbits(random.randrange(bits + 1)) for _ in range(CASES // 2)]
        while len(found) < CASES:
            digits = random.choice(list(DIGITS.values()))
            tie = (random.getrandbits(digits) * 2 + 1) << random.randrange(bits)
            found.append((random.choice((1, -1)) * tie + random.randrange(-1, 2)) % (1 << bits))
    random.shuffle(found)
    return list(found)


def values(kind: str, bits: list[int]) -> list[float]:
    return list(decode(kind, np.array(bits, np.uint64)).tolist()) if kind in WIDTHS else list(bits)


def wrong_results(expansion: Expansion, xs: list[int], ys: list[int], results: list[int]) -> int:
    """Any NaN is as good as another. All else must have the same bits."""
    kind = expansion.result
    wanted = map(expansion.reference, values(expansion.operand, xs), values(expansion.operand, ys))
    pairs = [(want, have) for want, have in zip(wanted, results) if want is not None]
    if kind not in WIDTHS:
        return sum(int(want) % (1 << width(kind)) != have for want, have in pairs)
    want = encode(kind, np.array([want for want, _ in pairs]))
    have = np.array([have for _, have in pairs], np.uint64)
    both_nan = np.isnan(decode(kind, want)) & np.isnan(decode(kind, have))
    return int(((want != have) & ~both_nan).sum())
