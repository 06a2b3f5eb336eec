#!/usr/bin/env bash
# CUDA to PTX that has what it needs of NVIDIA's libdevice. It prints the PTX.
set -euo pipefail
cd "$(dirname "$0")"

clang -x cuda --cuda-device-only --cuda-gpu-arch=sm_80 --cuda-feature=+ptx70 -nogpuinc -nogpulib \
  -O2 -fapprox-func -emit-llvm -c decay.cu -o - |
  gpufix-rewrite --target sm_80.yaml --link "${CUDA_HOME:-/usr/local/cuda}/nvvm/libdevice/libdevice.10.bc" - |
  llc -mcpu=sm_80
