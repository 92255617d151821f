#!/usr/bin/env bash
# Installs the grader while the image is built. The system's own Python packages are left alone.
set -euo pipefail
umask 022 # submissions run as a spare user, who must be able to read Python and torch
root=${TENSORGRADE_ROOT:-/autograder}
python=$root/venv/bin/python

install() { "$python" -m pip install --no-cache-dir "$@"; }

if [[ ! -x $python ]]; then
  if ! python3 -c 'import ctypes.util, ensurepip; assert ctypes.util.find_library("seccomp")' 2>/dev/null; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends python3-venv libseccomp2
  fi
  python3 -c 'import sys; sys.exit(0 if sys.version_info >= (3, 10) else "tensorgrade needs Python 3.10 or later.")'
  python3 -m venv "$root/venv"
  install --upgrade pip
fi
install '@torch@' --index-url @cpu_index@
install --no-deps --ignore-installed "$root"/source/tensorgrade-*.whl # even over another of the same version
install "$root"/source/tensorgrade-*.whl @packages@
"$python" -I -m tensorgrade --version
