#!/usr/bin/env bash
# snapshot.sh CHECKOUT FOLDER: makes a git repository of the product as it stands, with no tests.
set -euo pipefail
mkdir -p "$2"
cp -r "$1"/{CMakeLists.txt,cmake,compiler,include,runtime} "$2"
git -C "$2" init --quiet --initial-branch snapshot
git -C "$2" add .
git -C "$2" -c user.name=test -c user.email=test@example.invalid commit --quiet --message snapshot
