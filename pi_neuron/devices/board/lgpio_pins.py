"""Opens the real pins. Importing this module loads neither lgpio nor gpiozero."""

import contextlib
import importlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from pi_neuron.devices.board.gpio_chip import find_header_chip
from pi_neuron.errors import UnavailableError

if TYPE_CHECKING:
    from gpiozero import Factory

_INSTALL = (
    "install it with `pip install 'lgpio>=0.2.2'`, or with `sudo apt install python3-lgpio` "
    "for a virtual environment made with --system-site-packages"
)


def open_factory(scratch: Path) -> "Factory":
    """A pin factory for the Pi's header. `scratch` is a private folder that this user can write.

    lgpio starts threads, which a fork does not copy: call this in the process that uses the pins.
    """
    chip = find_header_chip()
    _load_lgpio(scratch)
    from pi_neuron.devices.board.lgpio_factory import HeaderFactory

    return HeaderFactory(chip)


def _load_lgpio(scratch: Path) -> None:
    """Import lgpio. As it loads, it moves to $LG_WD, makes a pipe there under a fixed name, and opens both ends."""
    try:
        # Give it a folder of its own, or two processes could open each other's pipe.
        with tempfile.TemporaryDirectory(dir=scratch.absolute()) as folder, _same_working_directory():
            os.environ["LG_WD"] = folder
            lgpio = importlib.import_module("lgpio")
    except ImportError as error:
        raise UnavailableError("GPIO", f"the lgpio library cannot be loaded ({error})", _INSTALL) from error
    except OSError as error:
        raise UnavailableError(
            str(scratch), f"lgpio cannot make its pipe here ({error.strerror})", "it needs a writable folder"
        ) from error
    finally:
        os.environ.pop("LG_WD", None)
    if not hasattr(lgpio, "gpiochip_open"):
        raise UnavailableError("GPIO", "the installed lgpio is an empty placeholder", _INSTALL)


@contextlib.contextmanager
def _same_working_directory() -> Iterator[None]:
    with contextlib.ExitStack() as afterwards:
        # There is no way back into a folder that this user may not enter, as after `sudo -u` in /root.
        with contextlib.suppress(PermissionError):
            here = os.open(".", os.O_PATH)
            afterwards.callback(os.close, here)
            afterwards.callback(os.fchdir, here)
        yield
