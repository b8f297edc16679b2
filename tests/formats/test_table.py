import io

import numpy as np
import pytest

from pi_neuron.errors import InvalidError, TooLargeError
from pi_neuron.formats.table import rows as table_rows
from pi_neuron.formats.table.find import MAX_LINE
from pi_neuron.formats.table.reader import MAX_BYTES, parse_table, read_table

VALUES = [[21.5, 1], [-3.25, 0], [1200, 1]]
PLAIN = "temp,door\n21.5,1\n-3.25,0\n1200,1\n"
SAVED = {
    "plain": PLAIN,
    "no last newline": PLAIN.strip(),
    "BOM and CRLF": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "CR": PLAIN.replace("\n", "\r"),
    "tabs": PLAIN.replace(",", "\t"),
    "semicolons": PLAIN.replace(",", ";"),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": PLAIN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": 'temp,door\n"21,5",1\n"-3,25",0\n1200,1\n',
    "sep line": "sep=;\n" + PLAIN.replace(",", ";"),
    "all quoted": '"temp","door"\n"21.5","1"\n"-3.25","0"\n"1200","1"\n',
    "all quoted, with trailing delimiters": '"temp","door"\n"21.5","1",\n"-3.25","0",\n"1200","1",\n',
    "spaces around cells": ' Temp , "DOOR" \n 21.5 , 1\n-3.25, "0" \n1200 ,1\n',
    "trailing delimiters": PLAIN.replace("\n", ",\n"),
    "trailing delimiters under the header only": "temp,door\n21.5,1,\n-3.25,0,\n1200,1,\n",
    "empty rows": "\n,\ntemp,door\n\n21.5,1\n,\n \n-3.25,0\n1200,1\n,,,\n\n",
    "a last row of empty quotes": PLAIN + '""',
    "title": "Greenhouse log\n" + PLAIN,
    "title with a comma": "Greenhouse, March 2025\n" + PLAIN,
    "padded title": "Greenhouse,\n,\n" + PLAIN,
    "settings above": "Site,Shed\nInterval,10\n\n" + PLAIN,
    "comments": "# logged, at home\ntemp,door\n21.5,1\n# moved, again\n-3.25,0\n1200,1\n",
    "a row of units": PLAIN.replace("door\n", "door\n°C,[-]\n"),
    "a row with one unit": PLAIN.replace("door\n", "door\n°C,\n"),
    "units in the cells": "temp;door\n21,5 °C;1\n-3,25 °C;0\n1200 °C;1\n",
    "words": "temp,door\n21.5,ON\n-3.25,false\n1200,Yes\n",
    "thousands": 'temp,door\n21.5,1\n\u22123.25,0\n"1,200.0",1\n',
    "thousands with points": "temp;door\n21,5;1\n-3,25;0\n1.200,0;1\n",
    "thousands with spaces": "temp;door\n21,5;1\n-3,25;0\n1\xa0200;1\n",
    "R's write.csv": '"","temp","door"\n"1",21.5,TRUE\n"2",-3.25,FALSE\n"3",1200,TRUE\n',
    "R's write.csv2": '"";"temp";"door"\n"1";21,5;1\n"2";-3,25;0\n"3";1200;1\n',
    "R's write.table": '"temp" "door"\n"1" 21.5 1\n"5" -3.25 0\n"9" 1200 1\n',
    "R's row names": '"temp","door"\n"shed",21.5,1\n"yard",-3.25,0\n"kiln",1200,1\n',
    "R without quotes": "temp door\n1 21.5 1\n2 -3.25 0\n3 1200 1\n",
    "pandas": ",temp,door\n0,21.5,1\n1,-3.25,0\n2,1200,1\n",
    "aligned": "  temp   door\n  21.5      1\n -3.25\t0\n  1200      1\n",
    "numpy's savetxt": "# temp door\n2.15e+01 1.0e+00\n-3.25e+00 0.0e+00\n1.2e+03 1.0e+00\n",
    "long preamble": "Kiln study\n\nModel: Linear\n  b1 =  100  75\n  3 Rows\n\n\n"
    "Data:  temp   door\n  21.5E0  1\n  -3.25E0  0\n  1200E0  1\n",
}


def table(text):
    return parse_table(text.encode(), "log.csv")


def refusal(text, *names):
    with pytest.raises(InvalidError) as caught:
        table(text).numbers(names)
    return str(caught.value)


@pytest.fixture(params=[1, table_rows.BLOCK_CHARACTERS], ids=["a block a line", "one block"])
def any_block_size(request, monkeypatch):
    monkeypatch.setattr(table_rows, "BLOCK_CHARACTERS", request.param)


@pytest.mark.parametrize("style", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(style, any_block_size):
    found = table(SAVED[style])
    assert [name.lower() for name in found.names] == ["temp", "door"]
    assert found.numbers(["temp", "door"]).tolist() == VALUES


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1,2\n3,4\n", [[1, 2], [3, 4]]),
        ("0,1\n1,0\n", [[0, 1], [1, 0]]),
        ("Log\n1,5;2\n3;4\n", [[1.5, 2], [3, 4]]),
        ("on,off\noff,off\n", [[1, 0], [0, 0]]),
        ("1 2\n", [[1, 2]]),
    ],
)
def test_columns_without_a_header_are_numbered(text, values):
    found = table(text)
    assert (found.has_header, found.names) == (False, ("x0", "x1"))
    assert found.numbers(found.names).tolist() == values


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a\n1,5\n2\n3,25\n", [1.5, 2, 3.25]),
        ("a,b\n1.234,1\n", [1.234]),
        ("a\tb\n1.234\t1\n", [1.234]),
        ("a;b\n1,234;1\n0,5;1\n", [1.234, 0.5]),
        ("a;b\n1,234;0,5\n", [1.234]),
        ("a;b\n1.234;1\n1.234,5;1\n", [1234, 1234.5]),
        ('a,b\n"1,234",1\n"1,234,567",1\n', [1234, 1234567]),
        ("a;b\n1.234;0,5\n0.5;0,5\n", [1.234, 0.5]),
    ],
)
def test_other_cells_settle_what_a_mark_means(text, values):
    assert table(text).numbers(["a"])[:, 0].tolist() == values


@pytest.mark.parametrize(
    "text",
    ["a;b\n1;1\n1.234;1\n", "a;b\n1;1\n1,234;1\n", "a;b\n1;0,5\n1.234;1\n", 'a,b\n0.5,1\n"1,234",1\n', "a\n1\n1,234\n"],
)
def test_an_ambiguous_number_is_refused(text):
    assert "line 3, column 'a'" in refusal(text, "a")
    assert "could be 1234 or the decimal 1.234" in refusal(text, "a")


@pytest.mark.parametrize("cell", ["", " ", "NA", "nan", "inf", "1e999", "ERR", "#DIV/0!", "1_0", "0x1", "2 °C", "1\0"])
@pytest.mark.parametrize("row", [0, 1, 2])
def test_a_bad_cell_is_named_wherever_it_stands(cell, row, any_block_size):
    rows = ["1,2", "3,4", "5,6"]
    rows[row] = f"7,{cell}"
    text = "Title\n\na,b\n" + "\n".join(rows)
    assert f"log.csv: line {row + 4}, column 'b': " in refusal(text, "a", "b")
    assert table(text).numbers(["a"])[row] == 7
    assert not table(text).is_text("b")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\nERR,ERR\n1,2\n", "line 2, column 'a'"),
        ("a,b\nNA,NA\n1,2\n", "line 2, column 'a'"),
        ("a,b\n1,2\na,b\n3,4\n", "line 3, column 'a'"),
        ("a,b\nERR,2\na,b\n3,4\n", "line 2, column 'a'"),
        ("room,a\nhall,ERR\nhall,2\nshed,3\n", "line 2, column 'a'"),
        ("room,a\nloft,ERR\nhall,2\nshed,3\n", "lines 1 and 2: either could be the header"),
        ("a,b,c\nshed,1,2,\nyard,3,4,\n", "'shed' may be a row's name"),
        ("a,b,c\n1,0.5,2,\n2,0.7,4,\n", "'1' may be a row's name"),
        ("n,a\n1,20°C\n2,68°F\n3,21°C\n", "line 3, column 'a': found '68°F'; use one unit"),
        ("a,b\n1,2\na,b,c\n1,2,3\n4,5,6\n", "line 2: it looks like data"),
        ("a,b\n1,2\n3,4,5\n", "line 3: the table has 2 columns, but this row has 3"),
        ("a,b\n1,2\n3,4\n5", "line 4: the table has 2 columns, but this row has 1"),
        ("a,b,c\n1,2\n3,4\n", "line 1: there are 3 names, but line 2 has 2 cells"),
        ("a,b\n1,21,5\n2,22,5\n", "line 1: there are 2 names, but line 2 has 3 cells"),
        ("a,b\n7,1.5,1\n3,2.5,0\n", "line 1: there are 2 names"),
        ("0,1\n0.5,0.25\n", "line 1: '0,1' could be a header or a row"),
        ("day,a\nMon,1\nTue,2\nTotal,3\n", "line 4: the last row is a summary"),
        ('a,note\n1,x\n2,"open\n3,y\n', "line 3: a quote opens here"),
        ("\n\n", "the table is empty"),
        ("temp,b\n1,2\n", "there is no column 'a'"),
        ("a,a\n1,2\n", "could mean 'a' (column 1) and 'a' (column 2)"),
    ],
)
def test_no_row_is_dropped_or_shifted_in_silence(text, message):
    assert message in refusal(text, "a")


def test_a_quoted_count_before_trailing_delimiters_is_data_and_not_row_names():
    assert table('"n","a"\n"1","0.5",\n"2","0.7",\n').numbers(["n", "a"]).tolist() == [[1, 0.5], [2, 0.7]]


def test_a_bad_first_row_is_not_a_header():
    assert "line 1, column 'x1'" in refusal("1,ERR,3\n4,5,6\n7,8,9\n", "x1")


def test_quoted_cells_keep_their_text_and_later_rows_their_lines(any_block_size):
    found = table('note,a\n"one, two",1\n"three\nfour",2\n5" pipe,3\n"# ""six""",4\n')
    assert found.classes("note")[0] == ('# "six"', '5" pipe', "one, two", "three four")
    assert [found.line_of(row) for row in range(len(found))] == [2, 3, 5, 6]


def test_missing_values_may_be_allowed_but_bad_ones_never():
    values = table("a,b,c\n1,,\nNA,2,n/a\n").numbers(["a", "b", "c"], allow_empty=True)
    np.testing.assert_array_equal(values, [[1, np.nan, np.nan], [np.nan, 2, np.nan]])
    with pytest.raises(InvalidError, match="line 3"):
        table("a,b\n1,\n2,inf\n").numbers(["b"], allow_empty=True)


def test_names_match_in_any_case_and_spacing():
    found = table("Room Temp,Cafe\u0301,t,T\n1,2,3,4\n")
    assert [found.find(name) for name in ("roomtemp", "CAFÉ", "t", "T")] == ["Room Temp", "Café", "t", "T"]
    assert "ROOM TEMP" in found and "room" not in found
    with pytest.raises(InvalidError, match="did you mean 'Room Temp'"):
        found.find("room_tmp")


@pytest.mark.parametrize(
    ("cells", "is_text"),
    [
        ("left right left", True),
        ("2025-01-01 2025-01-02", True),
        ("on off auto auto", True),
        ("on off on of", False),
        ("1 2 ERR", False),
        ("1 2 lost lost lost", False),
        ("40% 45%", False),
    ],
)
def test_text_columns_are_told_from_faulty_numbers(cells, is_text):
    assert table("n,a\n" + "".join(f"1,{cell}\n" for cell in cells.split())).is_text("a") is is_text


def test_classes_are_sorted_and_ignore_case():
    labels, indices = table("n,turn\n1,right\n2, Left\n3,left\n4,left\n").classes("turn")
    assert (labels, indices.tolist()) == (("left", "right"), [1, 0, 0, 0])
    with pytest.raises(InvalidError, match="line 3, column 'turn': the cell is empty"):
        table("n,turn\n1,left\n2,\n").classes("turn")


def test_a_long_table_agrees_with_numpy_and_names_a_late_fault():
    values, file = np.random.default_rng(0).normal(0, 1000, (20_000, 2)), io.StringIO()
    np.savetxt(file, values, fmt="%.17g", delimiter=";", header="a;b", comments="")
    text = file.getvalue().replace(".", ",")
    np.testing.assert_array_equal(table(text).numbers(["b", "a"]), values[:, ::-1])
    assert "line 20002, column 'b': '1.234' is ambiguous" in refusal(text + "1;1.234\n", "a", "b")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\x03\x04\x14\0\x06\0", "workbook.*CSV UTF-8"),
        (PLAIN.encode("utf-16"), "UTF-16.*CSV UTF-8"),
        (PLAIN.encode("utf-16-le"), "CSV UTF-8"),
        ("a\n1\n2 °C\n".encode("cp1252"), "line 3 is not UTF-8"),
    ],
)
def test_other_formats_are_told_how_to_save(content, message):
    with pytest.raises(InvalidError, match=message):
        parse_table(content, "log")


def test_limits(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(TooLargeError, match="536,870,912 bytes"):
        read_table(tmp_path / "huge.csv")
    with pytest.raises(TooLargeError, match="too long"):
        table("a" * (MAX_LINE + 1))
    with pytest.raises(TooLargeError, match="too many columns"):
        table("1," * 10_001)
