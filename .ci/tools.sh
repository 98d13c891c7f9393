# shellcheck shell=bash
# Sourced by the scripts in this folder.

# shellcheck source=cmake/bootstrap.sh
source "$(dirname "${BASH_SOURCE[0]}")/../cmake/bootstrap.sh"
venv=$build/venv

# Installs Python packages into the build folder, leaving the system's alone.
pip_install() {
  if [[ ! -x $venv/bin/pip ]]; then
    install_packages python3-venv
    python3 -m venv "$venv"
  fi
  "$venv/bin/pip" install --quiet --disable-pip-version-check "$@"
}
