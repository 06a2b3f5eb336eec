"""Operands for the approximate functions, and how far their results are from the host's `long double`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .kernels import Function

Floats = NDArray[np.floating[Any]]

SAMPLES = 1 << 20
TYPES: dict[str, Any] = {"half": np.float16, "float": np.float32, "double": np.float64}
SPECIAL = (0.0, -0.0, np.inf, -np.inf, np.nan, 1.0, -1.0, 3.0)
PI = np.arccos(np.longdouble(-1))


def sinpi(x: Floats) -> Any:
    whole = np.rint(x)
    return np.where(x == whole, x * 0, np.sin(PI * (x - whole)) * (1 - 2 * (whole % 2)))


def cospi(x: Floats) -> Any:
    return sinpi(0.5 - np.abs(x - 2 * np.rint(x / 2)))


REFERENCES: dict[str, Callable[[Floats, Floats], Any]] = {
    "divide": np.divide,
    "pow": np.power,
    "atan2": np.arctan2,
    "rsqrt": lambda x, _: 1 / np.sqrt(x),
    "exp10": lambda x, _: np.power(10, x),
    "inverse_square": lambda x, _: 1 / (x * x),
    "sinpi": lambda x, _: sinpi(x),
    "cospi": lambda x, _: cospi(x),
    "fraction": lambda x, _: np.modf(x)[0],
    # An integer has no negative zero.
    "round": lambda x, _: np.trunc(x + np.copysign(0.5, x)) + 0,
    "rint": lambda x, _: np.rint(x) + 0,
}


def operands(function: Function) -> tuple[Floats, Floats]:
    """Every pair of special values; then as many numbers near 1 as from the whole range of the type."""
    kind, random = TYPES[function.type], np.random.default_rng(1)
    info = np.finfo(kind)

    def sample(special: Floats) -> Any:
        exponents = random.integers(info.minexp, info.maxexp, SAMPLES)
        exponents[::2] = random.integers(-6, 6, SAMPLES // 2)
        fractions = 1 + random.integers(0, 1 << info.nmant, SAMPLES) * float(info.eps)
        values = np.ldexp(fractions * random.choice([-1, 1], SAMPLES), exponents).astype(kind)
        values[: special.size] = special.ravel()
        return values

    xs, ys = np.meshgrid(SPECIAL, SPECIAL)
    return sample(xs), sample(ys)


@dataclass(frozen=True)
class Accuracy:
    # The greatest error where the operands and the result are normal numbers.
    ulp: float
    # How many results are wrong where an operand and the result are each 0, infinite or NaN.
    wrong_specials: int


@np.errstate(all="ignore")
def accuracy(function: Function, xs: Floats, ys: Floats, results: Floats) -> Accuracy:
    name, info = function.reference, np.finfo(results.dtype)
    plain = name.replace("a", "arc", 1) if name in ("asin", "acos", "atan") else name
    x, y = xs.astype(np.longdouble), ys.astype(np.longdouble)
    wanted = REFERENCES[name](x, y) if name in REFERENCES else getattr(np, plain)(x)

    def is_normal(values: Floats) -> Any:
        return (np.abs(values) >= info.smallest_normal) & (np.abs(values) <= info.max)

    promised = np.ones(xs.shape, bool)
    if function.finite_only:
        promised = ~(np.isinf(xs) | np.isinf(ys) | np.isinf(wanted))
    if name in ("round", "rint"):
        promised = np.abs(wanted) < 2.0**63
    if name == "inverse_square":
        # `powi` may overflow on the way.
        promised = is_normal(xs * xs) | ~is_normal(xs)
    ordinary = is_normal(xs) & is_normal(ys)
    ulp = np.ldexp(np.longdouble(1), np.frexp(wanted)[1] - 1 - info.nmant)
    errors = np.nan_to_num(np.abs(results - wanted) / ulp, nan=np.inf)

    same = (results == wanted) & (np.signbit(results) == np.signbit(wanted)) | np.isnan(results) & np.isnan(wanted)
    special = promised & ~ordinary & ~is_normal(wanted)
    return Accuracy(float(errors[promised & ordinary & is_normal(wanted)].max()), int((special & ~same).sum()))
