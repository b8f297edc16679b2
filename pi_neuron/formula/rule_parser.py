"""Parses a rule, such as "fan = satlin(temp - 25) if not door else 0": a formula for an output."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from pi_neuron.errors import InvalidError, shown, suggest
from pi_neuron.formula.parser import MAX_DEPTH, Formula, Parser, refuse_too_long
from pi_neuron.formula.tree import Name, Node, Number, Operation
from pi_neuron.formula.words import RULE_KEYWORDS, error_at, words_of
from pi_neuron.validation import parse_duration

_IF_ELSE = "write 1 if temp < target else 0"
_HEAD = re.compile(r"(?:`(?P<quoted>[^`]+)`|(?P<name>[\w-]+))\s*=(?![=<>])")


@dataclass(frozen=True)
class Signature:
    """How a function is called. In the tree, its arguments are followed by a number for each of its options."""

    usage: str
    arguments: range = range(1, 2)  # how many it takes
    options: Mapping[str, float] = field(default_factory=dict)  # each with its default
    durations: tuple[str, ...] = ()  # the options that are given as '10m', and kept as seconds


def parse_rule(text: str, functions: Mapping[str, Signature]) -> tuple[str, Formula]:
    """The output's name, and its formula. `a if c else b` becomes the operation "if" on a, c and b."""
    refuse_too_long(text)
    head = _HEAD.match(text := text.strip())
    if head is None or head.end() == len(text):
        remedy = "write an output, = and a formula, as in heater = temp < target"
        raise InvalidError("", f"{shown(text)} is not a rule", remedy)
    return head["quoted"] or head["name"], Formula(text, _RuleParser(text, head.end(), functions).tree())


class _RuleParser(Parser):
    keywords = RULE_KEYWORDS

    def __init__(self, text: str, start: int, functions: Mapping[str, Signature]) -> None:
        super().__init__(text)
        self._start, self._functions = start, functions
        self._options: dict[int, re.Match[str]] = {}  # by where they start

    def tree(self) -> Node:
        return self._convert(self.syntax(), 0)

    def _words(self) -> Iterator[re.Match[str]]:
        """Also refuses a comma or an option that is out of place, and an `if` without its `else`."""
        in_call, open_ifs, before = [False], list[int](), None
        for word in words_of(self._text, self._start, of_rule=True):
            if word[0] == "(":
                in_call.append(bool(before and before["name"] and before[0] not in self.keywords))
            elif word[0] == ")":
                in_call = in_call[:-1] or [False]
            elif word["comma"] and not in_call[-1]:
                remedy = "write decimals with a point, as in 0.5, and give each rule its own quotes"
                raise error_at(self._text, word.start(), "unexpected ','", remedy)
            elif word["option"]:
                if not (before and before["comma"]):
                    raise error_at(self._text, word.start(), "unexpected '='", "compare with ==")
                self._options[word.start()] = word
            elif word[0] == "else" and not open_ifs:
                raise error_at(self._text, word.start(), "an else has no if", _IF_ELSE)
            elif word[0] in ("if", "else"):
                open_ifs = [*open_ifs, word.start()] if word[0] == "if" else open_ifs[:-1]
            yield (before := word)
        if open_ifs:
            raise error_at(self._text, open_ifs[-1], "an if has no else", _IF_ELSE)

    def _mask(self, word: re.Match[str]) -> str:
        return "_=" + "_" * bool(word["duration"]) if word["option"] else word[0]

    def _convert(self, node: ast.expr, depth: int) -> Node:
        match node:
            case ast.IfExp(test, a, b) if depth <= MAX_DEPTH:
                parts = self._convert(a, depth + 1), self.condition(test, depth + 1), self._convert(b, depth + 1)
                return Operation("if", parts, node.col_offset)
            case ast.Call() if depth <= MAX_DEPTH:
                return self._call(node, depth + 1)
        return super()._convert(node, depth)

    def _call(self, node: ast.Call, depth: int) -> Node:
        function = self._leaves.get(node.func.col_offset)
        if not (isinstance(node.func, ast.Name) and isinstance(function, Name)):
            raise self._error(node, "an operator is missing", "multiply with *")
        if function.name not in self._functions:
            remedy = suggest(function.name, self._functions)
            if function.name == "softmax":
                remedy = "softmax takes a whole layer; the first of two shares is sigmoid(a - b)"
            elif function.name in ("compet", "argmax"):
                remedy = f"{function.name} takes a whole layer; the first of three wins when a >= b and a >= c"
            elif function.name.lower() in self.keywords:
                remedy = f"write {function.name.lower()}"
            raise self._error(node, "an unknown function", remedy)
        signature = self._functions[function.name]
        if len(node.args) not in signature.arguments:
            raise self._error(node, "the wrong number of arguments", f"write {signature.usage}")
        given: dict[str, float] = {}
        for keyword in node.keywords:
            word = self._options[keyword.col_offset]
            if (name := word["option"]) in given or name not in signature.options:
                found = f"{name} is given twice" if name in given else f"{function.name} has no option {shown(name)}"
                raise error_at(self._text, word.start(), found, f"write {signature.usage}")
            given[name] = self._option(word, keyword.value, name in signature.durations, depth)
        arguments = [self._convert(argument, depth) for argument in node.args]
        options = map(Number, ({**signature.options} | given).values())
        return Operation(function.name, (*arguments, *options), node.col_offset)

    def _option(self, word: re.Match[str], value: ast.expr, is_duration: bool, depth: int) -> float:
        number = None if word["duration"] else self._convert(value, depth)
        if isinstance(number, Number) and not (is_duration and number.value):
            return number.value
        if not is_duration:
            raise error_at(self._text, word.start(), f"{word['option']} is not a number", "give one, such as 0.2")
        typed = f"{number.value:g}" if isinstance(number, Number) else (word["duration"] or "").strip("'\"")
        try:
            return parse_duration(typed if isinstance(value, ast.Name) or number else "")
        except ValueError as error:
            raise error_at(self._text, word.start(), f"{word['option']} is not a duration", str(error)) from None

    def _arithmetic(self, node: ast.expr, operator: str, left: Node, right: Node) -> Node:
        """Products are left to the compiler, which knows whether a factor is a constant or a condition."""
        if isinstance(left, Number) and isinstance(right, Number):
            return super()._arithmetic(node, operator, left, right)
        return Operation(operator, (left, right), node.col_offset)
