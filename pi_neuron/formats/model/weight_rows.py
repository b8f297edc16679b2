"""Reading a large model's weights a row at a time.

As Python lists, half a million weights take several times the memory of their text, and most of the time goes into
getting that memory. A row at a time, they stay in the cache and end as arrays.
"""

import re
import struct

import numpy as np
import orjson

from pi_neuron.network.model import LIMITS
from pi_neuron.network.numbers import Array

# Past these, the text is left to the full parser, which applies the limits before it does any work.
MAX_ROWS, MAX_ROW_BYTES = 20_000, 1_000_000

_SPACE = rb"[ \t\r\n]*+"
_MATRIX = re.compile(rb'"weights"%b:%b\[%b(?=\[)' % (_SPACE, _SPACE, _SPACE))
_AFTER_ROW = re.compile(rb"%b(?:,%b(?=\[)|(\]))" % (_SPACE, _SPACE))


def split_weights(content: bytes) -> tuple[bytes, list[Array]] | None:
    """The text with each matrix of `weights` emptied, and those matrices. None unless all are plain rows of numbers."""
    pieces, matrices, position = [], list[Array](), 0
    rows_left, numbers_left = MAX_ROWS, LIMITS["parameters"]
    while (opening := _MATRIX.search(content, position)) and len(matrices) < LIMITS["layers"]:
        pieces.append(content[position : opening.end()] + b"]")
        rows, position, is_closed = list[bytes](), opening.end(), False
        while not is_closed:
            end = content.find(b"]", position, position + MAX_ROW_BYTES) + 1
            row, after = _packed(content[position:end]), _AFTER_ROW.match(content, end)
            if not row or not after or (rows and len(row) != len(rows[0])):
                return None
            rows_left, numbers_left = rows_left - 1, numbers_left - len(row) // 8
            if min(rows_left, numbers_left) < 0:
                return None
            rows.append(row)
            position, is_closed = after.end(), bool(after[1])
        matrices.append(np.frombuffer(b"".join(rows)).reshape(len(rows), -1))
    return b"".join([*pieces, content[position:]]), matrices


def _packed(row: bytes) -> bytes | None:
    """A JSON list of numbers as float64."""
    if b"t" in row or b"f" in row:  # struct would take true and false for numbers
        return None
    try:
        numbers = orjson.loads(row)
        return struct.pack(f"{len(numbers)}d", *numbers)
    except (orjson.JSONDecodeError, struct.error):
        return None
