"""`set` and `override`, against a real daemon."""

from tests.daemons import one_layer

CONFIG = """
inputs.target = {type = "setting", initial = 8, valid = [2, 30]}
inputs.door = {type = "remote", fallback = 0}
outputs.fan = {type = "digital", pin = 17}
outputs.heater = {type = "relay", pin = 18, active_low = false, min_off = "1h"}
"""
MODEL = one_layer(["target", "door"], ["fan", "heater"], [[0, 0], [0, 0]], [-9, -9])


def test_set_changes_all_of_the_inputs_or_none(new_daemon):
    daemon = new_daemon(CONFIG, MODEL).start()
    assert "target  21.5" in daemon.cli("set", "target", "=", "21,5", "door=ON").stdout
    for words, message in {
        "door=off target=99": "the valid range is 2 to 30",
        "targt=9": "did you mean 'target'?",
        "target 9": "write NAME=VALUE",
        "target=9C": "a number with no unit",
        "door=1,500": "write 1500 or 1.500",
    }.items():
        result = daemon.cli("set", *words.split())
        assert result.returncode == 1 and message in result.stderr
    assert [reading["value"] for reading in daemon.state()["inputs"].values()] == [21.5, 1]


def test_override_says_what_came_of_it(new_daemon):
    daemon = new_daemon(CONFIG, MODEL).start()
    printed = daemon.cli("override", "fan=on", "heater=1", "--for", "10m").stdout
    assert "fan is overridden to 1. " in printed and 500 < daemon.state()["outputs"]["fan"]["remaining"] <= 600
    assert "heater is overridden to 1, but a guard has it at 0" in printed and "minimum off time" in printed
    assert "--for: found '10'; a duration needs a unit" in daemon.cli("override", "fan=1", "--for", "10").stderr
    result = daemon.cli("override", "fan=auto", "pump=1")
    assert "fan is not overridden" in result.stdout and "no such output" in result.stderr
    assert daemon.output("fan") == (0, "network")
    daemon.cli("override", "fan=1")
    assert daemon.state()["outputs"]["fan"]["remaining"] > 3000
