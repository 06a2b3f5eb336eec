#!/usr/bin/env bash
# C that Clang compiled for another GPU, to AMDGPU. It prints the assembly.
set -euo pipefail
cd "$(dirname "$0")"

clang --target=nvptx64 -O2 -emit-llvm -S lookup.c -o - |
  gpufix-rewrite --target amdgpu.yaml - |
  llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a
