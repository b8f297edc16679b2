"""The options that every command with a table shares."""

from argparse import Namespace

from pi_neuron.errors import InvalidError, shown
from pi_neuron.formats.table.options import TableOptions


def table_options(arguments: Namespace) -> TableOptions:
    columns: dict[str, str] = {}
    for text in arguments.column or ():
        name, _, header = (part.strip() for part in text.partition("="))
        if not (name and header) or name in columns:
            raise InvalidError("--column", f"found {shown(text)}", "write NAME=HEADER, once for each name")
        columns[name] = header
    return TableOptions(columns, arguments.date_order, arguments.time_unit, arguments.timezone, arguments.empty)
