"""Variants of a requirement with a small margin, to suggest where it fails only by rounding."""

from collections.abc import Iterator
from contextlib import suppress

from pi_neuron.config.requirements import Requirement
from pi_neuron.errors import InvalidError
from pi_neuron.formula.parser import parse_condition
from pi_neuron.formula.tree import Node, Operation

STEP = 0.001


def with_a_margin(requirement: Requirement) -> Iterator[tuple[str, Requirement]]:
    """The requirement with the last limit of `when` or of `then` moved a little each way, and the line that says so."""
    for key, formula in requirement.formulas.items():
        for sign in "+-":
            text = f"{formula.tidy_text} {sign} {STEP}"
            with suppress(InvalidError):  # it ends in a bracket or a bare name, or has become too long
                if _ends_in_a_limit(parse_condition(text).tree):
                    yield f'{key} = "{text}"', Requirement.model_validate(requirement.model_dump() | {key: text})


def _ends_in_a_limit(node: Node) -> bool:
    while isinstance(node, Operation) and node.operator in ("and", "or", "not"):
        node = node.operands[-1]
    return isinstance(node, Operation) and node.operator in ("<", "<=", ">", ">=")
