"""Reading weights a row at a time must give what the full parser gives: the same model, or the same error."""

import random

from pi_neuron import InvalidError, Layer, Network
from pi_neuron.formats.model import model_json
from pi_neuron.formats.model.json_text import parse_json
from pi_neuron.formats.model.weight_rows import split_weights

NETWORK = Network(["a", '"weights":[[1]]'], [Layer([[1, -2.5], [1e-300, 4]], [0, 1]), Layer([[5, 6]], [7])], ["y"])
LAYOUTS = [model_json.dumps(NETWORK), model_json.file_content(NETWORK).replace(b"\n", b"\r\n")]
SLIPS = [b"", b" ", b",", b"[", b"]", b"[]", b"true", b"false", b"null", b'"1"', b"1e999", b"9", b'"weights":[[1,2]],']


def outcome(read, content):
    try:
        return read(content)
    except InvalidError as error:
        return str(error)


def test_both_layouts_are_read_by_rows():
    for content in LAYOUTS:
        rest, matrices = split_weights(content)
        assert model_json.from_document(parse_json(rest), matrices) == NETWORK


def test_a_slip_anywhere_has_the_same_outcome_as_with_the_full_parser():
    chance = random.Random(0)
    for content in LAYOUTS:
        for place in range(len(content)):
            for slip in SLIPS:
                edited = content[:place] + slip + content[place + chance.choice([0, 1, 1, 3]) :]
                in_full = outcome(lambda text: model_json.from_document(parse_json(text)), edited)
                assert outcome(model_json.loads, edited) == in_full, edited
