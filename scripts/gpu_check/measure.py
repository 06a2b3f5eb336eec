"""Runs the PTX on the GPU and prints what it finds, as Markdown tables."""

from itertools import groupby
from pathlib import Path
from statistics import median

import cupy  # type: ignore[import-not-found]
import numpy as np

from . import contention, expansions
from .accuracy import SAMPLES, Accuracy, accuracy, operands
from .kernels import FAST, LIBDEVICE, Function

WARP = 32
BLOCK = 256
TIMED_RUNS = 21
EXACT_KERNELS = ("reflect", "ordered_accesses", "fences", "lock", "dead_end")
# So few that all are resident at once, for they wait for each other.
EXACT_BLOCKS = 64
MAX_FAST_ULP = 2
# The rule only picks the function. Its error is libdevice's, which has looser bounds than the fast rules.
MAX_LIBDEVICE_ULP = 4


def measure(folder: Path) -> bool:
    """Returns whether every check passed."""
    def load(name: str) -> cupy.RawModule:
        return cupy.RawModule(path=str(folder / f"{name}.ptx"))

    print(cupy.cuda.runtime.getDeviceProperties(0)["name"].decode())
    failures = [
        *check_fast(load("fast-before"), load("fast-after")),
        *check_exact(load("exact-before"), load("exact-after")),
        *check_libdevice(load("libdevice-after")),
        *check_expansions(load("expansions-after")),
        *check_contention(load("updates-before"), load("updates-after"), load("updates-control")),
    ]
    print("", *failures or ["All checks passed."], sep="\n")
    return not failures


def check_fast(before: cupy.RawModule, after: cupy.RawModule) -> list[str]:
    print("\n| Rule | Error before (ulp) | Error after (ulp) | Speed-up, full GPU | Speed-up, one warp |")
    print("|---|---|---|---|---|")
    failures = []
    for function in FAST:
        old, new = apply(before, function), apply(after, function)
        gains = (milliseconds(before, function, n) / milliseconds(after, function, n) for n in (SAMPLES, WARP))
        print(f"| `{function.name}` | {old.ulp:.2f} | {new.ulp:.2f} |", *(f"{gain:.2f}× |" for gain in gains))
        failures += faults(function, new, MAX_FAST_ULP)
    return failures


def check_exact(before: cupy.RawModule, after: cupy.RawModule) -> list[str]:
    def words(module: cupy.RawModule, name: str) -> list[int]:
        buffer = cupy.zeros(EXACT_BLOCKS, np.int32)
        module.get_function(name)((EXACT_BLOCKS,), (1,), (buffer,))
        return list(buffer.get())

    print("\n| Kernel | Before and after |\n|---|---|")
    failures = []
    for name in EXACT_KERNELS:
        old, new = words(before, name), words(after, name)
        is_kept = old == new and any(old)
        print(f"| `{name}` | {'equal' if is_kept else 'DIFFERENT'} |")
        failures += [] if is_kept else [f"FAILED {name}: {old[:2]} became {new[:2]}"]
    return failures


def check_libdevice(module: cupy.RawModule) -> list[str]:
    print("\n| Intrinsic | `half` (ulp) | `float` (ulp) | `double` (ulp) |\n|---|---|---|---|")
    failures = []
    for name, functions in groupby(sorted(LIBDEVICE, key=lambda it: it.name), lambda it: it.name):
        found = [(function, apply(module, function)) for function in functions]
        print(f"| `{name}` |", *(f"{result.ulp:.2f} |" for _, result in found))
        failures += [fault for function, result in found for fault in faults(function, result, MAX_LIBDEVICE_ULP)]
    return failures


def check_expansions(module: cupy.RawModule) -> list[str]:
    print("\n| Operation | Types | Wrong results |\n|---|---|---|")
    failures = []
    for name, group in groupby(sorted(expansions.EXPANSIONS, key=lambda it: it.name), lambda it: it.name):
        found = {expansion: wrong_results(module, expansion) for expansion in group}
        print(f"| `{name}` | {len(found)} | {sum(found.values())} |")
        failures += [f"FAILED {it.symbol}: {count} wrong results" for it, count in found.items() if count]
    return failures


def wrong_results(module: cupy.RawModule, expansion: expansions.Expansion) -> int:
    def upload(numbers: list[int]) -> cupy.ndarray:
        return cupy.asarray(np.frombuffer(b"".join(it.to_bytes(expansions.SLOT, "little") for it in numbers), np.uint8))

    xs, ys = (expansions.operand_bits(expansion.operand, seed) for seed in (1, 2))
    slots = cupy.zeros((expansions.CASES, expansions.SLOT), np.uint8)
    module.get_function(expansion.symbol)((expansions.CASES // BLOCK,), (BLOCK,), (upload(xs), upload(ys), slots))
    results = [int.from_bytes(slot.tobytes(), "little") for slot in slots.get()]
    return expansions.wrong_results(expansion, xs, ys, results)


def check_contention(before: cupy.RawModule, after: cupy.RawModule, control: cupy.RawModule) -> list[str]:
    print("\n| Type | Operations | Lost before | Lost after | Lost without atomics, at least |\n|---|---|---|---|---|")
    failures = []
    for kind, group in groupby(contention.UPDATES, lambda it: it.type):
        updates = list(group)
        old, new, racy = ([lost_updates(module, it) for it in updates] for module in (before, after, control))
        print(f"| `{kind}` | {len(updates)} | {sum(old)} | {sum(new)} | {min(racy) / contention.THREADS:.0%} |")
        failures += [f"FAILED {it.symbol}: {count} updates were lost" for it, count in zip(updates, new) if count]
        failures += [f"FAILED {it.symbol}: the threads did not contend" for it, count in zip(updates, racy) if not count]
    return failures


def lost_updates(module: cupy.RawModule, update: contention.Update) -> int:
    given = contention.operands(update)
    cells, found = cupy.zeros((contention.CELLS, update.lanes), given.dtype), cupy.zeros(given.shape, given.dtype)
    module.get_function(update.symbol)((contention.THREADS // BLOCK,), (BLOCK,), (cells, cupy.asarray(given), found))
    return contention.lost_updates(update, given, found.get(), cells.get())


def faults(function: Function, found: Accuracy, max_ulp: int) -> list[str]:
    is_right = found.ulp <= max_ulp and found.wrong_specials == 0
    return [] if is_right else [f"FAILED {function.symbol}: {found}"]


def apply(module: cupy.RawModule, function: Function) -> Accuracy:
    xs, ys = operands(function)
    results = cupy.empty(SAMPLES, xs.dtype)
    kernel = module.get_function(f"apply_{function.symbol}")
    kernel((SAMPLES // BLOCK,), (BLOCK,), (cupy.asarray(xs), cupy.asarray(ys), results))
    return accuracy(function, xs, ys, results.get())


def milliseconds(module: cupy.RawModule, function: Function, threads: int) -> float:
    kernel, xs = module.get_function(f"time_{function.symbol}"), cupy.linspace(1, 2, SAMPLES)
    block = min(threads, BLOCK)
    results, times = cupy.empty_like(xs), []
    for _ in range(TIMED_RUNS):
        start, end = cupy.cuda.Event(), cupy.cuda.Event()
        start.record()
        kernel((threads // block,), (block,), (xs, xs, results))
        end.record()
        end.synchronize()
        times.append(float(cupy.cuda.get_elapsed_time(start, end)))
    return median(times)
