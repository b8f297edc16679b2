#!/bin/bash
# Fills a folder for `install.sh --wheels`, on any machine with a network and pip.
set -euo pipefail
PROJECT=$(dirname "$(dirname "$(realpath "$0")")")
# shellcheck source=deploy/lib/common.sh
. "$PROJECT/deploy/lib/common.sh"

USAGE="usage: deploy/download-wheels.sh bookworm|trixie aarch64|armv7l|armv6l|x86_64 DIR

The first two describe the machine to install on. For 32-bit, set PIP_EXTRA_INDEX_URL to
the address of piwheels' index."

case ${1:-} in -h | --help) echo "$USAGE"; exit ;; esac
(($# == 3)) || misuse "expected three arguments, found $#"
case $1 in
    bookworm) python=3.11 glibc=36 ;;
    trixie) python=3.13 glibc=41 ;;
    *) misuse "unknown system $1" ;;
esac
machine=$2 folder=$3
case $machine in aarch64 | armv7l | armv6l | x86_64) ;; *) misuse "unknown processor $machine" ;; esac

platforms=(--platform "linux_$machine" --platform "manylinux2014_$machine")
for ((minor = 17; minor <= glibc; minor++)); do platforms+=(--platform "manylinux_2_${minor}_$machine"); done

download() {
    python3 -m pip download --quiet --no-deps --only-binary :all: --python-version "$python" "${platforms[@]}" \
        --dest "$folder" "$@"
}

requirements=$(mktemp)
trap 'rm -f "$requirements"' EXIT
requirements_for "$machine" >"$requirements"
download --requirement "$requirements" || die "could not fetch all of $LOCK_FILE for $machine; for 32-bit, see --help"
download "$(lgpio_requirement "$python")" || echo "There is no lgpio wheel for it: the Pi needs python3-lgpio." >&2
rm -f -- "$folder"/pi_neuron-*.whl
python3 -m pip wheel --quiet --no-deps --wheel-dir "$folder" "$PROJECT"
echo "Copy this project and $folder to the Pi, and run there: sudo deploy/install.sh --wheels DIR"
