#!/usr/bin/env bash
# Unpacks Clang 19's OpenMP offload into build/offload, from Debian's and conda-forge's packages.
# It cannot be installed, since its libomp-dev conflicts with that of any other Clang.
set -euo pipefail
# shellcheck source=cmake/bootstrap.sh
source "$(dirname "$0")/../../cmake/bootstrap.sh"
command -v micromamba >/dev/null || die "micromamba is needed, to fetch CUDA 12's ptxas"

folder=$build/offload
rm -rf "$folder"
mkdir -p "$folder"/{compiler,runtime}

# The programs need these to run, so they travel with them, still packed.
(cd "$folder/runtime" && apt-get -qq download libomp-19-dev libomp5-19 libllvm19 libz3-4 libxml2 \
  libicu72 libedit2 libbsd0 libmd0 libffi8)
(cd "$folder/compiler" && apt-get -qq download clang-19 clang-tools-19 libclang-cpp19 \
  libclang-common-19-dev llvm-19-linker-tools)
for package in "$folder"/{compiler,runtime}/*.deb; do
  dpkg -x "$package" "$folder"
done
rm -r "$folder/compiler"
ln -sf ../../x86_64-linux-gnu/libLLVM.so.19.1 "$folder/usr/lib/llvm-19/lib/"

# Clang 19's runtime does not recognise what CUDA 13's tools make, and runs on the host instead.
micromamba create -y -q -p "$folder/cuda" -c conda-forge cuda-nvcc-tools=12.6
mkdir -p "$folder/cuda/include"
echo "#define CUDA_VERSION 12060" >"$folder/cuda/include/cuda.h"
