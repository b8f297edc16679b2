import json
import math
from contextlib import suppress

import jsonpatch
import numpy as np
import pytest

from pi_neuron import InvalidError, Layer, Network, StorageError, TooLargeError, load, save
from pi_neuron.formats.model.model_json import dumps, from_document, loads, to_document
from pi_neuron.formats.model.schema import ModelDocument
from tests.daemons import one_layer

MODEL = {
    "format": 1,
    "inputs": ["a", {"name": "Temp (°C)", "offset": 20, "scale": 5}],
    "layers": [
        {
            "weights": [[20, 20], [-20, -20]],
            "biases": [-10, 30],
            "activation": ["logsig", {"name": "elu", "alpha": 2}],
        },
        {"weights": [[20, 0]], "biases": [-10]},
    ],
    "outputs": ["led"],
    "checks": [{"inputs": [1, 20], "outputs": [0.99995]}],
}


def changed(path, value, document=MODEL, op="replace"):
    return jsonpatch.apply_patch(document, [{"op": op, "path": path, "value": value}])


def paths(value, path=""):
    yield path
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from paths(item, f"{path}/{key}")


def test_every_way_out_leads_back(tmp_path):
    network = from_document(MODEL)
    save(network, tmp_path / "model.json")
    assert load(str(tmp_path / "model.json")) == loads(dumps(network)) == network
    assert json.loads(dumps(network)) == to_document(network)
    assert "        [20.0, 20.0]," in (tmp_path / "model.json").read_text("utf-8").splitlines()


def test_every_bit_of_a_weight_survives(tmp_path):
    weights = np.frombuffer(np.random.default_rng(0).bytes(8 * 5000))
    weights = np.append(weights[np.isfinite(weights)], [5e-324, 1.7976931348623157e308, 2.0**63, 0.1])
    layer = Layer(np.asfortranarray([weights, weights]), [0, 0])
    network = Network([f"x{index}" for index in range(len(weights))], [layer], ["y", "z"])
    save(network, tmp_path / "model.json")
    for copy in (loads(dumps(network)), load(tmp_path / "model.json")):
        assert copy.layers[0].weights[1].tobytes() == weights.tobytes()


def test_formatting_does_not_change_the_digest():
    text = "\ufeff" + json.dumps(MODEL, indent="\t", sort_keys=True).replace("\n", "\r\n").replace("30", "3e1")
    assert loads(text.encode()).digest == from_document(MODEL).digest


def test_names_are_ordinary_text_however_an_accent_was_typed():
    for typed, kept in [("tempe\u0301rature", "temp\u00e9rature"), ("50\u00a0%", "50\u00a0%")]:
        assert from_document(changed("/inputs/0", typed)).input_names[0] == kept


def test_a_patch_can_replace_what_the_file_left_to_defaults():
    document = to_document(from_document({**MODEL, "checks": []}))
    for path, value in {"gain": 4, "activation": "tanh", "weights/0/1": 2.5}.items():
        document = changed(f"/layers/1/{path}", value, document)
    layer = from_document(document).layers[1]
    assert (layer.gain, layer.activation.name, layer.weights[0, 1]) == (4, "tanh", 2.5)


@pytest.mark.parametrize(
    "value", [True, "1", "NaN", None, [1], {}, math.nan, math.inf, 10**400], ids=lambda v: str(v)[:9]
)
@pytest.mark.parametrize(
    ("path", "where"),
    [
        ("/layers/0/weights/1/0", "layers[0].weights[1][0]"),
        ("/layers/1/biases/0", "layers[1].biases[0]"),
        ("/layers/0/activation/1/alpha", "layers[0].activation[1].alpha"),
        ("/inputs/1/scale", "inputs[1].scale"),
        ("/checks/0/inputs/1", "checks[0].inputs[1]"),
    ],
)
def test_only_finite_numbers_are_numbers(path, where, value):
    with pytest.raises(InvalidError) as caught:
        from_document(changed(path, value))
    assert caught.value.where == where


@pytest.mark.parametrize(
    ("path", "value", "where", "advice"),
    [
        ("", [], "top level", "keys and values"),
        ("/format", 3, "format", "the number 1"),
        ("/format", True, "format", "the number 1"),
        ("/layers", [], "layers", "at least one"),
        ("/layers/1", {"weights": [[1, 1]], "bias": [0]}, "layers[1]", "did you mean 'biases'"),
        ("/layers/1", {"weights": [[1, 1]]}, "layers[1].biases", "required"),
        ("/layers/1/weights", [], "layers[1].weights", "needs a row"),
        ("/layers/1/weights", [1, 1], "layers[1].weights[0]", "list"),
        ("/layers/1/weights", [[1, 1, 1]], "layers[1].weights", "needs 2, one for each neuron of layers[0]"),
        ("/layers/1/weights", [[1], [1]], "layers[1].biases", "transposed"),
        ("/layers/0/weights/1", [1], "layers[0].weights[1]", "one for each input"),
        ("/layers/0/biases", [1], "layers[0].biases", "needs 2"),
        ("/layers/0/activation", "sigmod", "layers[0].activation", "did you mean 'sigmoid'"),
        ("/layers/0/activation", ["tanh"], "layers[0].activation", "a list of 2"),
        ("/layers/0/activation", 3, "layers[0].activation", "a name, or an object"),
        ("/layers/0/activation/0", "softmax", "layers[0].activation[0]", "whole layer"),
        ("/layers/0/activation/1", {"name": "elu", "nu": 1}, "layers[0].activation[1]", "only alpha"),
        (
            "/layers/0/activation",
            {"name": "generalised_logistic", "nu": 0},
            "layers[0].activation.nu",
            "than 0",
        ),
        ("/inputs/0", "", "inputs[0]", "1 to 64 printable"),
        ("/inputs/0", "x" * 65, "inputs[0]", "1 to 64 printable"),
        ("/inputs/1/name", "a\nb", "inputs[1].name", "1 to 64 printable"),
        ("/inputs/1/name", "a", "inputs[1]", "unique"),
        ("/inputs/1/scale", 0, "inputs[1].scale", "divided"),
        ("/outputs/0", "a", "outputs[0]", "unique"),
        ("/outputs", ["y", "z"], "outputs", "needs 1"),
        ("/checks/0/inputs", [1], "checks[0].inputs", "needs 2"),
        ("/checks/0/outputs/0", 0.5, "checks[0].outputs[0]", "expects 0.5"),
    ],
)
def test_a_mistake_is_located_and_the_remedy_given(path, value, where, advice):
    with pytest.raises(InvalidError) as caught:
        from_document(changed(path, value))
    assert caught.value.where == where
    assert advice in caught.value.expected


def test_no_value_in_any_place_gives_another_kind_of_error():
    values = [None, False, 0, -1e308, 5e-324, "", "\ud800", "tanh", [], [[]], [None], {}, {"name": []}]
    for path in paths(MODEL):
        for value in values:
            with suppress(InvalidError):
                network = from_document(changed(path, value))
                assert loads(dumps(network)) == network


@pytest.mark.parametrize(
    ("path", "value"),
    [("/layers", [None] * 65), ("/checks", [None] * 1001), ("/layers/0/weights", [[None] * 1000] * 500)],
    ids=["layers", "checks", "parameters"],
)
def test_limits_apply_before_the_contents_are_read(path, value):
    with pytest.raises(TooLargeError, match="the limit is"):
        from_document(changed(path, value))


def test_a_flood_of_names_is_refused_before_they_are_read():
    with pytest.raises(InvalidError, match="inputs: found 5,000 names"):
        from_document({**MODEL, "inputs": [None] * 5000, "layers": []})


def test_errors_name_the_file(tmp_path):
    path = tmp_path / "model.json"
    with pytest.raises(InvalidError, match=r"model\.json: No such file"):
        load(path)
    path.write_text("{}")
    with pytest.raises(InvalidError, match=r"model\.json: inputs: missing"):
        load(path)
    with pytest.raises(StorageError, match="writable folder"):
        save(from_document(MODEL), tmp_path / "absent" / "model.json")


def test_the_schema_describes_every_form_of_activation():
    forms = ModelDocument.model_json_schema()["$defs"]["LayerDocument"]["properties"]["activation"]["anyOf"]
    assert [form.get("type", "object") for form in forms] == ["string", "object", "array"]


def test_memories_and_a_period_are_kept_and_are_part_of_the_digest():
    changes = [{}, {"period": 5}, {"period": 6}]
    for memory in ({"of": "heater"}, {"of": "fan"}, {"of": "fan", "delay": 3}, {"of": "fan", "smoothing": 3}):
        changes.append({"inputs": [{"name": "x", **memory}]})
    networks = [from_document(one_layer(["x"], ["y"], [[1]], [0]) | change) for change in changes]
    assert len({network.digest for network in networks}) == len(changes)
    assert [to_document(network)["format"] for network in networks] == [1] + [2] * 6
    assert [loads(dumps(network)) for network in networks] == networks


@pytest.mark.parametrize(
    ("change", "where"),
    [
        ({"period": 0}, "period"),
        ({"period": "5s"}, "period"),
        ({"inputs": [{"name": "x", "smoothing": 3}]}, "inputs[0].smoothing"),
        ({"inputs": [{"name": "x", "of": "y", "delay": -1}]}, "inputs[0].delay"),
        ({"inputs": [{"name": "x", "of": "x"}]}, "inputs[0].of"),
        ({"outputs": [{"name": "y", "of": "x"}]}, "outputs[0].of"),
        ({"inputs": [{"name": f"m{index}", "of": "y"} for index in range(65)]}, "inputs"),
    ],
)
def test_a_wrong_memory_or_period_is_located(change, where):
    with pytest.raises(InvalidError) as caught:
        from_document(one_layer(["x"], ["y"], [[1]], [0]) | change)
    assert caught.value.where == where
