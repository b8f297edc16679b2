from math import isfinite

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pi_neuron.mqtt.payloads import (
    ABSENT,
    as_number,
    as_reading,
    document_in,
    field_in,
    last_seen_in,
    status_in,
    word_in,
    written,
)


@pytest.mark.parametrize(
    ("payload", "number"),
    [
        (b" 21.5\r\n", 21.5),
        (b'"-3"', -3),
        (b"1E-3", 0.001),
        (b"ON", 1),
        (b"true", 1),
        (b"Off", 0),
        (b"\xef\xbb\xbf7", 7),
    ],
)
def test_plain_readings(payload, number):
    assert as_number(word_in(payload)) == number


@pytest.mark.parametrize(
    "text", ["", "unavailable", "None", "NaN", "inf", "1e999", "21,5", "1_000", "٣", "21 °C", "[1]"]
)
def test_rubbish_is_no_reading(text):
    assert as_number(word_in(text.encode())) is None


@pytest.mark.parametrize(
    ("payload", "path", "number"),
    [
        (b'{"t": 21, "h": NaN}', "t", 21),
        (b'{"t": "21.5"}', "t", 21.5),
        (b'{"contact": false}', "contact", 0),
        (b'{"SDS0X1": {"PM2.5": 4}}', "SDS0X1.PM2.5", 4),
        (b'{"ENERGY": {"Power": [40, 7]}}', "ENERGY.Power.1", 7),
        (b'{"t": NaN}', "t", None),
        (b'{"t": {"c": 1}}', "t", None),
        (b'{"probe": null}', "probe.t", None),
        (b"21", "t", None),
        pytest.param(b'{"t": %s}' % (b"9" * 5000), "t", None, id="huge"),
        pytest.param(b"[" * 60_000, "t", None, id="deep"),
    ],
)
def test_fields(payload, path, number):
    found = field_in(document_in(payload), path)
    assert found is not ABSENT
    assert as_number(found) == number


@pytest.mark.parametrize(("word", "number"), [("Online", 1), ("offline", 0), ("OPEN", 1), ("closed", 0), ("CLOSE", 0)])
def test_states_are_readings_but_not_commands(word, number):
    assert (as_reading(word), as_number(word)) == (number, None)


@pytest.mark.parametrize("payload", [b"offline", b"Offline\n", b'{"state":"offline"}'])
def test_both_forms_of_availability(payload):
    assert status_in(payload) == "offline"


@pytest.mark.parametrize(
    "stamp",
    [
        "2024-05-01T10:00:00.000Z",
        "2024-05-01T12:00:00+02:00",
        "2024-05-01T06:30:00.000-0330",
        1714557600e3,
        1714557600.0,
    ],
)
def test_every_format_of_last_seen(stamp):
    assert last_seen_in({"last_seen": stamp}) == 1714557600


@pytest.mark.parametrize("stamp", [None, "", "N/A", "0001-01-01", {}, float("nan")])
def test_rubbish_is_no_last_seen(stamp):
    assert last_seen_in({"last_seen": stamp}) is None


def test_a_message_about_something_else_is_no_news():
    assert field_in({"battery": 80}, "t") is ABSENT


@settings(derandomize=True, database=None, deadline=None)
@given(st.binary() | st.text('{}[]":,.at019eE-').map(str.encode))
def test_any_payload_gives_a_finite_number_or_none(payload):
    for found in (word_in(payload), field_in(document_in(payload), "a.t")):
        assert as_number(found) is None or isfinite(as_number(found))


def test_numbers_are_written_plainly():
    assert [*map(written, (1.0, -0.0, 0.1 + 0.2, 101325.125, float("nan")))] == [
        "1",
        "0",
        "0.3",
        "101325.125",
        "unavailable",
    ]
