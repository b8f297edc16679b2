# shellcheck shell=bash
# What the scripts in deploy/ share. Each sets PROJECT and USAGE.

LOCK_FILE=$PROJECT/deploy/requirements.txt
export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_INPUT=1

die() {
    echo "error: $*" >&2
    exit 1
}

misuse() {
    printf 'error: %s\n%s\n' "$*" "$USAGE" >&2
    exit 2
}

# Prints the packages to install, given a processor as dpkg or uname names it.
# PyPI has no numpy or PyYAML for 32-bit ARM, and piwheels misses some releases, so an earlier one will do there.
requirements_for() {
    case $1 in
        armhf | armv6l | armv7l) sed 's/^numpy==/numpy>=1.24,<=/; s/^pyyaml==/pyyaml>=6,<=/' "$LOCK_FILE" ;;
        *) cat "$LOCK_FILE" ;;
    esac
}

# The wheel that stands in for python3-lgpio, given a Python version. lgpio's own stop at 3.12.
lgpio_requirement() {
    case $1 in
        3.11 | 3.12) echo lgpio==0.2.2.0 ;;
        *) echo adafruit-lgpio==0.2.2.0 ;;
    esac
}
