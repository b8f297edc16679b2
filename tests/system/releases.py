"""Later releases of pi-neuron, sound and faulty, made by adding lines to the one under test."""

import shutil
import zipfile

from service import CONFIG, PROJECT

SOUND = {"pi_neuron/__init__.py": "IS_LATER = True"}
FAILS_AFTER_MIGRATING = {
    "pi_neuron/service/store.py": "MIGRATIONS.append('CREATE TABLE later (x);')",
    "pi_neuron/web/server.py": "def serve(*_, **__): raise RuntimeError('a fault in the later release')",
}


class Release:
    """A copy of the project's installer and unit, with a folder of wheels."""

    def __init__(self, folder, wheels, additions):
        for part in ("deploy", "systemd"):
            shutil.copytree(PROJECT / part, folder / part)
        self.unit = folder / "systemd/pi-neuron.service"
        self.command = [folder / "deploy/install.sh", "--wheels", folder]
        [original] = wheels.glob("pi_neuron-*.whl")
        self.wheel = folder / original.name
        for wheel in set(wheels.glob("*.whl")) - {original}:
            (folder / wheel.name).symlink_to(wheel)
        with zipfile.ZipFile(original) as source, zipfile.ZipFile(self.wheel, "w") as target:
            assert set(additions) <= set(source.namelist()), "a file to be changed is not in the wheel"
            for name in source.namelist():
                addition = f"\n{additions[name]}\n" if name in additions else ""
                target.writestr(name, source.read(name) + addition.encode())

    def change_unit(self):
        self.unit.write_text(self.unit.read_text() + "# A later unit.\n")


def list_driver_package(name):
    """The smallest wheel, listed as a user would list a package of drivers. Run as a module, it prints its name."""
    wheel_name, info = f"{name}-1.0-py3-none-any.whl", f"{name}-1.0.dist-info"
    with zipfile.ZipFile(CONFIG / wheel_name, "w") as wheel:
        wheel.writestr(f"{name}.py", f"print({name!r})\n")
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")
    (CONFIG / "requirements.txt").write_text(f"./{wheel_name}\n")
