"""Finding the table in a file: from its bytes to a grid of cells."""

import io
from collections.abc import Iterator
from itertools import islice

from pi_neuron import files
from pi_neuron.errors import InvalidError, TooLargeError
from pi_neuron.formats.table.grid import Column, Grid
from pi_neuron.formats.table.layout import find_layout
from pi_neuron.formats.table.names import clean, unescape
from pi_neuron.formats.table.rows import read_blocks, refuse_summary_row

MAX_LINE = 2**20
LAYOUT_LINES = 500


def find_table(content: bytes, where: str) -> tuple[Grid, list[Column], bool]:
    """Return the table's cells, its columns other than row names, and whether it has a header."""
    if b"\0" in content[:10]:
        raise InvalidError(where, "this is a workbook, an archive or UTF-16 text", 'save the table as "CSV UTF-8"')
    stream = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig")
    try:
        layout = find_layout(list(islice(_first_lines(stream), LAYOUT_LINES)))
        stream.seek(0)
        for _ in range(layout.lines_above_data):
            stream.readline()
        blocks = list(
            read_blocks(stream, layout.lines_above_data + 1, layout.delimiter, layout.width, layout.is_ragged)
        )
        if blocks:
            refuse_summary_row(blocks[-1])
    except UnicodeDecodeError:
        files.decode(content, where)  # to name the line
        raise
    except InvalidError as error:
        raise error.within(where) from None
    names = layout.header or [""] * layout.width
    grid = Grid(where, [clean(unescape(name)) or f"x{at}" for at, name in enumerate(names)], layout.delimiter, blocks)
    # A first column with no name holds row names.
    named = [
        at for at, name in enumerate(names) if name or not layout.header or (at and "".join(grid.sample(at)).strip())
    ]
    return grid, [Column(grid.headers[at], grid, at) for at in named], layout.header is not None


def _first_lines(stream: io.TextIOWrapper) -> Iterator[str]:
    number = size = 0
    while size < 2 * MAX_LINE and (line := stream.readline(MAX_LINE + 1)):
        number, size = number + 1, size + len(line)
        if len(line) > MAX_LINE:
            raise TooLargeError(f"line {number}", "it is too long", f"the limit is {MAX_LINE:,} characters")
        yield line
