"""Column names: how they are compared, and how they stay text in a spreadsheet."""

import unicodedata

from pi_neuron.formats.table.cells import Kind, kind_of

# A spreadsheet runs a cell that starts with one of these as a formula, unless an apostrophe comes first.
_FORMULA_STARTS = ("=", "+", "-", "@")


def clean(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip())


def key(name: str) -> str:
    """Equal for names that differ only in case and spaces."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def escape(name: str) -> str:
    """Also marks a name such as "1" or "on", or else a header of such names would read back as a row of data."""
    return f"'{name}" if _needs_mark(name) else name


def unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _needs_mark(cell[1:]) else cell


def _needs_mark(name: str) -> bool:
    bare = name.lstrip("'")
    return bare.startswith(_FORMULA_STARTS) or (bool(bare) and kind_of(bare) is not Kind.WORD)
