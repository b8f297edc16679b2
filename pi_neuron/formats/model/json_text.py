"""Reading JSON strictly, and laying it out for people."""

import codecs
import json
import re

import orjson

from pi_neuron.errors import InvalidError, TooLargeError, shown
from pi_neuron.files import decode

MAX_BYTES = 16 * 1024 * 1024
# An empty list takes 3 bytes in the text and 20 times that in memory.
MAX_PUNCTUATION = 2_000_000

_NOT_FINITE = re.compile(r"[-+]?(nan|inf(inity)?)\b", re.IGNORECASE)
_WORD = re.compile(r"[\w.+-]{1,40}|.", re.DOTALL)
_KEY_OR_BRACE = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*+:)?|[{}]')


def parse_json(content: bytes) -> object:
    """The document in `content`, which has only finite numbers and no key twice in one object."""
    if len(content) > MAX_BYTES:
        raise TooLargeError("JSON", f"found {len(content):,} bytes", f"the limit is {MAX_BYTES:,}")
    if len(content) > MAX_PUNCTUATION and (count := sum(map(content.count, b",[{"))) > MAX_PUNCTUATION:
        found = f"found {count:,} commas and opening brackets"
        raise TooLargeError("JSON", found, f"the limit is {MAX_PUNCTUATION:,}")
    try:
        document = orjson.loads(content.removeprefix(codecs.BOM_UTF8))
        rewritten = orjson.dumps(document)
    except orjson.JSONDecodeError as error:
        raise _syntax_error(decode(content, "JSON"), error) from None
    except orjson.JSONEncodeError:
        raise _too_deep() from None
    # orjson keeps the last of two equal keys without an error, but then a colon is missing from what it writes.
    if rewritten.count(b":") != content.count(b":") or b"\\" in content:
        _refuse_repeated_keys(decode(content, "JSON"))
    return document


def readable(value: object, indent: bytes = b"") -> bytes:
    """JSON with each innermost list or object on a line of its own."""
    inner = indent + b"  "
    if isinstance(value, dict) and any(isinstance(item, list) for item in value.values()):
        brackets = b"{}"
        lines = [orjson.dumps(key) + b": " + readable(item, inner) for key, item in value.items()]
    elif isinstance(value, list) and not {list, dict}.isdisjoint(map(type, value)):
        brackets = b"[]"
        lines = [readable(item, inner) for item in value]
    else:
        return json.dumps(value, ensure_ascii=False).encode()
    return b"%c\n%b\n%b%c" % (brackets[0], b",\n".join(inner + line for line in lines), indent, brackets[1])


def _syntax_error(text: str, error: orjson.JSONDecodeError) -> InvalidError:
    if not text.strip():
        return InvalidError("JSON", "found nothing", "it should be a JSON document")
    if "depth" in error.msg or "recursion" in error.msg:
        return _too_deep()
    position = error.pos - 1 if text[error.pos - 1 : error.pos] in ("-", "+") else error.pos
    word = _WORD.match(text, position)
    found = f"found {shown(word[0])}" if word else "the text ends early"
    if _NOT_FINITE.match(text, position) or "infinity" in error.msg:
        return InvalidError(_place(text, position), found, "it should be a finite number")
    return InvalidError(_place(text, position), found, f"it should be valid JSON ({error.msg})")


def _refuse_repeated_keys(text: str) -> None:
    open_objects: list[set[str]] = []
    for token in _KEY_OR_BRACE.finditer(text):
        if token[0] == "{":
            open_objects.append(set())
        elif token[0] == "}":
            open_objects.pop()
        elif token[2]:
            key = orjson.loads(token[1])
            if key in open_objects[-1]:
                raise InvalidError(_place(text, token.start()), f"found the key {shown(key)} again", "give it once")
            open_objects[-1].add(key)


def _too_deep() -> InvalidError:
    return InvalidError("JSON", "lists or objects are nested too deeply", "a model needs five levels")


def _place(text: str, position: int) -> str:
    line, column = text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position)
    return f"line {line}, column {column}"
