#!/usr/bin/env bash
# Installs what is missing, builds parloop, and runs an example with and without it.
set -euo pipefail
# shellcheck source=cmake/bootstrap.sh
source "$(dirname "$0")/../cmake/bootstrap.sh"

step() { printf '\n== %s\n' "$*"; }

show() {
  echo "\$ ${*//"$root/"/}" >&2
  "$@"
}

step "Building parloop (a few minutes, the first time)"
build_parloop all
cd "$root"
source=examples/star_cluster.cpp
program=$build/examples/star_cluster
mkdir -p "$build/examples"

step "The loop, in $source"
sed -n '/^void find_potentials/,/^}/p' "$source"

step "The kernel that parloop makes of it"
show "$build/bin/parloop-c++" -O2 --explain --print-kernel "$source" -o "$program"

step "The devices on this machine"
devices=$(show "$build/bin/parloop" devices)
echo "$devices"
# Named, because `auto` rightly leaves a GPU alone in a program that ends before it could start.
gpu=$(awk '/^(cuda|opencl):[0-9].*\(GPU,/ { print $1; exit }' <<<"$devices")
device=${PARLOOP_DEVICE:-${gpu:-cpu}}

step "Running it; each launch names its device"
ours=$(show env PARLOOP_DEVICE="$device" PARLOOP_LOG=launches "$program")

step "The same file without parloop"
show "$(plain_clangxx)" -O2 -Wno-unknown-attributes "$source" -o "$program-plain"
plain=$(show "$program-plain")

step "Result"
printf '%-24s %s\n' "plain build:" "$plain" "parloop on $device:" "$ours"
awk '{ exit ($2 - $7) ^ 2 > (1e-4 * $2) ^ 2 }' <<<"$plain $ours" || die "the results differ"
