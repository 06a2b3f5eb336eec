#!/usr/bin/env bash
# Julia to PTX. It prints the PTX.
set -euo pipefail
cd "$(dirname "$0")"

# `llvm-extract` drops a wrapper for the calling convention of Julia, and `opt` the type that is no longer used.
julia halve.jl |
  llvm-extract --rfunc='^julia_' |
  gpufix-rewrite --patterns julia.pat --patterns ptx.pat - |
  opt -passes=globaldce |
  llc -mtriple=nvptx64-nvidia-cuda -mcpu=sm_75
