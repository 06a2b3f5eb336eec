#!/usr/bin/env bash
# C to an AMDGPU object that has what it needs of ROCm's device libraries. It prints the object.
set -euo pipefail
cd "$(dirname "$0")"
debian=/usr/lib/$(uname -m)-linux-gnu/amdgcn/bitcode

clang --target=amdgcn-amd-amdhsa -mcpu=gfx90a -mcode-object-version=5 -nogpulib -O2 -emit-llvm -c wave.c -o - |
  gpufix-rewrite --target gfx90a-rocm.yaml -I "${ROCM_PATH:-/opt/rocm}/amdgcn/bitcode" -I "$debian" - |
  llc -mcpu=gfx90a -filetype=obj
