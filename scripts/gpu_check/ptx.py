"""Compiles the kernels to PTX, with and without ptx.pat."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from . import contention, expansions, kernels

# What an OpenCL device lacks. With these, every rule of atomics.pat is at work on hardware that needs few of them.
FEW_ATOMICS = ("has_atomic_access=false", "has_typed_atomics=false", "has_rare_updates=false", "min_atomic_bits=32")
# Global memory passes for a thread's own, so nothing is atomic. That shows whether the threads do contend.
NO_ATOMICS = ("private_space=1",)


@dataclass(frozen=True)
class Toolchain:
    binary: Path
    patterns: Path
    llvm: Path
    libdevice: Path
    sm: int

    def rewrite(self, module: bytes, *facts: str) -> bytes:
        settings = [f"--set={fact}" for fact in (f"sm={self.sm}", *facts)]
        return pipe(module, self.binary, "--patterns", self.patterns, "--link", self.libdevice, *settings, "-")

    def compile(self, module: bytes) -> bytes:
        cpu = f"-mcpu=sm_{self.sm}"
        return pipe(pipe(module, self.llvm / "opt", "-O2", cpu), self.llvm / "llc", cpu)


def pipe(data: bytes, *command: str | Path) -> bytes:
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def write_ptx(tools: Toolchain, folder: Path) -> None:
    fast = kernels.module(kernels.FAST).encode()
    exact = Path(__file__).with_name("exact.ll").read_bytes()
    updates = contention.module().encode()
    modules = {
        "fast-before": fast,
        "fast-after": tools.rewrite(fast),
        # There is no "before": llc rejects it.
        "libdevice-after": tools.rewrite(kernels.module(kernels.LIBDEVICE).encode()),
        "exact-before": exact,
        # The oldest back end needs every rule.
        "exact-after": tools.rewrite(exact, "backend=15", *FEW_ATOMICS),
        "expansions-after": tools.rewrite(expansions.module().encode()),
        "updates-before": updates,
        "updates-after": tools.rewrite(updates, *FEW_ATOMICS),
        "updates-control": tools.rewrite(updates, *NO_ATOMICS),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, module in modules.items():
        (folder / f"{name}.ptx").write_bytes(tools.compile(module))
