"""From a user's text to a tree. Python's `ast` gives the grammar; the text is never compiled or run."""

import ast
import re
import threading
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import isfinite

from pi_neuron.errors import InvalidError, TooLargeError, shown, suggest
from pi_neuron.formula.evaluate import evaluator
from pi_neuron.formula.tree import ARITHMETIC, Name, Node, Number, Operation, names_in
from pi_neuron.formula.words import KEYWORDS, LANGUAGE, error_at, words_of

MAX_LENGTH = 1000
MAX_DEPTH = 50

# Some releases of CPython 3.11 share one depth counter among threads, and raise SystemError if two parse at once.
_PARSING = threading.Lock()

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.And: "and",
    ast.Or: "or",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
}
_TRUTHS = {"true": 1.0, "false": 0.0}
_ONLY_ABS = (
    "the only function is abs(x); multiply with *, and write and, or and not in lower case. "
    "Others, such as min and sigmoid, are only for rules"
)
_TOO_DEEP = f"use at most {MAX_DEPTH} levels of brackets and operators"


@dataclass(frozen=True)
class Formula:
    text: str
    tree: Node

    @property
    def names(self) -> list[str]:
        """Each name once, in the order of the text."""
        return list(dict.fromkeys(use.name for use in names_in(self.tree)))

    @property
    def tidy_text(self) -> str:
        """The text on one line, spaced the same way however it was typed."""
        text, is_after_value, gap = "", False, ""
        for word in (match[0] for match in words_of(self.text)):
            text += ("" if word == ")" or (word == "(" and is_after_value) else gap) + word
            is_sign = word in ("+", "-") and not is_after_value
            gap = "" if is_sign or word == "(" else " "
            is_after_value = word not in KEYWORDS and word[0] not in "+-*/<>=!("
        return text

    def require_names(self, known: Collection[str], kind: str) -> None:
        """Refuse a name that is not among `known`, or a known name whose hyphen would be read as a minus."""
        for run in re.finditer(r"`[^`]+`|[\w-]+", self.text):
            if "-" in run[0] and run[0] in known:
                raise error_at(self.text, run.start(), "a hyphen counts as a minus", f"write `{run[0]}`, in backticks")
        for use in names_in(self.tree):
            if use.name not in known:
                is_state = use.name.lower() in ("on", "off", "open", "closed")
                remedy = "on is 1 and off is 0" if is_state else suggest(use.name, known)
                raise error_at(self.text, use.at, f"the config has no {kind} {shown(use.name)}", remedy)


def parse_condition(text: str) -> Formula:
    """Parse text that is true or false, such as "temp > target + 5 and not door"."""
    refuse_too_long(text)
    if not (text := text.strip()):
        raise InvalidError("", "it is empty", 'write a condition, such as "temp > 30"')
    parser = Parser(text)
    return Formula(text, parser.condition(parser.syntax(), 0))


def refuse_too_long(text: str) -> None:
    if len(text) > MAX_LENGTH:
        raise TooLargeError("", f"it has {len(text):,} characters", f"the limit is {MAX_LENGTH:,}")


class Parser:
    """Reads a condition. `rule_parser.py` adds what only rules may use."""

    keywords: tuple[str, ...] = KEYWORDS

    def __init__(self, text: str) -> None:
        self._text = text
        self._leaves: dict[int, Number | Name] = {}  # by where they start

    def syntax(self) -> ast.expr:
        """Python's tree of the text, with each name and number masked by as many underscores.

        So Python's own keywords, Unicode folding and number formats play no part, and its columns are the text's.
        """
        masked, brackets, is_after_value = "", [], False
        for word in self._words():
            at = word.start()
            is_leaf = word.lastgroup in ("quoted", "suffix", "name") and word[0] not in self.keywords
            if is_after_value and (is_leaf or word[0] == "not"):
                remedy = f"write {word[0].lower()}" if word[0].lower() in self.keywords else LANGUAGE
                if word[0] == "if":
                    remedy = "if and else are only for rules; join conditions with and or or"
                if "not" in (word[0].lower(), self._text[:at].split()[-1].lower()):
                    remedy = "write not in lower case, before the condition that it negates"
                raise error_at(self._text, at, "an operator is missing", remedy)
            if is_leaf:
                self._leaves[at] = self._leaf(word)
            elif word[0] == "(":
                brackets.append(at)
                if len(brackets) > MAX_DEPTH:
                    raise error_at(self._text, at, "it is nested too deeply", _TOO_DEEP)
            elif word[0] == ")":
                if not brackets:
                    raise error_at(self._text, at, "a bracket was never opened", "remove it, or add its (")
                brackets.pop()
            masked = masked.ljust(at) + ("_" * len(word[0]) if is_leaf else self._mask(word))
            is_after_value = is_leaf or word[0] == ")" or word.lastgroup == "duration"
        if brackets:
            raise error_at(self._text, brackets[-1], "a bracket is never closed", "add its )")
        try:
            with _PARSING:
                # An expression cannot begin with spaces, so a bracket stands where a rule has its output's name.
                return ast.parse(f"({masked[1:]})" if masked[0] == " " else masked, mode="eval").body
        except SyntaxError as error:
            at = error.offset - 1 if error.offset else len(masked)
            raise error_at(self._text, at, "a name or a number is missing", LANGUAGE) from None
        except (RecursionError, MemoryError):  # how Python's parser reports too much nesting
            raise error_at(self._text, 0, "it is nested too deeply", _TOO_DEEP) from None

    def _words(self) -> Iterator[re.Match[str]]:
        before = None
        for word in words_of(self._text):
            if word[0] == "(" and before and before["name"] and before[0] not in (*KEYWORDS, "abs"):
                raise error_at(self._text, before.start(), "an unknown function", _ONLY_ABS)
            yield (before := word)

    def _mask(self, word: re.Match[str]) -> str:
        """What Python sees of a word that is neither a name nor a number."""
        return word[0]

    def condition(self, node: ast.expr, depth: int) -> Node:
        """Convert a node that stands where true or false is needed."""
        tree = self._convert(node, depth)
        if not any(names_in(tree)):
            remedy = "each part of a condition needs a name, as in temp < 5 or temp > 30"
            raise self._error(node, "this can never change", remedy)
        if isinstance(tree, Operation) and tree.operator in ARITHMETIC:
            remedy = "compare it with something, or put a name with a hyphen in backticks, as in `flow-rate`"
            raise self._error(node, "a sum is neither true nor false", remedy)
        return tree

    def _convert(self, node: ast.expr, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise self._error(node, "it is nested too deeply", _TOO_DEEP)
        at, depth = node.col_offset, depth + 1
        match node:
            case ast.Name(mask) if not mask.strip("_"):  # a mask can run into a keyword, as in `a`and
                return self._leaves[at]
            case ast.BoolOp(operator, parts):
                return Operation(_OPERATORS[type(operator)], tuple(self.condition(part, depth) for part in parts), at)
            case ast.UnaryOp(ast.Not(), operand):
                return Operation("not", (self.condition(operand, depth),), at)
            case ast.UnaryOp(sign, operand):
                factor = Number(-1.0 if isinstance(sign, ast.USub) else 1.0)
                return self._arithmetic(node, "*", factor, self._convert(operand, depth))
            case ast.BinOp(left, operator, right):
                sides = (self._convert(side, depth) for side in (left, right))
                return self._arithmetic(node, _OPERATORS[type(operator)], *sides)
            case ast.Compare():
                return self._comparison(node, depth)
            case ast.Call(ast.Name() as function, [argument]) if self._leaves.get(function.col_offset) == Name("abs"):
                return self._folded(node, Operation("abs", (self._convert(argument, depth),), at))
            case ast.Call():
                raise self._error(node, "an unknown function", _ONLY_ABS)
        raise self._error(node, "it cannot be read", LANGUAGE)

    def _comparison(self, node: ast.Compare, depth: int) -> Node:
        """`a < b < c` is `a < b and b < c`."""
        sides = [self._convert(side, depth) for side in (node.left, *node.comparators)]
        # The middle is used twice, so chains within chains would double the work at each level.
        for middle in node.comparators[:-1]:
            if any(isinstance(inner, ast.Compare) for inner in ast.walk(middle)):
                raise self._error(middle, "a condition stands inside a chain of comparisons", "join them with and")
        links = tuple(
            Operation(_OPERATORS[type(operator)], pair, node.col_offset)
            for operator, pair in zip(node.ops, pairwise(sides), strict=True)
        )
        return links[0] if len(links) == 1 else Operation("and", links, node.col_offset)

    def _arithmetic(self, node: ast.expr, operator: str, left: Node, right: Node) -> Node:
        if operator == "*" and not (isinstance(left, Number) or isinstance(right, Number)):
            raise self._error(node, "a product of two readings", "multiply only by a number")
        if operator == "/" and not (isinstance(right, Number) and right.value):
            raise self._error(node, "a division by a reading or by 0", "divide only by a number other than 0")
        return self._folded(node, Operation(operator, (left, right), node.col_offset))

    def _folded(self, node: ast.expr, operation: Operation) -> Node:
        """The operation, or its result if it has only numbers."""
        if all(isinstance(operand, Number) for operand in operation.operands):
            return self._number(evaluator(operation, [])([]), node.col_offset)
        return operation

    def _leaf(self, word: re.Match[str]) -> Number | Name:
        if word["number"]:
            return self._number(float(word["number"]), word.start())
        if word[0].lower() in _TRUTHS:
            return Number(_TRUTHS[word[0].lower()])
        return Name(word[0].strip("`"), word.start())

    def _number(self, value: float, at: int) -> Number:
        if not isfinite(value):
            raise error_at(self._text, at, "a number is too large", "keep it below 1e308")
        return Number(value)

    def _error(self, node: ast.expr, found: str, expected: str) -> InvalidError:
        return error_at(self._text, node.col_offset, found, expected)
