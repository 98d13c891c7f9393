# shellcheck shell=bash
# Sourced by the scripts that have to work on a fresh machine.
#
#   PARLOOP_BUILD_DIR           the build folder; build/ by default
#   CMAKE_BUILD_PARALLEL_LEVEL  how many files to compile at once; one for each core by default

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
build=$(realpath -m "${PARLOOP_BUILD_DIR:-$root/build}")
llvm=$(sed -n 's/^set(PARLOOP_LLVM_MAJOR \([0-9]*\))$/\1/p' "$root/CMakeLists.txt")
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# What it takes to build parloop and to run a kernel on a machine with no GPU.
product_packages=(
  cmake ninja-build python3 "clang-$llvm" "libclang-$llvm-dev" "libclang-cpp$llvm-dev"
  "llvm-$llvm-dev" "libclc-$llvm" opencl-c-headers ocl-icd-libopencl1
  pocl-opencl-icd nlohmann-json3-dev libsleef-dev
)
test_packages=(
  "llvm-$llvm-tools" "libclang-rt-$llvm-dev" "libc++-$llvm-dev" "libc++abi-$llvm-dev" "lld-$llvm"
  libeigen3-dev libglm-dev libgmock-dev libgtest-dev oclgrind python3-psutil spirv-tools
  "clangd-$llvm" "libomp-$llvm-dev" ccache dpkg-dev file g++ gdb git libopenmpi-dev make openmpi-bin pkgconf
)

die() {
  echo "error: $*" >&2
  exit 1
}

# Installs those of the named Debian packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "note: there is no apt-get here; assuming that you have the equivalents of: $*" >&2
    return
  fi
  local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Dpkg::Use-Pty=0)
  for package; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
    apt=(sudo "${apt[@]}")
  fi
  echo "Installing ${missing[*]}"
  # One unreachable third-party source fails the update, though ours may be fine.
  "${apt[@]}" update || true
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" ||
    die "cannot install ${missing[*]}"
}

# configure_parloop FOLDER [CMAKE OPTION]...
configure_parloop() {
  local folder=$1 generator=()
  shift
  [[ -e $folder/CMakeCache.txt ]] || generator=(-G Ninja)
  cmake -S "$root" -B "$folder" "${generator[@]}" --log-level=WARNING "$@" >/dev/null
}

# Builds the named targets. It always configures, to find packages that were just installed.
build_parloop() {
  install_packages "${product_packages[@]}"
  configure_parloop "$build"
  cmake --build "$build" --parallel "$jobs" --target "$@"
}

# Prints the path of the plain Clang that the build found.
plain_clangxx() {
  sed -n 's/^PARLOOP_CLANGXX:FILEPATH=//p' "$build/CMakeCache.txt"
}

install_test_packages() {
  install_packages "${product_packages[@]}" "${test_packages[@]}"
}
