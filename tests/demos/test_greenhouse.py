from itertools import groupby

import pytest

from pi_neuron import Layer, Network, prove
from pi_neuron.demos.greenhouse.world import DAY, GreenhouseWorld, Weather
from tests.demos.closed_loop import ClosedLoop, config_of, retrained, shipped

USUAL, OVERCAST, SUNNY = Weather(), Weather(night=9, noon=11, sunshine=0), Weather(night=10, noon=14, sunshine=40)


@pytest.fixture(scope="module", params=["shipped", "retrained"])
def network(request, tmp_path_factory):
    if request.param == "shipped":
        return shipped("greenhouse")
    return retrained("greenhouse", tmp_path_factory.mktemp("greenhouse"))


def greenhouse(network, target=22, **world):
    loop = ClosedLoop("greenhouse", GreenhouseWorld(**world), network)
    loop.set("target", target)
    return loop


def always(heater, fan):
    return Network(["temp"], [Layer([[0], [0]], [heater, fan], "linear")], ["heater", "fan"])


@pytest.mark.parametrize("weather", [USUAL, OVERCAST, SUNNY], ids=["usual", "overcast", "sunny"])
@pytest.mark.parametrize(("target", "start"), [(19, 28), (22, 12), (26, 24)])
def test_it_holds_the_set_point_through_a_day(network, weather, target, start):
    loop = greenhouse(network, target, weather=weather, inside=start)
    loop.run(DAY / 2)
    day = [(loop.world.inside, loop.world.humidity, loop.outputs) for _ in loop.ticks(DAY)]
    temps, humidities, outputs = zip(*day, strict=True)
    assert target - 1 < min(temps) < max(temps) < target + 2
    assert max(humidities) < 90
    assert not any(now["heater"] and now["fan"] for now in outputs)
    spells = [len(list(ticks)) / loop.config.loop.rate for _, ticks in groupby(now["heater"] for now in outputs)]
    assert min(spells[1:-1]) >= 9.9


def test_left_alone_the_box_is_far_from_the_set_point():
    loop = greenhouse(always(0, 0), weather=SUNNY)
    temps = [loop.world.inside for _ in loop.ticks(2 * DAY)]
    assert min(temps) < 15
    assert max(temps) > 26


def test_the_fan_and_the_heater_both_work_in_the_first_minute():
    loop = greenhouse(shipped("greenhouse"))
    loop.run(5)
    assert loop.outputs["fan"] > 0.3
    assert any(loop.outputs["heater"] for _ in loop.ticks(55))


def test_a_network_that_always_heats_cannot_cook_the_seedlings():
    loop = greenhouse(always(1, 0), weather=SUNNY)
    assert 35 < max(loop.world.inside for _ in loop.ticks(2 * DAY)) < 36.5


def test_a_heater_that_never_catches_up_gets_its_rest():
    loop = greenhouse(shipped("greenhouse"), weather=Weather(night=-5, noon=-5, sunshine=0), inside=0)
    loop.run(615)
    assert loop.reasons["heater"] == "max_on"


def test_great_heat_locks_the_heater_out():
    loop = greenhouse(shipped("greenhouse"), inside=50)
    loop.run(5)
    assert loop.outputs == {"heater": 0, "fan": 1}
    loop.run(200)
    assert loop.world.inside < 20
    assert (loop.outputs["heater"], loop.reasons["heater"]) == (0, "cutoff")


@pytest.mark.parametrize(("sensor", "heater"), [("temp", 0), ("humidity", 1)])
def test_heating_needs_the_temperature_but_not_the_humidity(sensor, heater):
    loop = greenhouse(shipped("greenhouse"), inside=12)
    loop.run(15)
    loop.set(sensor)
    loop.run(1)
    assert loop.outputs["heater"] == heater


def test_the_weights_meet_the_requirements(network):
    assert [each.verdict for each in prove(config_of("greenhouse"), network).requirements] == ["holds", "holds"]
