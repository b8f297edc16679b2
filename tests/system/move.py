"""Moves the service to a "new card" with the manual's own commands. There, its user has another id.

Needs what xor.py needs, and sudo.
"""

import os
import pwd
import re
import shlex
import stat
import tempfile
from pathlib import Path

import service
from harness import check, check_settles, main, run
from header import simulated_header
from xor import AND, LED, press

SETTING = '\n[inputs.target]\ntype = "setting"\ninitial = 17\n'


def manual_scripts():
    """The commands for the old card, and those for the new one."""
    manual = (service.PROJECT / "docs/install.md").read_text()
    section = manual.split("## Moving to a new SD card")[1].split("\n## ")[0]
    return re.findall(r"```sh\n(.*?)```", section, re.S)


def remembered():
    state = service.curl("GET", "/api/state")
    token = (service.STATE / "token").read_text()
    return token, service.curl("GET", "/api/versions"), state["inputs"]["target"]["value"], state["stopped"]


def scenario(wheels):
    pack, unpack = manual_scripts()
    unpack = unpack.replace("deploy/install.sh", shlex.join([str(service.INSTALLER), "--wheels", str(wheels)]))
    with simulated_header() as header, service.clean_machine(), tempfile.TemporaryDirectory() as folder:
        service.install(wheels)
        run(service.PROGRAM, "init", "xor", service.CONFIG)
        config, old = service.CONFIG / "config.toml", pwd.getpwnam(service.NAME)
        config.write_text(config.read_text() + SETTING)
        os.chown(config, old.pw_uid, old.pw_gid)
        config.chmod(0o600)  # as a config with a password may be
        service.start()
        service.curl("PUT", "/api/model", {"format": 1} | AND)
        service.curl("PUT", "/api/inputs", {"target": 21.5})
        run(service.PROGRAM, "stop")
        before = remembered()

        # With ids in place of names, the archive is no better than one made from a card mounted elsewhere.
        run("bash", "-ec", f"cd {folder}\n{pack.replace('tar ', 'tar --numeric-owner ')}")
        check("the archive is private", oct(stat.S_IMODE(Path(folder, "pi-neuron.tar.gz").stat().st_mode)), "0o600")
        run(service.INSTALLER, "--uninstall", "--purge")

        run("useradd", "--system", "--uid", old.pw_uid, "--no-user-group", "pi-neuron-other")
        try:
            run("bash", "-ec", f"cd {folder}\n{unpack}")
        finally:
            run("userdel", "--force", "pi-neuron-other")
        new = pwd.getpwnam(service.NAME)
        check("the user has another id", new.pw_uid != old.pw_uid)
        check("and owns all of the state", {path.stat().st_uid for path in service.STATE.rglob("*")}, {new.pw_uid})
        check("token, versions, setting and stop are as they were", remembered() == before)
        press(header, a=1, b=1)
        check_settles("the stop holds the LED off", lambda: header.level(LED), 0)
        run(service.PROGRAM, "resume")
        check_settles("after a resume, the moved weights light it", lambda: header.level(LED), 1)
        state = service.curl("PUT", "/api/inputs", {"target": 19})
        check("and the store can be written", state["inputs"]["target"]["value"], 19)


if __name__ == "__main__":
    main(scenario)
