"""A parsed formula. Every node is a number: true is 1, false is 0, and any number but 0 counts as true."""

from collections.abc import Iterator
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class Name:
    name: str
    at: int = field(default=0, compare=False)  # where it starts in the text


@dataclass(frozen=True)
class Operation:
    """An operator or a function, as it is written, such as "+", "<=", "and" or "abs". `-x` is `-1 * x`."""

    operator: str
    operands: tuple["Node", ...]
    at: int = field(default=0, compare=False)


Node = Number | Name | Operation

ARITHMETIC = ("+", "-", "*", "/")
OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}


def names_in(node: Node) -> Iterator[Name]:
    """Each use of a name, from left to right."""
    if isinstance(node, Name):
        yield node
    elif isinstance(node, Operation):
        for operand in node.operands:
            yield from names_in(operand)
