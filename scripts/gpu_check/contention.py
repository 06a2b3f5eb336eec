"""Atomic updates that many threads make to a few cells at once, and a test that none was lost.

Each thread records the value that it found. If the updates happened one after another, each value that was left in a
cell was found by exactly one later thread, or is still there. Every other thread exchanges instead of updating, so
that a maximum or an `or` never comes to rest.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .floats import WIDTHS, Array, decode, encode
from .kernels import THREAD, TRIPLE

THREADS = 1 << 15
# Narrow cells share their word with others.
CELLS = 8


def signed(bits: Array) -> Array:
    return bits.view(f"i{bits.itemsize}")


ON_INTEGERS: dict[str, Callable[[Array, Array], Array]] = {
    "xchg": lambda _, v: v,
    "add": np.add,
    "sub": np.subtract,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "nand": lambda old, v: ~(old & v),
    "max": lambda old, v: np.where(signed(old) > signed(v), old, v),
    "min": lambda old, v: np.where(signed(old) < signed(v), old, v),
    "umax": np.maximum,
    "umin": np.minimum,
    "uinc_wrap": lambda old, v: np.where(old >= v, 0, old + 1),
    "udec_wrap": lambda old, v: np.where((old == 0) | (old > v), v, old - 1),
    "usub_cond": lambda old, v: np.where(old >= v, old - v, old),
    "usub_sat": lambda old, v: np.where(old >= v, old - v, 0),
    "cmpxchg": lambda old, v: np.where(old == v >> 1, v, old),
}
ON_FLOATS: dict[str, Callable[[Array, Array], Array]] = {
    "fadd": np.add, "fsub": np.subtract, "fmax": np.fmax, "fmin": np.fmin,
    "fmaximum": np.maximum, "fminimum": np.minimum,
}


@dataclass(frozen=True)
class Update:
    operation: str
    element: str
    lanes: int = 1

    @property
    def type(self) -> str:
        return self.element if self.lanes == 1 else f"<{self.lanes} x {self.element}>"

    @property
    def lane_bytes(self) -> int:
        return (WIDTHS.get(self.element) or int(self.element[1:])) // 8

    @property
    def symbol(self) -> str:
        return f"{self.operation}_{self.lanes}_{self.element}"


UPDATES = [
    *(Update(operation, t) for t in ("i8", "i16", "i32", "i64") for operation in ON_INTEGERS),
    *(Update(operation, t) for t in WIDTHS for operation in ON_FLOATS),
    *(Update(operation, t, 2) for t in ("half", "bfloat", "float") for operation in ON_FLOATS),
]


def kernel(update: Update) -> str:
    t, bits = update.type, f"i{8 * update.lane_bytes * update.lanes}"
    cell = "ptr addrspace(1) %cell"
    if update.operation == "cmpxchg":
        body = f"""%expected = lshr {t} %v, 1
  %pair = cmpxchg {cell}, {t} %expected, {t} %v monotonic monotonic
  %old = extractvalue {{{t}, i1}} %pair, 0"""
    else:
        body = f"%old = atomicrmw {update.operation} {cell}, {t} %v monotonic"
    return f"""
define ptx_kernel void @{update.symbol}(ptr addrspace(1) %cells, ptr %operands, ptr %found) {{
{THREAD}
  %couple = lshr i32 %i, 1
  %place = urem i32 %couple, {CELLS}
  %cell = getelementptr {t}, ptr addrspace(1) %cells, i32 %place
  %operand = getelementptr {t}, ptr %operands, i32 %i
  %record = getelementptr {t}, ptr %found, i32 %i
  %odd = trunc i32 %i to i1
  br i1 %odd, label %exchange, label %update
exchange:
  %fresh = load {bits}, ptr %operand
  %stale = atomicrmw xchg {cell}, {bits} %fresh monotonic
  store {bits} %stale, ptr %record
  ret void
update:
  %v = load {t}, ptr %operand
  {body}
  store {t} %old, ptr %record
  ret void
}}
"""


def module() -> str:
    return TRIPLE + "".join(map(kernel, UPDATES))


def operands(update: Update) -> Array:
    """The bits of each thread's operand, a column for each lane. Those of a `cmpxchg` are few, so that some match."""
    random, shape = np.random.default_rng(1), (THREADS, update.lanes)
    if update.element in WIDTHS:
        return encode(update.element, random.uniform(0.25, 4, shape) * random.choice([-1, 1], shape))
    limit = 4 if update.operation == "cmpxchg" else 1 << 8 * update.lane_bytes
    return random.integers(0, limit, shape, np.dtype(f"u{update.lane_bytes}"))


def lost_updates(update: Update, given: Array, found: Array, final: Array) -> int:
    """How many values were left in a cell and never seen again. The cells start as zeros."""
    kind = update.element
    if kind in WIDTHS:
        left = encode(kind, ON_FLOATS[update.operation](decode(kind, found), decode(kind, given)))
    else:
        left = ON_INTEGERS[update.operation](found, given).copy()
    left[1::2] = given[1::2]
    places = np.concatenate([np.arange(THREADS) // 2 % CELLS, np.arange(CELLS)]).tolist()

    def tally(*rows: Array) -> Counter[tuple[int, bytes]]:
        return Counter(zip(places, (row.tobytes() for row in np.concatenate(rows))))

    return (tally(left, np.zeros_like(final)) - tally(found, final)).total()
