"""From a TOML file to a config that is complete and free of contradictions."""

import re
import tomllib
import unicodedata
from pathlib import Path

from pi_neuron import files
from pi_neuron.config.boot_pins import check_boot_pins
from pi_neuron.config.consistency import check_consistency
from pi_neuron.config.schema import Config
from pi_neuron.errors import InvalidError, shown

MAX_BYTES = 1_000_000


def load_config(path: Path, *, any_pins: bool = False) -> Config:
    """`any_pins` accepts pins that are unsafe at boot, for a caller that only makes the outputs safe."""
    document = _read_toml(path)
    try:
        config = parse_config(document, any_pins=any_pins)
    except InvalidError as error:
        raise type(error)(*map(_without_addresses, error.args)).within(path) from None
    config.set_folder(path.absolute().parent)
    return config


def parse_config(document: object, *, any_pins: bool = False) -> Config:
    config = Config.parse(document)
    check_consistency(config)
    if not any_pins:
        check_boot_pins(config)
    return config


def _read_toml(path: Path) -> dict[str, object]:
    text = files.decode(files.read_bytes(path, MAX_BYTES), str(path))
    try:
        return tomllib.loads(unicodedata.normalize("NFC", text))  # as names in a model are
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        culprit = text.split("\n")[int(place[1]) - 1].strip() if place else ""
        # Never quote a password, or an address for alerts, which may have been broken over several lines.
        may_be_secret = re.search("(?i)pas+w|://", culprit) or "notify" in text.lower()
        line = f": {shown(culprit)}" if place and not may_be_secret else ""
        advice = 'write TOML: text and durations go in straight quotes, as in every = "2s"'
        raise InvalidError(str(path), _without_addresses(f"{error}{line}"), advice) from None


def _without_addresses(message: str) -> str:
    """Blank out a quoted URL, since it may be an address for alerts that stands under the wrong key."""
    return re.sub(r"""(['"])[^'"\s]*://.*?(?<!\\)\1""", "a URL", message)
