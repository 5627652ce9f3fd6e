# shellcheck shell=bash
# Sourced by the other scripts: strict mode, the repository's root as the working directory.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
PATH=$PWD/.deps/python/bin:$PATH

say() { printf '\n== %s\n' "$*"; }

fail() {
  echo "$*" >&2
  exit 1
}

# Turns the emulator on, and says so, unless the build in build/ finds a GPU.
choose_device() {
  if [[ ${CUTTLE_EMULATE:-0} == 0 ]] && build/bin/cuttle devices >/dev/null 2>&1; then return; fi
  [[ ${CUTTLE_EMULATE:-0} != 0 ]] || export CUTTLE_EMULATE=1
  say "No GPU is in use: kernels run on the emulator"
}
