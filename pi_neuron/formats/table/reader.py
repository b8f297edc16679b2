"""Reading a table as people save one, for training, prediction and replay."""

import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pi_neuron import files
from pi_neuron.errors import InvalidError, TooLargeError, shown, suggest
from pi_neuron.formats.table.cells import Kind, Marks, has_unit, is_ambiguous, kind_of, marks_in
from pi_neuron.formats.table.layout import TableLayout, find_layout
from pi_neuron.formats.table.names import clean, key, unescape
from pi_neuron.formats.table.numbers import NumberReader
from pi_neuron.formats.table.rows import Block, read_blocks, refuse_summary_row

MAX_BYTES = 512 * 2**20
MAX_LINE = 2**20
LAYOUT_LINES = 500
SAMPLE_ROWS = 500
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_POINT = Marks(frozenset("."))
_EPOCHS = {False: datetime(1970, 1, 1), True: datetime(1970, 1, 1, tzinfo=UTC)}
_OTHER_FORMATS = {
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "this is a workbook or an archive, not text",
    (b"\xff\xfe", b"\xfe\xff"): "this is UTF-16 text",
}


def read_table(path: str | Path) -> "Table":
    return parse_table(files.read_bytes(Path(path), MAX_BYTES), str(path))


def parse_table(content: bytes, where: str) -> "Table":
    found = next((what for starts, what in _OTHER_FORMATS.items() if content.startswith(starts)), None)
    if found or b"\0" in content[:4]:
        raise InvalidError(where, found or "this is not UTF-8 text", 'save the table as "CSV UTF-8"')
    stream = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig")
    try:
        layout = find_layout(list(islice(_first_lines(stream), LAYOUT_LINES)))
        stream.seek(0)
        for _ in range(layout.lines_above_data):
            stream.readline()
        blocks = list(read_blocks(stream, layout.lines_above_data + 1, layout.delimiter, layout.width))
        if blocks:
            refuse_summary_row(blocks[-1])
    except UnicodeDecodeError:
        files.decode(content, where)  # to name the line
        raise
    except InvalidError as error:
        raise error.within(where) from None
    return Table(where, layout, blocks)


def _first_lines(stream: io.TextIOWrapper) -> Iterator[str]:
    number = size = 0
    while size < 2 * MAX_LINE and (line := stream.readline(MAX_LINE + 1)):
        number, size = number + 1, size + len(line)
        if len(line) > MAX_LINE:
            raise TooLargeError(f"line {number}", "it is too long", f"the limit is {MAX_LINE:,} characters")
        yield line


class Table:
    """Named columns of cells. A cell is judged only when its column is asked for."""

    def __init__(self, where: str, layout: TableLayout, blocks: Sequence[Block]) -> None:
        self.where = where
        self.has_header = layout.header is not None
        self._delimiter, self._blocks = layout.delimiter, blocks
        self._lines = np.concatenate([np.empty(0, np.int32), *(block.lines for block in blocks)])
        if layout.header is None:
            self._columns = [(f"x{position}", position) for position in range(layout.width)]
        else:
            # A first column with no name holds row names.
            self._columns = [
                (clean(unescape(name)) or f"x{position}", position)
                for position, name in enumerate(layout.header)
                if name or (position and any(map(str.strip, self._sample(position))))
            ]
        self.names = tuple(name for name, _ in self._columns)
        self._by_key = defaultdict(list)
        for name, position in self._columns:
            self._by_key[key(name)].append((name, position))

    def __len__(self) -> int:
        return len(self._lines)

    def __contains__(self, name: str) -> bool:
        return key(name) in self._by_key

    def line_of(self, row: int) -> int:
        """The line of the file, from 1, on which a row, from 0, begins."""
        return int(self._lines[row])

    def find(self, name: str) -> str:
        """The header that `name` means. Case and spaces count only where they tell two headers apart."""
        return self._column(name)[0]

    def numbers(self, names: Sequence[str], allow_empty: bool = False) -> NDArray[np.float64]:
        """An array of shape (rows, names). With `allow_empty`, a missing value is NaN."""
        positions = [self._column(name)[1] for name in names]
        alike = defaultdict(list)
        for index, position in enumerate(positions):
            alike[self._marks(position)].append(index)
        readers = [
            (indices, NumberReader([positions[index] for index in indices], marks)) for marks, indices in alike.items()
        ]
        result, start = np.empty((len(self), len(names))), 0
        for block in self._blocks:
            part = result[start : start + len(block.lines)]
            for indices, reader in readers:
                part[:, indices] = reader.read(block)
            if (bad := np.isinf(part) if allow_empty else ~np.isfinite(part)).any():
                row, index = np.argwhere(bad)[0].tolist()
                raise self._not_a_number(start + row, names[index], block.column(positions[index])[row].strip())
            start += len(part)
        return result

    def is_text(self, name: str) -> bool:
        """Whether the column holds labels or dates, rather than numbers of which some may be bad."""
        sample = self._sample(self._column(name)[1])
        kinds = Counter(Kind.NUMBER if has_unit(cell) else kind_of(cell) for cell in sample)
        text = kinds[Kind.WORD] + kinds[Kind.DATE]
        if kinds[Kind.NUMBER]:
            return text > kinds[Kind.NUMBER] + kinds[Kind.SWITCH] and not _is_mostly_faults(sample)
        # "auto" among on and off is a third class, but a rare word there is a slip.
        return text > kinds[Kind.SWITCH] or (text > 1 and 10 * text > kinds[Kind.SWITCH])

    def classes(self, name: str) -> tuple[tuple[str, ...], NDArray[np.intp]]:
        """The sorted labels, and each row's index among them. Of "Left" and "left", the commoner stands for both."""
        seen: dict[str, int] = {}
        cells = self._cells(self._column(name)[1])
        codes = np.fromiter((seen.setdefault(cell, len(seen)) for cell in cells), np.intp, len(self))
        spellings = [clean(cell) for cell in seen]
        for code, spelling in enumerate(spellings):
            if kind_of(spelling) is Kind.MISSING:
                raise self._at(
                    int(np.argmax(codes == code)), name, _found(spelling), "give it a class, or delete the row"
                )
        keys = [key(spelling) if len(spelling) > 1 else spelling for spelling in spellings]
        chosen: dict[str, str] = {}
        for code in np.argsort(-np.bincount(codes), kind="stable").tolist():
            chosen.setdefault(keys[code], spellings[code])
        labels = tuple(sorted(chosen.values()))
        places = {label: index for index, label in enumerate(labels)}
        return labels, np.array([places[chosen[each]] for each in keys], np.intp)[codes]

    def seconds(self, name: str) -> NDArray[np.float64]:
        """Numbers as they are, or ISO 8601 date-times as seconds since 1970. Without a zone they count as UTC."""
        if not self.is_text(name):
            return self.numbers([name])[:, 0]
        result, zoned = np.empty(len(self)), None
        for row, cell in enumerate(map(str.strip, self._cells(self._column(name)[1]))):
            try:
                moment = datetime.fromisoformat(cell.replace("/", "-"))
            except ValueError:
                raise self._at(row, name, _found(cell), "write seconds, or a time like 2025-01-31 14:05:00") from None
            if zoned is None:
                zoned = moment.tzinfo is not None
            if zoned != (moment.tzinfo is not None):
                raise self._at(row, name, _found(cell), "give a time zone in every row or in none")
            result[row] = (moment - _EPOCHS[zoned]).total_seconds()
        return result

    def _column(self, name: str) -> tuple[str, int]:
        alike = self._by_key.get(key(name), [])
        matches = [column for column in alike if column[0] == clean(name)] or alike
        if len(matches) == 1:
            return matches[0]
        if matches:
            listed = " and ".join(f"{shown(header)} (column {position + 1})" for header, position in matches[:5])
            raise InvalidError(self.where, f"{shown(name)} could mean {listed}", "rename all but one")
        found = f"there is no column {shown(name)}{'' if self.has_header else ', as the table has no header'}"
        raise InvalidError(self.where, found, suggest(name, self.names))

    def _cells(self, position: int) -> Iterable[str]:
        return (cell for block in self._blocks for cell in block.column(position))

    @cached_property
    def _sample_rows(self) -> list[list[str]]:
        """Rows from all through the table: a fixed draw, since a stride could fall in step with the data."""
        picks = np.arange(len(self))
        if len(self) > SAMPLE_ROWS:
            picks = (np.arange(SAMPLE_ROWS) * _GOLDEN_RATIO % 1 * len(self)).astype(np.intp)
        sample, start = [], 0
        for block in self._blocks:
            if inside := (picks[(picks >= start) & (picks < start + len(block.lines))] - start).tolist():
                rows = block.rows()
                sample += [rows[index].split(block.delimiter) for index in inside]
            start += len(block.lines)
        return sample

    def _sample(self, position: int) -> list[str]:
        return [cells[position] for cells in self._sample_rows]

    def _marks(self, position: int) -> Marks:
        """A column's own cells settle what its 1,234 means. Failing that, the other columns do."""
        sample = set(self._sample(position))
        if (own := marks_in(sample)).decimal:
            return own
        # Semicolons suggest a country where 1.234 is a thousand and more. Elsewhere it takes other cells to say so.
        others = self._table_marks if self._table_marks.decimal or self._delimiter == ";" else _POINT
        in_doubt = any(is_ambiguous(cell) and (others.point or "?") not in cell for cell in sample)
        if in_doubt and (own := marks_in(set(self._cells(position)))).decimal:
            return own
        return others

    @cached_property
    def _table_marks(self) -> Marks:
        return marks_in({cell for cells in self._sample_rows for cell in cells})

    def _not_a_number(self, row: int, name: str, cell: str) -> InvalidError:
        if is_ambiguous(cell):
            whole, decimal = cell.replace(",", "").replace(".", ""), cell.replace(",", ".")
            found = f"{shown(cell)} is ambiguous: it could be {whole} or the decimal {decimal}"
            return self._at(row, name, found, f"save without thousands separators, or with four decimals ({cell}0)")
        if kind_of(cell) is Kind.MISSING:
            return self._at(row, name, _found(cell), "give it a value, or delete the row")
        advice = "write the number without its unit" if has_unit(cell) else "it should be a finite number, or on or off"
        return self._at(row, name, _found(cell), advice)

    def _at(self, row: int, name: str, found: str, expected: str) -> InvalidError:
        return InvalidError(f"{self.where}: line {self.line_of(row)}, column {shown(self.find(name))}", found, expected)


def _is_mostly_faults(sample: Sequence[str]) -> bool:
    """As from a sensor that was "unavailable" for most of the time: a word or two, among numbers that vary more."""
    distinct = Counter(map(kind_of, set(sample)))
    return distinct[Kind.NUMBER] > distinct[Kind.WORD] + distinct[Kind.DATE]


def _found(cell: str) -> str:
    return f"found {shown(cell)}" if cell else "the cell is empty"
