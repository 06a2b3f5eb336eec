#!/usr/bin/env bash
# Rust to PTX. It prints the PTX. Arguments go to rustc, such as `--target nvptx64-nvidia-cuda`.
set -euo pipefail
cd "$(dirname "$0")"

rustc --crate-type=lib --edition=2024 -O --emit=llvm-bc "$@" publish.rs -o - |
  gpufix-rewrite --target sm_60.yaml - |
  llc -mtriple=nvptx64-nvidia-cuda -mcpu=sm_60
