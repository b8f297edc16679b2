"""`pi-neuron predict`."""

import sys
from argparse import Namespace
from collections.abc import Sequence

import numpy as np

from pi_neuron.cli.table_options import table_options
from pi_neuron.errors import InvalidError, shown
from pi_neuron.files import read_stream
from pi_neuron.formats.any_model import load_any
from pi_neuron.formats.table.reader import MAX_BYTES, Table, parse_table, read_table
from pi_neuron.formats.table.writer import csv_header, csv_rows
from pi_neuron.network.model import Network


def predict(arguments: Namespace) -> None:
    network, options = load_any(arguments.model), table_options(arguments)
    if arguments.table == "-":
        table = parse_table(read_stream(sys.stdin.buffer, MAX_BYTES, "standard input"), "standard input", options)
    else:
        table = read_table(arguments.table, options)
    outputs = network.predict(table.numbers(_input_columns(network, table)))
    if not (finite := np.isfinite(outputs)).all():
        row, output = np.argwhere(~finite)[0].tolist()
        found = f"the output {shown(network.output_names[output])} overflows"
        raise InvalidError(f"{table.where}: line {table.line_of(row)}", found, "check the size of this row's inputs")
    sys.stdout.buffer.write(csv_header(network.output_names))
    sys.stdout.buffer.writelines(csv_rows(outputs))


def _input_columns(network: Network, table: Table) -> Sequence[str]:
    inputs = network.input_names
    if table.has_header:
        columns = [table.find(name) for name in inputs]
        for index, column in enumerate(columns):
            if (first := columns.index(column)) < index:
                found = f"the column {shown(column)} fits the inputs {shown(inputs[first])} and {shown(inputs[index])}"
                raise InvalidError(table.where, found, "give each a column, spelled exactly as in the model")
        return columns
    # A model trained on a table with no header names its inputs and outputs by their places there.
    if set(inputs) <= set(table.names) and set(network.output_names) <= set(table.names) - set(inputs):
        return inputs
    if len(table.names) == len(inputs) or (len(table.names) == len(inputs) + 1 and table.is_text(table.names[-1])):
        columns = list(table.names[: len(inputs)])
        return inputs if set(inputs) == set(columns) else columns
    found = f"the table has no header and {len(table.names)} columns, but the model takes {len(inputs)}"
    raise InvalidError(table.where, found, f"add a header that names {shown(', '.join(inputs))}")
