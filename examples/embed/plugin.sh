#!/usr/bin/env bash
# Applies the rules for an Apple M1 to a C file, inside Clang and then inside opt: plugin.sh LIBRARY FILE
set -euo pipefail
plugin=$1 source=$2

GPUFIX_OPTIONS='--target m1.yaml' clang -fpass-plugin="$plugin" -O2 -g -S -emit-llvm "$source" -o -

clang -O2 -c -emit-llvm "$source" -o - |
    opt -load-pass-plugin="$plugin" -passes='instcombine,gpufix<--target=m1.yaml;--set=macos=15>,gvn' -S
