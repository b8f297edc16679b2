import json

import pytest

from pi_neuron import InvalidError, TooLargeError
from pi_neuron.formats.model.json_text import MAX_BYTES, parse_json


@pytest.mark.parametrize("word", ["NaN", "nan", "Infinity", "-Infinity", "-inf", "1e999", "-1e999", "9" * 400])
def test_a_number_that_is_not_finite_is_located(word):
    with pytest.raises(InvalidError) as caught:
        parse_json(f'\ufeff{{"é°":\n ["°", {word}]}}'.encode())
    assert str(caught.value) == f"line 2, column 8: found '{word[:40]}'; it should be a finite number"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b" \n", "found nothing"),
        (b'{"a": [1, 2', "line 1, column 12: the text ends early"),
        (b'{"a": 1\n "b": 2}', "line 2, column 2"),
        (b'{"a": [1,]}', "trailing comma"),
        (b"{'a': 1}", "line 1, column 2"),
        (b'{"a":\n"\xb0C"}', "line 2 is not UTF-8"),
        ('{"a": 1}'.encode("utf-16"), "save the file as UTF-8"),
        (b'["\\ud800"]', "line 1"),
        (b"[" * 300 + b"]" * 300, "nested too deeply"),
        (b"[" * 100_000 + b"]" * 100_000, "nested too deeply"),
        (b'{"a": {"b": 1},\n"a": 2}', "line 2, column 1: found the key 'a' again"),
        (b'{"a": 1, "\\u0061": "\\u003a"}', "found the key 'a' again"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_broken_text_is_explained(content, message):
    with pytest.raises(InvalidError, match=message):
        parse_json(content)


def test_keys_may_repeat_in_other_objects_and_inside_text():
    document = {"a": {"a": 1, "b": '"a": {'}, "b": [{"a": "\\"}, {"a": "}:"}]}
    assert parse_json(json.dumps(document).encode()) == document


def test_the_size_limit_is_inclusive():
    assert parse_json(b"1".ljust(MAX_BYTES)) == 1
    with pytest.raises(TooLargeError):
        parse_json(b"1".ljust(MAX_BYTES + 1))


def test_a_small_text_that_would_take_much_memory_is_refused_unread():
    with pytest.raises(TooLargeError, match="commas and opening brackets"):
        parse_json(b"[" + b"[]," * 1_000_000)
