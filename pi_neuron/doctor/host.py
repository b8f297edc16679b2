"""The Pi itself: access to its devices, what its pins do when released, scheduling and power."""

import grp
import os
import resource
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from pi_neuron.daemon.loop_process import REAL_TIME_PRIORITY
from pi_neuron.doctor.finding import Finding


def access(paths: Iterable[tuple[Path, str]]) -> Iterator[Finding]:
    """Check that this user and the service may write each device. Each path comes with the service's group for it."""
    for path, group in paths:
        status = path.stat()
        owner = str(status.st_gid)
        with suppress(KeyError):
            owner = grp.getgrgid(status.st_gid).gr_name
        through_group = owner == group and status.st_mode & stat.S_IWGRP
        rule = f"a udev rule must let the {group} group write it, as raspberrypi-sys-mods does"
        if not os.access(path, os.W_OK):
            join = f"sudo usermod -aG {group} $USER, and log in again"
            yield Finding("FAIL", str(path), "permission denied", join if through_group else rule)
        elif through_group:
            yield Finding("ok", str(path), f"this user and the {group} group may use it")
        else:
            yield Finding("note", str(path), f"this user may use it, but the service's {group} group may not", rule)


def persistence(sysfs: Path, needed: list[str]) -> Iterator[Finding]:
    """Check that pins keep their level when released. `needed` names the outputs that would otherwise be unsafe."""
    settings = [path.read_text().strip() for path in sysfs.glob("module/pinctrl_*/parameters/persist_gpio_outputs")]
    if "N" in settings:
        found = "off, so a safe level lasts only while a process holds the pin"
        if needed:
            found += f", and the pin's own pull does not keep {', '.join(needed)} safe"
        remedy = "take `dtparam=strict_gpiod` out of config.txt, and reboot"
        yield Finding("FAIL" if needed else "note", "persist_gpio_outputs", found, remedy)
    elif settings:
        yield Finding("ok", "persist_gpio_outputs", "pins keep their safe levels after the daemon ends")
    else:
        remedy = "after `pi-neuron safe CONFIG`, see that each load stays off"
        yield Finding("note", "persist_gpio_outputs", "this kernel does not say whether levels last", remedy)


def real_time() -> Finding:
    limit = resource.getrlimit(resource.RLIMIT_RTPRIO)[0]
    if os.geteuid() == 0 or limit == resource.RLIM_INFINITY or limit >= REAL_TIME_PRIORITY:
        return Finding("ok", "real time", f"this user's limits allow priority {REAL_TIME_PRIORITY}")
    remedy = (
        f"the service has its own limit; for `pi-neuron run`, add `@gpio - rtprio {REAL_TIME_PRIORITY}` "
        "to /etc/security/limits.conf and log in again"
    )
    return Finding("note", "real time", "not allowed to this user, so a busy Pi can make ticks late", remedy)


def power(sysfs: Path) -> Iterator[Finding]:
    for alarm in sysfs.glob("class/hwmon/hwmon*/in0_lcrit_alarm"):
        if (alarm.parent / "name").read_text().strip() != "rpi_volt":
            continue
        if alarm.read_text().strip() == "0":
            yield Finding("ok", "power", "no under-voltage at present")
        else:
            remedy = "use a stronger supply or a shorter cable, and give motors and servos their own"
            yield Finding("FAIL", "power", "under-voltage", remedy)
