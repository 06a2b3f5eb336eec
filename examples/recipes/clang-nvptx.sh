#!/usr/bin/env bash
# CUDA to PTX. It prints the PTX, which calls libdevice.
set -euo pipefail
cd "$(dirname "$0")"

clang -x cuda --cuda-device-only --cuda-gpu-arch=sm_80 --cuda-feature=+ptx70 -nogpuinc -nogpulib \
  -O2 -fapprox-func -emit-llvm -c decay.cu -o - |
  gpufix-rewrite --target sm_80.yaml - |
  llc -mcpu=sm_80
