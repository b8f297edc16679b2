"""What can be tested without installing. tests/system/install.py does the rest."""

import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from pi_neuron.daemon.state_folder import SYSTEM_CONFIG, SYSTEM_FOLDER
from pi_neuron.service import store
from tests.daemons import program

PROJECT = Path(__file__).parents[2]


def run(*command):
    return subprocess.run(command, cwd=PROJECT, capture_output=True, text=True)


def evaluate(expression, project=PROJECT, wheel=""):
    """Runs shell code with the installer's functions, which do nothing until called."""
    script = f'PROJECT=$1 wheel=$2; for part in "$PROJECT"/deploy/lib/*.sh; do . "$part"; done; {expression}'
    done = run("bash", "-euo", "pipefail", "-c", script, "bash", project, wheel)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.fixture
def checkout(tmp_path):
    program("dpkg")
    copy = tmp_path / "a checkout"
    shutil.copytree(PROJECT / "deploy", copy / "deploy")
    (copy / "pi_neuron").mkdir()
    (copy / "pi_neuron/__init__.py").touch()
    (copy / "pyproject.toml").write_text('[project]\nversion = "1.2.3"\n')
    return copy


def release_name(project, wheel=""):
    return evaluate("python_version() { echo 3.11; }; release_name", project, wheel)


def test_shellcheck_finds_nothing():
    done = run(program("shellcheck"), "--external-sources", "--check-sourced", *PROJECT.glob("deploy/*.sh"))
    assert done.returncode == 0, done.stdout


def test_installer_unit_and_daemon_agree_on_names():
    name, executable, config, state = evaluate('echo "$NAME $PROGRAM $CONFIG $STATE"').split()
    unit = (PROJECT / "systemd/pi-neuron.service").read_text().splitlines()
    assert {f"User={name}", f"ExecStart={executable} run {config}", f"StateDirectory={Path(state).name}"} <= set(unit)
    assert (Path(config), Path(state)) == (SYSTEM_CONFIG, SYSTEM_FOLDER)
    assert f"'{store.FILE_NAME}*'" in evaluate("declare -f copy_store")


def test_a_release_keeps_its_name_when_moved_or_compiled(checkout):
    name = release_name(checkout)
    assert re.fullmatch(r"1\.2\.3-[0-9a-f]{12}", name)
    (checkout / "pi_neuron/cached.pyc").touch()
    assert release_name(checkout.rename(checkout.with_name("moved"))) == name


@pytest.mark.parametrize("changed", ["pi_neuron/__init__.py", "pyproject.toml", "deploy/requirements.txt"])
def test_new_content_is_a_new_release_under_the_same_version(checkout, changed):
    name = release_name(checkout)
    with (checkout / changed).open("a") as file:
        file.write("# changed\n")
    assert release_name(checkout) != name


def test_a_wheel_names_its_own_release(checkout):
    wheel = checkout / "pi_neuron-4.5-py3-none-any.whl"
    wheel.write_text("first")
    name = release_name(checkout, wheel)
    wheel.write_text("second")
    assert name.startswith("4.5-") and release_name(checkout, wheel) != name


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [([], "three arguments"), (["buster", "aarch64", "x"], "buster"), (["trixie", "arm64", "x"], "arm64")],
)
def test_download_wheels_explains_wrong_arguments(arguments, cause):
    done = run("deploy/download-wheels.sh", *arguments)
    assert done.returncode == 2 and cause in done.stderr and "usage:" in done.stderr


def write_driver_wheel(folder, code):
    with zipfile.ZipFile(folder / "my_parts-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("my_parts.py", code)
        wheel.writestr("my_parts-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: my-parts\nVersion: 1.0\n")
        wheel.writestr("my_parts-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("my_parts-1.0.dist-info/RECORD", "")


def test_listed_drivers_make_a_new_release_and_are_installed_in_it(checkout, tmp_path):
    setup = f"python_version() {{ echo 3.11; }}; DRIVERS='{tmp_path}/requirements.txt' wheels='{tmp_path}'"
    setup += f" scratch='{tmp_path}'"
    names = {evaluate(f"{setup}; release_name", checkout)}
    (tmp_path / "requirements.txt").write_text("./my_parts-1.0-py3-none-any.whl\n")
    for code in ("print('first')", "print('second')"):
        write_driver_wheel(tmp_path, code)
        names.add(evaluate(f"{setup}; release_name", checkout))
    assert len(names) == 3
    assert run(sys.executable, "-m", "venv", tmp_path / "release").returncode == 0
    evaluate(f"{setup}; install_drivers '{tmp_path}/release'", checkout)
    assert run(tmp_path / "release/bin/python", "-m", "my_parts").stdout == "second\n"


def test_only_a_32_bit_system_takes_a_range_of_what_piwheels_must_build():
    lock = (PROJECT / "deploy/requirements.txt").read_text().strip()
    oldest = re.search(r'"numpy(>=[\d.]+)"', (PROJECT / "pyproject.toml").read_text())[1]
    relaxed = lock.replace("numpy==", f"numpy{oldest},<=").replace("pyyaml==", "pyyaml>=6,<=")
    assert evaluate("requirements_for arm64") == lock
    for machine in ("armhf", "armv6l", "armv7l"):
        assert evaluate(f"requirements_for {machine}") == relaxed != lock


def on_a_bare_system(folder, machine):
    """Shell code for a system with no package installed, on which apt only prints its arguments."""
    return (
        f"wheels='' scratch='{folder}' PIP_SETTINGS='{folder}/pip.conf'; unset PIP_EXTRA_INDEX_URL; "
        f'architecture() {{ echo {machine}; }}; has_package() {{ false; }}; apt_get() {{ echo "$@"; }}; '
        "apt-cache() { :; }"
    )


@pytest.mark.parametrize(
    ("machine", "settings", "needed"), [("armhf", "", True), ("armhf", "piwheels", False), ("arm64", "", False)]
)
def test_a_32_bit_system_without_piwheels_gets_the_package_that_sets_it(tmp_path, machine, settings, needed):
    (tmp_path / "pip.conf").write_text(settings)
    assert ("python3-pip" in evaluate(f"{on_a_bare_system(tmp_path, machine)}; install_os_packages")) == needed


@pytest.mark.parametrize(("machine", "cause"), [("armhf", "needs piwheels"), ("arm64", "for arm64")])
def test_a_failed_installation_names_its_cause(tmp_path, machine, cause):
    failing = "pip_install() { false; }; (install_locked_packages release) 2>&1 || true"
    assert cause in evaluate(f"{on_a_bare_system(tmp_path, machine)}; {failing}")
