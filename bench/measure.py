"""Measures gpufix-rewrite beside `opt -passes=verify`, and prints tables in Markdown.

A figure is the median CPU time, user and system, of runs that take turns in a shuffled order, so that a
slow spell of the machine hits all alike.
"""

import argparse
import os
import platform
import random
import re
import statistics
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import inputs

Command = Sequence[str | Path]
LLVM = Path(os.environ.get("LLVM_BIN", "/usr/lib/llvm-22/bin"))
LIBCLC = Path("/usr/lib/clc/amdgcn-amd-amdhsa.bc")
OCML = Path(f"/usr/lib/{platform.machine()}-linux-gnu/amdgcn/bitcode/ocml.bc")
# One for each library that targets use.
TARGETS = ("m1.yaml", "sm_80.yaml", "gfx90a.yaml", "opencl.yaml")


def cpu_time(commands: Sequence[Command]) -> float:
    """Milliseconds for all the commands, their child processes included."""
    total = 0.0
    for command in commands:
        process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        total += usage.ru_utime + usage.ru_stime
    return total * 1e3


def medians(contenders: Sequence[Sequence[Command]], runs: int) -> list[float]:
    times: list[list[float]] = [[] for _ in contenders]
    turns = random.Random(0)
    for _ in range(runs):
        for index in turns.sample(range(len(contenders)), len(contenders)):
            times[index].append(cpu_time(contenders[index]))
    return [statistics.median(own) for own in times]


def stderr_of(command: Command) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stderr


def peak_mib(command: Command) -> float:
    """A child of Python starts with Python's own peak, so `time` has to start the command."""
    return int(stderr_of(["/usr/bin/time", "-f", "%M", *command]).split()[-1]) / 1024


def phases(command: Command, runs: int) -> dict[str, float]:
    samples = defaultdict(list)
    for _ in range(runs):
        totals: dict[str, float] = defaultdict(float)
        for time, phase in re.findall(r"(?m)^ *([\d.]+) ms  (.+)$", stderr_of([*command, "--timings"])):
            totals[phase] += float(time)
        for phase, total in totals.items():
            samples[phase].append(total)
    return {phase: statistics.median(times) for phase, times in samples.items()}


def typical(kernels: list[Path]) -> Path:
    return sorted(kernels, key=lambda kernel: kernel.stat().st_size)[len(kernels) // 2]


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(row), "|")
    print(flush=True)


@dataclass
class Bench:
    binary: Path
    scratch: Path

    def save(self, name: str, text: str) -> Path:
        (self.scratch / name).write_text(text)
        return self.scratch / name

    def assemble(self, name: str, text: str) -> Path:
        subprocess.run([LLVM / "llvm-as", self.save(f"{name}.ll", text)], check=True)
        return self.scratch / f"{name}.bc"

    def rewrite(self, rules: Sequence[str | Path], modules: Sequence[Path], jobs: int = 1) -> Command:
        patterns = [f"--patterns={file}" for file in rules or [self.save("none.pat", "")]]
        output: Command = ["-o", self.scratch / "out.bc"] if len(modules) == 1 else ["--out-dir", self.scratch / "out"]
        return [self.binary, *patterns, "--allow-illegal", f"-j{jobs}", *modules, *output]

    def opt(self, module: Path, passes: str = "verify") -> Command:
        # opt refuses a triple that it does not know, such as Metal's.
        triple = [] if module == LIBCLC else ["-mtriple=unknown"]
        return [LLVM / "opt", f"-passes={passes}", *triple, module, "-o", self.scratch / "out.bc"]

    def workloads(self, kernels: list[Path]) -> None:
        library = self.save("library.pat", inputs.LIBRARY_RULES)
        cases: dict[str, tuple[str | Path, list[Path], int, int]] = {
            "One kernel": ("metal.pat", [typical(kernels)], 1, 101),
            f"A batch of {len(kernels)}, `-j2`": ("metal.pat", kernels, 2, 15),
            "libclc": (library, [LIBCLC], 1, 21),
        }
        rows, by_phase = [], {}
        for name, (rules, modules, jobs, runs) in cases.items():
            ours = self.rewrite([rules], modules, jobs)
            opts = [self.opt(module) for module in modules]
            full, bare, opt = medians([[ours], [self.rewrite([], modules, jobs)], opts], runs)
            times = [f"{time:.1f} ms ({time / opt:.3f}×)" for time in (full, bare)]
            rows.append([name, *times, f"{opt:.1f} ms", f"{peak_mib(ours) / peak_mib(opts[0]):.2f}×"])
            by_phase[name] = phases(ours, runs)
        table(["Input", "With rules", "With none", "`opt`", "Peak memory to `opt`'s"], rows)
        rows = [[phase, *(f"{it[phase]:.2f}" for it in by_phase.values())] for phase in by_phase["libclc"]]
        table(["Phase, in ms of wall time", *by_phase], rows)

        idle = self.save("idle.pat", inputs.idle_rules(1000))
        few, many = medians([[self.rewrite(rules, [LIBCLC])] for rules in ([library], [library, idle])], 21)
        print(f"1,000 more rules that match nothing change the time on libclc by {many / few - 1:+.1%}.\n")

    def libraries(self, kernel: Path) -> None:
        own = self.save("own.pat", inputs.OWN_RULE)
        importer = self.save("importer.pat", f'import "metal.pat"\n{inputs.OWN_RULE}')
        cases: dict[str, Command] = {"No rules": self.rewrite([], [kernel])}
        for target in TARGETS:
            cases[f"`{target}` and a rule of one's own"] = [*self.rewrite([own], [kernel]), f"--target={target}"]
        cases["The same rule, after an import of `metal.pat`"] = self.rewrite([importer], [kernel])
        cases["`julia.pat` and `metal.pat`"] = self.rewrite(["julia.pat", "metal.pat"], [kernel])
        times = medians([[command] for command in cases.values()], 101)
        rows = [[name, f"{time:.1f} ms ({time / times[0]:.2f}×)"] for name, time in zip(cases, times, strict=True)]
        table(["One kernel", "Time"], rows)

    def embedding(self, prefix: Path, kernel: Path) -> None:
        library, program = prefix / "lib/libgpufix_llvm.so", self.scratch / "in_place"
        llvm = subprocess.check_output([LLVM / "llvm-config", "--cflags", "--ldflags", "--libs", "--link-shared"])
        source = Path(__file__).with_name("in_place.c")
        paths = f"-Wl,-rpath,{library.parent},-rpath,{LLVM.parent}/lib"
        subprocess.run(["cc", source, f"-I{prefix}/include", library, *llvm.split(), paths, "-o", program], check=True)
        options = ["--target=m1.yaml", "--allow-illegal"]
        rounds = [line.split() for line in subprocess.check_output([program, kernel, *options]).splitlines()]
        read, run = (statistics.median(map(float, times)) for times in zip(*rounds, strict=True))

        passes = f"verify,gpufix<{';'.join(options)}>"
        with_plugin = [*self.opt(kernel, passes), f"-load-pass-plugin={library}"]
        plugged, opt = medians([[with_plugin], [self.opt(kernel)]], 101)
        rows = [
            ["`gpufix_run`", f"{run:.2f} ms ({run / read:.2f}×)", f"{read:.2f} ms to read and verify"],
            ["`opt` with the plugin", f"{plugged:.1f} ms ({plugged / opt:.2f}×)", f"{opt:.1f} ms without it"],
        ]
        table(["One kernel, `m1.yaml`", "Takes", "Beside"], rows)

    def growth(self) -> None:
        rows = []
        for name, step in inputs.STEPS.items():
            small, large = (self.assemble(str(size), inputs.function([step] * size)) for size in (5_000, 50_000))
            ours = [self.rewrite(["metal.pat"], [module]) for module in (small, large)]
            others = [self.rewrite([], [large]), self.opt(large)]
            before, after, bare, opt = medians([[command] for command in (*ours, *others)], 5)
            growth = [f"{after / before:.1f}×", f"{peak_mib(ours[1]) / peak_mib(ours[0]):.1f}×"]
            rows.append([name, *(f"{time:.0f} ms" for time in (before, after, bare, opt)), *growth])
        table(["Steps", "5,000", "50,000", "50,000, no rules", "50,000, `opt`", "Time grows", "Memory grows"], rows)

    def signatures(self) -> None:
        rules = self.save("widen.pat", inputs.WIDEN)
        chains = [self.assemble(f"chain{length}", inputs.chain(length)) for length in (2_000, 20_000)]
        short, long = medians([[self.rewrite([rules], [chain])] for chain in chains], 7)
        row = [f"{short:.0f} ms", f"{long:.0f} ms", f"{long / short:.1f}×"]
        table(["2,000 functions", "20,000", "Time grows"], [row])

    def linking(self) -> None:
        caller = self.assemble("caller", inputs.CALLS_OCML)
        plain = self.rewrite([], [caller])
        cases: dict[str, Command] = {
            "Nothing to link": plain,
            "`--link ocml.bc`": [*plain, "--link", OCML],
            "`ocml.bc` as the input, all of it read": self.rewrite([], [OCML]),
            "`llvm-link --only-needed`": [LLVM / "llvm-link", "--only-needed", caller, OCML, "-o", "/dev/null"],
        }
        times = medians([[command] for command in cases.values()], 51)
        table(["Run", "Time"], [[name, f"{time:.1f} ms"] for name, time in zip(cases, times, strict=True)])


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("binary", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("libraries", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--kernels", type=Path, help="a folder of .bc kernels to use instead of generated ones")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.binary, Path(scratch))
        if args.kernels is None:
            kernels = [bench.assemble(f"kernel{number}", inputs.kernel(number)) for number in range(120)]
        elif len(kernels := sorted(args.kernels.glob("*.bc"))) < 2:
            parser.error(f"{args.kernels} has fewer than two .bc files")
        version = subprocess.check_output([args.binary, "--version"], text=True).strip()
        print(f"{version} on {platform.machine()}, {os.cpu_count()} cores\n")
        bench.workloads(kernels)
        bench.libraries(typical(kernels))
        bench.embedding(args.libraries.resolve(), typical(kernels))
        bench.growth()
        bench.signatures()
        bench.linking()


if __name__ == "__main__":
    main()
