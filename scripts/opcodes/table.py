#!/usr/bin/env python3
"""Print the opcode table of an architecture, from LLVM's own description of its instructions."""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
import textwrap
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

LLVM_CONFIG = Path(os.environ.get("LLVM_BIN", "/usr/lib/llvm-22/bin")) / "llvm-config"
# A pattern has at most this many letters after its `*`.
MAX_SUFFIX = 12
WIDTH = 110


@dataclass(frozen=True)
class Opcode:
    name: str
    results: int
    properties: tuple[str, ...]

    def has(self, *properties: str) -> bool:
        return any(wanted in self.properties for wanted in properties)


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def opcodes_of(architecture: str) -> list[Opcode]:
    with tempfile.TemporaryDirectory() as folder:
        dump = Path(folder) / "dump"
        flags = output(LLVM_CONFIG, "--cxxflags", "--ldflags", "--libs", "--system-libs").split()
        output("c++", Path(__file__).with_name("dump.cpp"), "-o", dump, *flags)
        rows = [line.split(",") for line in sorted(output(dump, architecture).splitlines())]
    return [Opcode(name, int(results), tuple(properties)) for name, results, *properties in rows]


class Patterns:
    """Finds a few patterns that match some opcodes and no others."""

    def __init__(self, opcodes: list[Opcode]) -> None:
        self.opcodes = opcodes
        self.starting: dict[str, list[int]] = defaultdict(list)
        for index, opcode in enumerate(opcodes):
            for length in range(1, len(opcode.name) + 1):
                self.starting[opcode.name[:length]].append(index)

    def cover(self, holds: Callable[[Opcode], bool]) -> list[str]:
        wanted = [holds(opcode) and not opcode.has("generic") for opcode in self.opcodes]
        left = {index for index, is_wanted in enumerate(wanted) if is_wanted}
        patterns = []
        while left:
            covered = self.widest(self.opcodes[min(left)].name, wanted, left) or [min(left)]
            left.difference_update(covered)
            patterns.append(narrowest([self.opcodes[index].name for index in covered]))
        return patterns

    def widest(self, name: str, wanted: list[bool], left: set[int]) -> list[int]:
        best: list[int] = []
        for start in range(len(name), max(name.find("_", 0, 3), 0), -1):
            for end in range(len(name), max(start, len(name) - MAX_SUFFIX) - 1, -1):
                matched = []
                for index in self.starting[name[:start]]:
                    if self.opcodes[index].name.endswith(name[end:], start):
                        if not wanted[index]:
                            break
                        matched.append(index)
                else:
                    best = max(best, [index for index in matched if index in left], key=len)
                    break
        return best


def narrowest(names: list[str]) -> str:
    """The pattern that says all that the names have in common, and so is least likely to match a later LLVM's."""
    if len(names) == 1:
        return names[0]
    prefix = os.path.commonprefix(names)
    return prefix + "*" + os.path.commonprefix([name[len(prefix) :][::-1] for name in names])[::-1]


def print_list(key: str, patterns: list[str], margin: str = "") -> None:
    if patterns:
        text = f"{key}: [{', '.join(patterns)}]"
        print(textwrap.fill(text, WIDTH, initial_indent=margin, subsequent_indent=margin + "  "))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("architecture", help="the first part of a triple, such as riscv64")
    parser.add_argument("branch", help="the opcode of its unconditional branch, such as PseudoBR")
    parser.add_argument("--ignore", metavar="REGEX", default="^$", help="encodings, which Machine IR never has")
    arguments = parser.parse_args()
    opcodes = opcodes_of(arguments.architecture)
    opcodes = [it for it in opcodes if it.has("pseudo") or not re.search(arguments.ignore, it.name)]
    if not any(it.name == arguments.branch and it.has("barrier") for it in opcodes):
        parser.error(f"{arguments.branch} is no unconditional branch of {arguments.architecture}")
    cover = Patterns(opcodes).cover

    print(f"# From LLVM {output(LLVM_CONFIG, '--version').strip()}, by", end=" ")
    print(f"`scripts/opcodes/table.py {shlex.join(sys.argv[1:])}`.")
    print(f"branch: {arguments.branch}")
    print_list("terminators", cover(lambda it: it.has("terminator") and not it.has("barrier")))
    print_list("barriers", cover(lambda it: it.has("terminator") and it.has("barrier") and not it.has("indirect")))
    print_list("indirect_branches", cover(lambda it: it.has("indirect")))
    print_list("pure", cover(lambda it: it.results > 0 and not it.has("terminator", "memory", "effects", "raises")))
    print_list("floating_point", cover(lambda it: it.has("raises") and not it.has("terminator", "memory", "effects")))
    print_list("memory", cover(lambda it: it.has("memory") and not it.has("terminator", "effects")))
    print("results:")
    for count in sorted({it.results for it in opcodes if it.results > 1}):
        print_list(str(count), cover(lambda it: it.results == count), "  ")  # noqa: B023
    print("implicit:")
    operands = {word for it in opcodes for word in it.properties if word.startswith("implicit")}
    for operand in sorted(operands, key=lambda word: (not word.startswith("implicit-def"), word)):
        print_list(operand, cover(lambda it: it.has(operand)), "  ")  # noqa: B023


if __name__ == "__main__":
    main()
