"""Splits a formula's text into words, and refuses those that the language lacks."""

import re
from collections.abc import Iterator

from pi_neuron.errors import InvalidError, shown

KEYWORDS = ("and", "or", "not")
RULE_KEYWORDS = (*KEYWORDS, "if", "else")
EXCERPT = 24  # how many characters an error quotes

_WORD = re.compile(
    r"""
    (?P<quoted>`[^`]+`)
    | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)(?P<suffix>\w*)
    | (?P<name>\w+)
    | (?P<mistake>\*\*|//|=<|=>|<>|<<|>>|===|!==)
    | (?P<symbol>[<>=!]=|[-+*/<>()])
    | \S
    """,
    re.VERBOSE,
)
# A rule also has commas, and options such as kp=0.2 or ti='10m'. A shell may have taken the quotes away.
_RULE_WORD = re.compile(
    r"""
    (?P<option>[a-zA-Z]\w*)\s*=(?![=<>])\s*(?P<duration>'[^']*'|"[^"]*"|[0-9.]+\ ?[dhms][\w.]*)?
    | (?P<comma>,)
    |"""
    + _WORD.pattern,
    re.VERBOSE,
)
_QUOTE_NAMES = "a name with a hyphen or a leading digit goes in backticks, as in `flow-rate`"
_NO_UNITS = "write the bare number, in the input's own unit"
_REMEDIES = {
    ("=", "==="): "compare with ==",
    ("&", "∧"): "write and",
    ("|", "∨"): "write or",  # noqa: RUF001
    ("!", "~", "¬"): "write not",
    ("≥", "=>"): "write >=",
    ("≤", "=<"): "write <=",
    ("≠", "<>", "!=="): "write !=",
    ("\N{MINUS SIGN}", "\N{EN DASH}", "\N{EM DASH}"): "write a plain -",
    ("\N{MULTIPLICATION SIGN}", "·"): "write *",
    ("÷", "//"): "write /",
    ("**", "^"): "there are no powers",
    ("°", "℃", "℉"): _NO_UNITS,
    ("%",): f"{_NO_UNITS}; an output at 5% is 0.05",
    (",",): "write decimals with a point, as in 0.5, and join conditions with and or or",
    ("[", "]", "{", "}"): "use round brackets",
    ("`", *"'\"\u2018\u2019\u201c\u201d\u201e\u00b4"): f"there is no text in a formula, and {_QUOTE_NAMES}",
}
LANGUAGE = "use numbers, names, + - * /, abs(), < <= > >= == !=, and, or, not"


def error_at(text: str, at: int, found: str, expected: str) -> InvalidError:
    """An error that gives the place in the text, and quotes what stands there."""
    rest = text[at:]
    excerpt = rest[:EXCERPT] + "..." * (len(rest) > EXCERPT)
    place = f"at character {at + 1}, {shown(excerpt)}" if rest else f"at the end of {shown(text)}"
    return InvalidError("", f"{found} {place}", expected)


def words_of(text: str, start: int = 0, *, of_rule: bool = False) -> Iterator[re.Match[str]]:
    """Each name, number, keyword and symbol. The match's groups say which it is."""
    for word in (_RULE_WORD if of_rule else _WORD).finditer(text, start):
        written = word[0]
        if word["suffix"]:
            raise error_at(text, word.start(), "a number runs into letters", f"{_NO_UNITS}; {_QUOTE_NAMES}")
        if word.lastgroup in (None, "mistake"):
            remedy = next((remedy for signs, remedy in _REMEDIES.items() if written in signs), LANGUAGE)
            raise error_at(text, word.start(), f"unexpected {shown(written)}", remedy)
        yield word
