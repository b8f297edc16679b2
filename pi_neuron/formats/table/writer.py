"""Writing numbers as CSV that reads back exactly."""

from collections.abc import Iterator, Sequence

import numpy as np
import orjson
from numpy.typing import ArrayLike

from pi_neuron.formats.table.names import escape

CELLS_AT_ONCE = 1 << 16


def csv_header(names: Sequence[str]) -> bytes:
    return (",".join(_quoted(escape(name)) for name in names) + "\n").encode()


def csv_rows(values: ArrayLike) -> Iterator[bytes]:
    """Whole lines for an array of shape (rows, columns), in pieces. What is not finite becomes an empty cell."""
    rows = np.asarray(values)
    step = max(1, CELLS_AT_ONCE // rows.shape[1])
    for start in range(0, len(rows), step):
        piece = np.ascontiguousarray(rows[start : start + step], np.float64)
        text = orjson.dumps(piece, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2].replace(b"],[", b"\n") + b"\n"
        if not (finite := np.isfinite(piece)).all():
            if not finite.any(axis=1).all():  # a row of empty cells would be skipped as no row at all
                lines = text.split(b"\n")
                for index in np.flatnonzero(~finite.any(axis=1)).tolist():
                    lines[index] = lines[index].replace(b"null", b"NA")
                text = b"\n".join(lines)
            text = text.replace(b"null", b"")
        yield text


def _quoted(cell: str) -> str:
    if any(character in cell for character in ',;|"#\t\n'):
        return '"' + cell.replace('"', '""') + '"'
    return cell
