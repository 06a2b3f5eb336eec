"""LLVM's floating-point types on the host, as bits. NumPy has no `bfloat`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

WIDTHS = {"half": 16, "bfloat": 16, "float": 32, "double": 64}
DIGITS = {"half": 11, "bfloat": 8, "float": 24, "double": 53}


def decode(kind: str, bits: Array) -> Array:
    """The values, as `float64`."""
    if kind == "bfloat":
        return decode("float", bits.astype(np.uint32) << 16)
    size = WIDTHS[kind] // 8
    with np.errstate(invalid="ignore"):
        return bits.astype(f"u{size}").view(f"f{size}").astype(np.float64)


def encode(kind: str, values: Array) -> Array:
    """Rounds to even. A `bfloat` is rounded twice, by way of `float`, which does no harm to a sum."""
    if kind == "bfloat":
        bits = encode("float", values)
        rounded = bits + 0x7FFF + (bits >> 16 & 1)
        return (np.where(np.isnan(values), 0x7FC00000, rounded) >> 16).astype(np.uint16)
    size = WIDTHS[kind] // 8
    with np.errstate(over="ignore", invalid="ignore"):
        return values.astype(f"f{size}").view(f"u{size}")
