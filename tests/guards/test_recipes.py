"""The manual's recipes for cut-offs, as printed there, on small simulated plants."""

import re
import tomllib

import pytest

from pi_neuron.config.advice import advice_on
from tests.daemons import one_layer
from tests.docs.pages import Page
from tests.engines import controller_for

PAGE = Page("docs/cutoffs.md")
RECIPES = dict(re.findall(r"### (.*?)\n.*?```toml\n(.*?)```", PAGE.text, re.DOTALL))


@pytest.fixture(params=[0.01, 50], ids=["slow", "usual"])
def recipe(request):
    def start(words, model):
        (text,) = (text for title, text in RECIPES.items() if words in title)
        controller = controller_for(tomllib.loads(text) | {"loop": {"rate": request.param}}, model)
        assert not [advice for advice in advice_on(controller.config) if "set target" in advice]
        return controller

    return start


def always_on(source, output):
    return one_layer([source], [output], [[0]], [1], "linear")


def thermostat(*outputs):
    return one_layer(["temp"], list(outputs), [[-1]] * len(outputs), [20.5] * len(outputs), "satlin")


def switches(controller, seconds, readings_at):
    """Step once a second. Returns the times at which each output went on or off."""
    times = {name: [] for name in controller.config.outputs}
    outputs = dict.fromkeys(times, 0.0)
    for now in range(seconds):
        before, outputs = outputs, controller.step(now, readings_at(now, outputs))
        for name in times:
            times[name] += [now] * (bool(outputs[name]) != bool(before[name]))
    return times


def test_the_limit_follows_the_set_point(recipe):
    controller, temp, peaks = recipe("set-point", always_on("temp", "heater")), 15.0, {}
    for now in range(4000):
        target = 20 if now < 2000 else 28
        temp += 0.03 * controller.step(now, {"temp": temp, "target": target})["heater"] - 0.0005 * (temp - 10)
        peaks[target] = max(peaks.get(target, 0), temp)
    assert peaks == pytest.approx({20: 25, 28: 33}, abs=0.1)
    controller.step(4000, {"temp": 26, "target": 20})
    assert controller.causes["heater"] in PAGE.text


@pytest.mark.parametrize("falls_out_at", [None, 0, 900, 4000])
def test_a_probe_out_of_the_pot_is_caught_and_one_in_it_is_not(recipe, falls_out_at):
    controller = recipe("probe", one_layer(["temp", "target"], ["heater"], [[-0.5, 0.5]], [0.2], "satlin"))
    water = probe = 20.0
    tripped_at = None
    for now in range(0, 6000, 2):
        controller.step(now, {"temp": round(probe * 16) / 16})
        water += 2 * (0.03 * controller.levels["heater"] - 0.0001 * (water - 20))
        probe += ((water if falls_out_at is None or now < falls_out_at else 20) - probe) / 15
        if tripped_at is None and controller.reasons["heater"] == "cutoff":
            tripped_at = now
    if falls_out_at is None:
        assert tripped_at is None and water == pytest.approx(65, abs=1)
    else:
        assert 300 <= tripped_at - falls_out_at <= 500
        assert controller.outputs["heater"] == 0 and "latched" in controller.causes["heater"]
        controller.resume()
        assert controller.outputs["heater"] == 1


def test_a_dry_pump_rests_and_tries_again(recipe):
    def well(now, outputs):
        return {"flow": 12 * outputs["pump"] * (now < 100 or now > 3000)}

    assert switches(recipe("dry", always_on("flow", "pump")), 4000, well) == {"pump": [10, 120, 1920, 1940, 3740]}


def test_the_pump_starts_with_its_boiler_and_runs_on(recipe):
    def room(now, _):
        return {"temp": 15 if 33 <= now < 150 or 250 <= now < 277 else 25}

    times = switches(recipe("boiler", thermostat("boiler")), 600, room)
    assert times == {"boiler": [33, 150, 250, 277], "pump": [33, 457]}


def test_the_heater_waits_for_its_valve(recipe):
    def room(now, _):
        return {"temp": 15 if 33 <= now < 150 or 250 <= now < 270 else 25}

    times = switches(recipe("valve", thermostat("valve", "heater")), 400, room)
    assert times == {"valve": [33, 150, 250, 270], "heater": [63, 150]}


def test_only_a_long_opening_pauses_the_heater(recipe):
    def room(now, _):
        return {"temp": 15, "window": 50 <= now < 79 or 100 <= now < 200 or 400 <= now < 405}

    assert switches(recipe("window", thermostat("heater")), 900, room) == {"heater": [10, 130, 705]}
