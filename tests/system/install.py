"""Takes the service through its life on the kernel's simulated GPIO chip: install, faults, upgrades, removal.

Needs root, systemd, curl, sudo, python3-venv and a kernel with gpio-sim and ftrace. It adds two groups.
It judges the order of events, never their times.
"""

import contextlib
import os
import pwd
import signal
import subprocess
import tempfile
from pathlib import Path

import service
from harness import PATIENCE, check, check_settles, main, run
from header import simulated_header
from releases import FAILS_AFTER_MIGRATING, SOUND, Release, list_driver_package
from xor import AND, LED, press

CONFIG_FILE = service.CONFIG / "config.toml"
CURRENT = service.HOME / "current"


def scenario(wheels):
    with simulated_header() as header, service.clean_machine(), tempfile.TemporaryDirectory() as scratch:
        first_install(header, wheels)
        hardening()
        service.curl("PUT", "/api/model", {"format": 1} | AND)
        check_settles("the uploaded AND lights the LED", lambda: lights(header))
        second_install(wheels)

        loop_fault(header, signal.SIGKILL)
        loop_fault(header, signal.SIGSTOP)
        second_daemon(Path(scratch, "second"))
        everything_killed(header)

        kept = belongings()
        sound = Release(Path(scratch, "sound"), wheels, SOUND)
        upgrade_that_cannot_install(Release(Path(scratch, "damaged"), wheels, {}))
        upgrade_that_refuses_the_config(sound)
        upgrade_that_cannot_start(header, Release(Path(scratch, "faulty"), wheels, FAILS_AFTER_MIGRATING))
        check("config, token and weights outlast failed upgrades", belongings() == kept)
        upgrade(header, sound)
        check("config, token and weights outlast an upgrade", belongings() == kept)
        sound.change_unit()
        interrupted_upgrade(header, sound)
        killed_upgrade(header, sound)
        check("config, token and weights outlast interruptions", belongings() == kept)
        uninstall(header)


def first_install(header, wheels):
    header.clear_trace()
    check("the first run says", service.install(wheels).split()[0], "installed:")
    check("it starts nothing", [service.show("ActiveState"), service.show("UnitFileState")], ["inactive", "disabled"])
    check("it writes no config and touches no pin", not CONFIG_FILE.exists() and not header.events(LED))
    for package in ("pi_neuron", "numpy", "fastapi"):
        check(f"{package} is byte-compiled", any(CURRENT.glob(f"lib/*/site-packages/{package}/__pycache__/*.pyc")))
    run("sudo", "pi-neuron", "init", "xor", service.CONFIG)
    run("systemctl", "enable", "--now", service.NAME)
    check("`sudo pi-neuron status` finds the service", run("sudo", "pi-neuron", "status").startswith("xor: version 1"))


def hardening():
    exposure = service.exposure()
    check(f"the unit's exposure, {exposure}, is at most 2.5", exposure <= 2.5)
    pids = service_pids()
    users = {pwd.getpwuid(Path(f"/proc/{pid}").stat().st_uid).pw_name for pid in pids}
    check(f"its {len(pids)} processes run as", users, {service.NAME})
    real_time = {pid for pid in pids for thread in Path(f"/proc/{pid}/task").iterdir() if is_fifo(int(thread.name))}
    check("only the loop has SCHED_FIFO", real_time, {service.processes()["loop"]})


def second_install(wheels):
    before = service.processes(), file_times()
    check("a second run says", service.install(wheels).split()[0], "unchanged:")
    check("it restarts nothing and changes no file", (service.processes(), file_times()) == before)


def loop_fault(header, number):
    before = service.processes()
    with safe_then_in_control(header, f"{number.name} to the loop"):
        os.kill(before["loop"], number)
    after = service.processes()
    check("the same supervisor has a new loop", after["main"] == before["main"] and after["loop"] != before["loop"])
    check("the old loop is gone", not Path(f"/proc/{before['loop']}").exists())
    check("the new one has SCHED_FIFO", is_fifo(after["loop"]))


def second_daemon(state):
    before = service.processes()
    message = refusal(service.PROGRAM, "run", CONFIG_FILE, "--state-dir", state, "--port", "0")
    check("a second daemon is refused, naming the first", f"in use by the daemon with pid {before['main']}" in message)
    check("the first is undisturbed", service.processes(), before)


def everything_killed(header):
    pids = service_pids()
    with broken_config():
        for pid in pids:  # so that none can clear up after another
            os.kill(pid, signal.SIGSTOP)
        check("with every process stopped, the LED stays at", header.level(LED), 1)
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
        check_settles("all killed and the config broken, it goes to", lambda: header.level(LED), 0)
        check_settles("ExecStopPost did that", lambda: "the last run of" in service.journal())
        service.stop()
    service.start()
    check_settles("with the config mended, AND lights it again", lambda: lights(header))


def upgrade_that_cannot_install(release):
    release.wheel.write_bytes(release.wheel.read_bytes()[:1000])
    with old_version_undisturbed():
        check("a damaged wheel fails the upgrade", "could not install" in refusal(*release.command))


def upgrade_that_refuses_the_config(release):
    with old_version_undisturbed(), broken_config():
        check("a refused config fails the upgrade", f"refuses {CONFIG_FILE}" in refusal(*release.command))
    with old_version_undisturbed(), broken_config('[outputs.heater]\ntype = "digital"\npin = 14\n'):
        message = refusal(*release.command)
        check("so does an output on GPIO14, with a free pin named", "such as GPIO17" in message)


def upgrade_that_cannot_start(header, release):
    release.change_unit()
    with old_version_back(header, "an upgrade that migrates the store and cannot start"):
        message = refusal(*release.command)
    check("the installer says why", "failed to start" in message and "a fault in the later release" in message)
    check("the migrated store is set aside", (service.STATE / "failed-upgrade/store.sqlite3").exists())


def upgrade(header, release):
    list_driver_package("my_parts")
    with safe_then_in_control(header, "an upgrade"):
        check("the upgrade says", run(*release.command).splitlines()[-1].split()[0], "upgraded:")
    has_new_code = run(CURRENT / "bin/python", "-Ic", "import pi_neuron; print(pi_neuron.IS_LATER)") == "True"
    command_line = Path(f"/proc/{service.show('MainPID')}/cmdline").read_text()
    check("the new version runs", has_new_code and command_line.startswith(str(CURRENT.resolve())))
    check("it has the user's driver package", run(CURRENT / "bin/python", "-Im", "my_parts"), "my_parts")
    check("the old one is removed", installed()[2] == [CURRENT.resolve()])


def interrupted_upgrade(header, release):
    with old_version_back(header, "SIGHUP to an upgrade"):
        status, message = interrupt(release, signal.SIGHUP)
    check("the installer ends with status", status, 1)
    check("it says that it went back", message.endswith(f"Went back to {CURRENT.resolve().name}.\n"))


def killed_upgrade(header, release):
    with safe_then_in_control(header, "SIGKILL to an upgrade, and another run"):
        interrupt(release, signal.SIGKILL)
        check("the next run clears up", "cut short" in run(*release.command))
    check("and completes it", service.UNIT.read_text() == release.unit.read_text())


def uninstall(header):
    token = (service.STATE / "token").read_text()
    check("uninstalling says", run(service.INSTALLER, "--uninstall").splitlines()[-1].split()[0], "uninstalled:")
    check("it leaves the LED at", header.level(LED), 0)
    check("systemd's unit is", [service.show("LoadState"), service.show("ActiveState")], ["not-found", "inactive"])
    check("only config and state are left", left_behind() == [service.CONFIG, service.STATE])
    files = CONFIG_FILE, service.STATE / "store.sqlite3"
    check("with what they held", all(map(Path.exists, files)) and (service.STATE / "token").read_text() == token)
    run(service.INSTALLER, "--uninstall", "--purge")
    check("a purge leaves no file and no user", not left_behind() and service.NAME not in run("getent", "passwd"))
    check("a second one says", run(service.INSTALLER, "--uninstall", "--purge").split()[0], "unchanged:")


@contextlib.contextmanager
def safe_then_in_control(header, event):
    header.clear_trace()
    yield
    check_settles(f"{event}: the LED goes off", lambda: "set 0" in header.events(LED), hold=0)
    check_settles("then AND lights it again", lambda: lights(header))


def lights(header):
    """Presses both buttons anew, since a loop that starts undoes a press."""
    press(header, a=1, b=1)
    return header.level(LED) == 1


@contextlib.contextmanager
def old_version_undisturbed():
    before = service.processes(), installed()
    yield
    check("the old version runs on, in the same processes", (service.processes(), installed()) == before)


@contextlib.contextmanager
def old_version_back(header, event):
    before = installed()
    with safe_then_in_control(header, event):
        yield
    check("the old version runs, under the old unit", installed() == before and service.show("SubState") == "running")
    check("systemd has read that unit", service.show("NeedDaemonReload"), "no")


@contextlib.contextmanager
def broken_config(text="[outputs\n"):
    original = CONFIG_FILE.read_text()
    CONFIG_FILE.write_text(text)
    yield
    CONFIG_FILE.write_text(original)


def interrupt(release, number):
    """Signals the installer and its children once the new unit is in place. Returns its status and its errors."""
    outputs = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(release.command, start_new_session=True, **outputs) as installer:
        check_settles("the new unit is in place", lambda: service.UNIT.read_text() == release.unit.read_text(), hold=0)
        os.killpg(installer.pid, number)
        message = installer.communicate()[1]
    return installer.returncode, message


def refusal(*command):
    """What a command says as it fails."""
    done = subprocess.run(command, capture_output=True, text=True, timeout=15 * PATIENCE)
    check(f"{Path(command[0]).name} ends with status", done.returncode, 1)
    return done.stderr


def service_pids():
    return [int(pid) for pid in Path(f"/sys/fs/cgroup{service.show('ControlGroup')}/cgroup.procs").read_text().split()]


def is_fifo(thread):
    return os.sched_getscheduler(thread) & ~os.SCHED_RESET_ON_FORK == os.SCHED_FIFO


def installed():
    return CURRENT.resolve(), service.UNIT.read_text(), list((service.HOME / "releases").iterdir())


def belongings():
    return CONFIG_FILE.read_text(), (service.STATE / "token").read_text(), service.curl("GET", "/api/versions")


def file_times():
    return run("find", *service.PATHS, "-printf", r"%p %C@\n")


def left_behind():
    return [path for path in service.PATHS if os.path.lexists(path)]


if __name__ == "__main__":
    main(scenario)
