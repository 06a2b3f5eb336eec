#!/usr/bin/env bash
# OpenCL C to SPIR-V. It writes the binary module to standard output.
set -euo pipefail
cd "$(dirname "$0")"

# Clang emits each kernel's body a second time, as a function for other kernels to call. `opt` drops that.
clang --target=spirv64 -O2 -emit-llvm -c lowest.cl -o - |
  opt -passes=internalize,globaldce -internalize-public-api-list=lowest |
  gpufix-rewrite --target opencl.yaml - |
  llc -filetype=obj
