import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from pi_neuron.formats.table.reader import parse_table
from pi_neuron.formats.table.writer import csv_header, csv_rows

# A line of nothing but delimiters and quotes is an empty row, so a name has something else in it.
TEXT = st.text("ab1 ,;|.\"'#=+-@é:", min_size=1, max_size=5).map(str.strip).filter(lambda name: name.strip(' ,;"'))
NAME = TEXT | st.sampled_from(["on", "NA"])


def written(names, values):
    return b"".join([csv_header(names), *csv_rows(values)])


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.lists(NAME, min_size=1, max_size=3, unique=True), st.integers(1, 4), st.data())
def test_what_is_written_reads_back_exactly(names, rows, data):
    values = data.draw(arrays(np.float64, (rows, len(names)), elements=st.floats(allow_infinity=False)))
    table = parse_table(written(names, values), "written")
    assert table.names == tuple(names)
    np.testing.assert_array_equal(table.numbers(names, allow_empty=True), values)


def test_formulas_stay_text_and_gaps_stay_empty():
    assert written(["=1+1", "a,b"], [[0.1, np.nan], [np.nan, np.nan]]) == b'\'=1+1,"a,b"\n0.1,\nNA,NA\n'


def test_no_rows_give_a_header_alone():
    assert written(["a"], np.empty((0, 1))) == b"a\n"
