# shellcheck shell=bash
# Building a release, a virtual environment of its own, beside the one that runs.

SYSTEM_PYTHON=/usr/bin/python3
PIP_SETTINGS=/etc/pip.conf
SYSTEM_MODULES=/usr/lib/python3/dist-packages

python_version() {
    "$SYSTEM_PYTHON" -c 'import sys; print("%d.%d" % sys.version_info[:2])'
}

# The user's own packages. A wheel beside the list may be built again under the same name.
describe_drivers() {
    [[ -f $DRIVERS ]] || return 0
    cat "$DRIVERS"
    find -L "${DRIVERS%/*}" -maxdepth 1 -name '*.whl' -exec sha256sum {} + | LC_ALL=C sort
}

dependency_digest() {
    local python
    python=$(python_version)
    { echo "$python"; architecture; lgpio_requirement "$python"; cat "$LOCK_FILE"; describe_drivers; } |
        sha256sum
}

# The version and a digest of the content, since code changes between version numbers too.
release_name() {
    local version content
    if [[ -n $wheel ]]; then
        version=$(basename "$wheel" | cut -d- -f2)
        content=$(sha256sum <"$wheel") || return
    else
        version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$PROJECT/pyproject.toml")
        content=$(cd "$PROJECT" && find pyproject.toml pi_neuron -type f ! -name '*.pyc' -exec sha256sum {} + |
            LC_ALL=C sort) || return
    fi
    echo "$version-$({ echo "$content"; dependency_digest; } | sha256sum | cut -c1-12)"
}

has_package() {
    [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

apt_get() {
    DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 apt-get -qq -o DPkg::Lock::Timeout=300 "$@"
}

# Not `uname`: the 32-bit system often runs a 64-bit kernel.
architecture() {
    dpkg --print-architecture
}

# Whether this system needs piwheels, and pip has not been told of it.
lacks_piwheels() {
    [[ -z $wheels && $(architecture) == armhf ]] &&
        ! grep -qs piwheels "$PIP_SETTINGS" && [[ ${PIP_EXTRA_INDEX_URL:-} != *piwheels* ]]
}

install_os_packages() {
    local package missing=() needed=(python3-venv)
    # The numpy from piwheels brings no BLAS.
    [[ $(architecture) != armhf ]] || needed+=(libopenblas0-pthread libgfortran5)
    # Raspberry Pi OS ships the setting for piwheels with its pip, which a Lite image may not have.
    if lacks_piwheels; then needed+=(python3-pip); fi
    for package in "${needed[@]}"; do
        has_package "$package" || missing+=("$package")
    done
    if [[ -n $wheels ]]; then
        ((${#missing[@]} == 0)) || die "a folder of wheels cannot supply ${missing[*]}; install that with apt first"
    elif ((${#missing[@]})) || ! has_package python3-lgpio; then
        apt_get update || echo "Going on with the package lists as they are."
        if [[ -n $(apt-cache madison python3-lgpio) ]]; then missing+=(python3-lgpio); fi
        apt_get install --yes --no-install-recommends "${missing[@]}" || die "apt could not install ${missing[*]}"
    fi
}

# Given a release, then arguments for `pip install`.
pip_install() {
    local source=()
    [[ -z $wheels ]] || source=(--no-index --find-links "$wheels")
    "$1/bin/python" -m pip install --quiet --no-cache-dir --no-compile --no-deps --only-binary :all: \
        "${source[@]}" "${@:2}"
}

install_locked_packages() {
    requirements_for "$(architecture)" >"$scratch/requirements.txt"
    pip_install "$1" --requirement "$scratch/requirements.txt" && return
    if lacks_piwheels; then
        die "could not install the package that pip names above: a 32-bit system needs piwheels," \
            "and $PIP_SETTINGS does not list it; add its address there as extra-index-url"
    fi
    die "could not install the package that pip names above, from $LOCK_FILE, for $(architecture)"
}

install_drivers() {
    [[ -f $DRIVERS ]] || return 0
    requirements_for "$(architecture)" >"$scratch/constraints.txt"
    # pip takes a relative path from the working directory.
    (cd "${DRIVERS%/*}" && pip_install "$1" --constraint "$scratch/constraints.txt" --requirement "$DRIVERS") ||
        die "could not install the packages in $DRIVERS; each must be a wheel, and agree with $LOCK_FILE"
}

install_dependencies() {
    local release=$1 python
    python=$(python_version)
    install_os_packages
    "$SYSTEM_PYTHON" -m venv "$release"
    install_locked_packages "$release"
    if has_package python3-lgpio; then
        # Linked alone, so that no other system package can stand in for a pinned one.
        ln -s "$SYSTEM_MODULES"/lgpio.py "$SYSTEM_MODULES"/_lgpio*.so "$release/lib/python$python/site-packages"
    else
        pip_install "$release" "$(lgpio_requirement "$python")" ||
            die "found no lgpio; install the package python3-lgpio"
    fi
    install_drivers "$release"
}

build_release() {
    local release=$1 digest
    echo "Building ${release##*/}"
    digest=$(dependency_digest)
    rm -rf "$release"
    if [[ -f $CURRENT/dependencies && $(<"$CURRENT/dependencies") == "$digest" ]]; then
        # Sharing the files is safe: pip and Python replace a file, and never write into one.
        "$SYSTEM_PYTHON" -m venv --without-pip "$release"
        cp --archive --link "$CURRENT/lib" "$release"
    else
        install_dependencies "$release"
    fi
    echo "$digest" >"$release/dependencies"
    pip_install "$release" --force-reinstall "${wheel:-$PROJECT}" || die "could not install ${wheel:-$PROJECT}"
    "$release/bin/python" -m pip check >"$scratch/conflicts" ||
        die "the packages in $LOCK_FILE and any in $DRIVERS do not fit together: $(<"$scratch/conflicts")"
    # The service cannot write here, so it would compile every module again at each start.
    "$release/bin/python" -m compileall -q -j 0 -x '/(tests|setuptools)/' "$release/lib"
}

# Touches no pin. Runs as the service's user, to whom a file may be closed that root can read.
check_release() {
    local release=$1
    chmod 711 "$scratch"
    install -d -o "$NAME" "$scratch/lgpio"
    as_service_user env LG_WD="$scratch/lgpio" "$release/bin/python" -c 'import lgpio, numpy, pi_neuron.web.server' ||
        die "the new version cannot load its libraries, so it was not installed"
    [[ ! -e $CONFIG ]] || as_service_user "$release/bin/pi-neuron" check "$CONFIG" ||
        die "the new version refuses $CONFIG, so it was not installed"
}
