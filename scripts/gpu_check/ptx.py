"""Compiles the kernels to PTX, with and without ptx.pat."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from . import kernels


@dataclass(frozen=True)
class Toolchain:
    binary: Path
    patterns: Path
    llvm: Path
    libdevice: Path
    sm: int

    def rewrite(self, module: bytes, backend: int = 22) -> bytes:
        facts = ["--set", f"sm={self.sm}", "--set", f"backend={backend}"]
        return pipe(module, self.binary, "--patterns", self.patterns, *facts, "-")

    def compile(self, module: bytes) -> bytes:
        cpu = f"-mcpu=sm_{self.sm}"
        link = ["--only-needed", "--internalize", "--suppress-warnings"]
        linked = pipe(module, self.llvm / "llvm-link", *link, "-", self.libdevice)
        return pipe(pipe(linked, self.llvm / "opt", "-O2", cpu), self.llvm / "llc", cpu)


def pipe(data: bytes, *command: str | Path) -> bytes:
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def write_ptx(tools: Toolchain, folder: Path) -> None:
    fast = kernels.module(kernels.FAST).encode()
    exact = Path(__file__).with_name("exact.ll").read_bytes()
    modules = {
        "fast-before": fast,
        "fast-after": tools.rewrite(fast),
        # There is no "before": llc rejects it.
        "libdevice-after": tools.rewrite(kernels.module(kernels.LIBDEVICE).encode()),
        "exact-before": exact,
        # The oldest back end needs every rule.
        "exact-after": tools.rewrite(exact, backend=15),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, module in modules.items():
        (folder / f"{name}.ptx").write_bytes(tools.compile(module))
