#!/usr/bin/env bash
# Installs what is missing, builds parloop and runs its tests. Arguments go to lit:
#
#   test/run.sh                             everything
#   test/run.sh test/driver test/unit       some folders or files
#   test/run.sh --filter saxpy -a           by name, showing each command
#   test/run.sh -D oclgrind=all test/cases  every case under Oclgrind, however slow
#   test/run.sh -D slow=1 test/packaging    also the tests that build parloop once more
set -euo pipefail
# shellcheck source=cmake/bootstrap.sh
source "$(dirname "$0")/../cmake/bootstrap.sh"

install_test_packages
build_parloop all unit-tests

default_tests=("$root/test")
for argument; do
  if [[ $argument != -* && -e $argument && $(realpath "$argument")/ == "$root"/test/* ]]; then
    default_tests=()
  fi
done

results=$build/test/results.xml
rm -f "$results"
status=0
"$(dirname "$(plain_clangxx)")/lit" --succinct --verbose --param "build=$build" \
  --xunit-xml-output "$results" "$@" "${default_tests[@]}" || status=$?
[[ ! -e $results ]] || python3 "$root/test/support/summarise.py" "$results"
exit "$status"
