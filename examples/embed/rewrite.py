"""Rewrites the module on standard input for an Apple M1, and prints it."""

import sys

import gpufix

rules = gpufix.Rules(target="m1.yaml")
try:
    result = rules.rewrite(sys.stdin.buffer.read(), text=True, name="<stdin>")
except gpufix.Error as error:
    sys.exit(str(error))
print(result.output, end="")
for warning in result.warnings:
    print(warning, file=sys.stderr)
