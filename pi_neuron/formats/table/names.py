"""Column names: how they are compared, and how they stay text in a spreadsheet."""

import re
import unicodedata
from collections.abc import Sequence

from pi_neuron.formats.table.cells import Kind, kind_of

# A spreadsheet runs a cell that starts with one of these as a formula, unless an apostrophe comes first.
_FORMULA_STARTS = ("=", "+", "-", "@")
# What logs call their time, without spaces and underscores. The earlier is preferred.
TIME_NAMES = (
    *("time", "timestamp", "datetime", "date/time", "createdat", "lastchanged", "lastupdated", "date", "ts"),
    *("epoch", "unixtime", "elapsed", "elapsedtime", "millis", "zeit", "datum"),
)
COUNTER_NAMES = ("#", "id", "entry_id", "index", "no", "nr", "row", "unnamed:0")


def split_unit(name: str) -> tuple[str, str]:
    """Split a header such as "Time (sec)" into its name and its unit."""
    match = re.fullmatch(r"([^(\[]+)[(\[](.*)[)\]]", name)
    return (match[1].strip(), match[2]) if match else (name, "")


def time_name(header: str) -> str | None:
    """The entry of `TIME_NAMES` that a header stands for, whatever its unit."""
    name = key(re.sub(r"[ _](ms|us|ns|s|sec|seconds|min|utc)$", "", split_unit(header)[0].lower())).replace("_", "")
    return name if name in TIME_NAMES else None


def is_home_assistant(headers: Sequence[str]) -> bool:
    return [key(header) for header in headers[:3]] == ["entity_id", "state", "last_changed"]


def short_forms(name: str, is_series: bool) -> set[str]:
    """Other names for a column: its own without a unit and, for a series, without a domain such as `sensor.`."""
    return {split_unit(name)[0], name.split(".", 1)[-1] if is_series else name} - {name}


def clean(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip())


def key(name: str) -> str:
    """A form of the name for comparing, without case and spaces."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def escape(name: str) -> str:
    """Put an apostrophe before a name that a spreadsheet would run as a formula, or that would read back as data."""
    return f"'{name}" if _needs_mark(name) else name


def unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _needs_mark(cell[1:]) else cell


def _needs_mark(name: str) -> bool:
    bare = name.lstrip("'")
    return bare.startswith(_FORMULA_STARTS) or (bool(bare) and kind_of(bare) is not Kind.WORD)
