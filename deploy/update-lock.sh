#!/bin/bash
# Rewrites deploy/requirements.txt from pyproject.toml. Pins that still fit stay, unless given --upgrade.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT
python3 -m pip install --quiet --root-user-action ignore --target "$tools" uv

# Resolved for the oldest system, and free of markers, which `pip download` would judge by the wrong machine.
"$tools/bin/uv" pip compile pyproject.toml --extra mqtt --extra notify --quiet --only-binary :all: \
    --python-version 3.11 --python-platform aarch64-manylinux_2_36 \
    --no-annotate --custom-compile-command deploy/update-lock.sh --output-file deploy/requirements.txt "$@"
