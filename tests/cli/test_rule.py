import pytest

from pi_neuron import load
from tests.daemons import cli

CONFIG = """
model = "model.json"
[inputs.temp]
type = "remote"
valid = [0, 50]
[outputs.heater]
type = "value"
[outputs."Lüfter-1"]
type = "value"
"""


@pytest.fixture
def config(tmp_path):
    (path := tmp_path / "config.toml").write_text(CONFIG, "utf-8")
    return path


def test_a_first_model_is_made_and_then_added_to(config):
    model = config.with_name("model.json")
    assert "Lüfter-1: left at the safe value" in cli("rule", config, "heater = temp < 20", "-o", model).stdout
    assert "heater: kept as in model.json" in cli("rule", config, "`Lüfter-1` = temp / 50", "-o", model).stdout
    network = load(model)
    assert dict(zip(network.output_names, network.predict([[10]])[0], strict=True)) == {"heater": 1, "Lüfter-1": 0.2}


def test_it_says_whether_the_requirements_hold_and_spares_the_config_s_model(config):
    config.write_text(CONFIG + '[[requirements]]\nwhen = "temp > 21"\nthen = "heater < 0.4"\n', "utf-8")
    model = config.with_name("model.json")
    good = cli("rule", config, "heater = sigmoid(20 - temp)", "-o", model)
    assert (good.returncode, "holds" in good.stdout) == (0, True)
    before = load(model)
    for target in (model, config.with_name("other.json")):
        bad = cli("rule", config, "heater = temp < 30", "-o", target)
        assert (bad.returncode, "is broken" in bad.stdout) == (1, True)
    assert load(model) == before != load(target)


def test_a_rule_that_the_shell_has_split_is_told_to_go_in_quotes(config):
    refused = cli("rule", config, "heater", "=", "1", "-o", config.with_name("model.json"))
    assert refused.returncode != 0
    assert "one pair of quotes" in refused.stderr
