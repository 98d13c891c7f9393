#!/usr/bin/env bash
# Builds parloop and the benchmarks, and runs them. The CUDA peer needs nvcc on PATH, and the OpenMP
# offload peer needs offload_toolchain.sh to have been run. GPU_ARCH names the card; sm_90 if unset.
#
#   run.sh [OPTION]...   build and run; the options are those of measure.py
#   run.sh --build-only  then copy build/benchmarks to the GPU machine, which needs only Python,
#                        and run `python3 benchmarks/measure.py` there
set -euo pipefail
# shellcheck source=cmake/bootstrap.sh
source "$(dirname "$0")/../../cmake/bootstrap.sh"

build_parloop all
install_packages "libomp-$llvm-dev"
python3 "$root/examples/benchmarks/build.py" "$build/benchmarks" \
  --parloop "$build" --clangxx "$(plain_clangxx)" --arch "${GPU_ARCH:-sm_90}" --llama \
  --jobs "$jobs"
[[ ${1:-} == --build-only ]] ||
  python3 "$build/benchmarks/measure.py" --chart "$build/benchmarks/chart.svg" "$@"
