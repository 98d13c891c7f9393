#!/usr/bin/env bash
# Builds parloop and the benchmarks, and runs them. The CUDA peers need nvcc on PATH.
#
#   run.sh [OPTION]...   build and run; the options are those of measure.py
#   run.sh --build-only  then copy build/benchmarks to the GPU machine, which needs only Python,
#                        and run `python3 benchmarks/measure.py` there
set -euo pipefail
# shellcheck source=cmake/bootstrap.sh
source "$(dirname "$0")/../../cmake/bootstrap.sh"

build_parloop all
python3 "$root/examples/benchmarks/build.py" "$build/benchmarks" \
  --parloop "$build" --clangxx "$(plain_clangxx)" --jobs "$jobs"
[[ ${1:-} == --build-only ]] || python3 "$build/benchmarks/measure.py" "$@"
