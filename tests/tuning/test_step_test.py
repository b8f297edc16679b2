"""The step test finds its own way on plants that it knows nothing of, and records what the twin needs."""

from dataclasses import replace

import pytest

from pi_neuron.errors import ConflictError
from pi_neuron.tuning.identify import identify
from tests.tuning.exploring import Exploration, Plant, goal_text

PWM, COOLER = 'type = "pwm"\npin = 17', 'type = "pwm"\npin = 27'
RELAY = 'type = "relay"\npin = 22\nactive_low = false\nmin_on = "2m"\nmin_off = "5m"'
HEATER = goal_text({"heater": PWM})
FRIDGE = goal_text({"fridge": RELAY}, (2, 12), cutoffs={"fridge": ["below = 0"]})
PAIR = goal_text({"heater": PWM, "fridge": RELAY}, (10, 25), cutoffs={"fridge": ["below = 5"]})
PAIR += '[[interlocks]]\noutputs = ["heater", "fridge"]\nwait = "3m"\n'
POT = Plant({"heater": 100}, 600, 20, 15)
BOX = Plant({"heater": 20, "fridge": -25}, 5000, 200, 60, every=10)

# A config, its plant, and the most minutes that the test may take.
PLANTS = {
    "quick": (HEATER, Plant({"heater": 100}, 8, 0.5, 0.3, every=0.1), 0.5),
    "pot": (HEATER, POT, 10),
    "long dead time": (HEATER, Plant({"heater": 90}, 100, 10, 60), 20),
    "mostly dead time": (HEATER, Plant({"heater": 90}, 20, 5, 60), 30),
    "two lags alike": (HEATER, Plant({"heater": 68}, 135, 128, 11, noise=0.01), 15),
    "nearly integrating": (HEATER, Plant({"heater": 2000}, 50_000, 30, 20, every=2), 30),
    "floor": (goal_text({"heater": RELAY}, (16, 26)), Plant({"heater": 20}, 40_000, 3000, 1200, 10, 15), 24 * 60),
    "noisy": (HEATER, replace(POT, noise=0.5), 40),
    "coarse": (HEATER, replace(POT, resolution=1, noise=0), 40),
    "weak": (HEATER, replace(POT, gains={"heater": 8}), 40),
    "max_on": (goal_text({"heater": PWM + '\nmax_on = "40s"\nmin_off = "20s"'}), POT, 15),
    "slew and limits": (goal_text({"heater": PWM + "\nslew = 0.05\nlimits = [0, 0.8]"}), POT, 15),
    "hot start": (HEATER, replace(POT, start=78, before=58), 25),
    "start above the range": (HEATER, replace(POT, start=84), 25),
    "start while heating": (HEATER, replace(POT, start=50, before=100), 15),
    "start at the low edge": (HEATER, replace(POT, start=45, ambient=0, before=45), 25),
    "warm fridge": (FRIDGE, Plant({"fridge": -30}, 4000, 150, 60, every=10), 120),
    "cold fridge": (FRIDGE, Plant({"fridge": -30}, 4000, 150, 60, every=10, start=3), 120),
    "pair": (PAIR, BOX, 240),
    "pair in a hot room": (PAIR, replace(BOX, ambient=28, start=20), 240),
    "either way": (
        goal_text({"fan": COOLER}, (30, 80), cutoffs={"fan": ["above = 95", "below = 20"]}),
        Plant({"fan": -60}, 300, 10, 10, ambient=75),
        10,
    ),
    "hot start, with a cut-off on each side": (
        goal_text({"heater": PWM}, cutoffs={"heater": ["above = 95", "below = 5"]}),
        replace(POT, start=79.5, lag=3000, gains={"heater": 500}),
        60,
    ),
    "cold start, with a cut-off on each side": (
        goal_text({"heater": PWM}, cutoffs={"heater": ["above = 95", "below = 5"]}),
        POT,
        12,
    ),
    "frost protection as well": (
        goal_text({"heater": PWM}, cutoffs={"heater": ["above = 95", "below = 5\nvalue = 1"]}),
        replace(POT, start=84),
        25,
    ),
    "cut-off follows the set-point": (
        goal_text({"heater": PWM}, cutoffs={"heater": ['when = "temp > temp_target + 2"']}),
        replace(POT, start=45),
        15,
    ),
}


@pytest.mark.parametrize("name", PLANTS)
def test_it_keeps_within_the_range_ends_soon_and_shows_the_plant(name, tmp_path):
    text, plant, minutes = PLANTS[name]
    run = Exploration(tmp_path, text, temp=replace(plant)).run()
    goal, readings = run.config.goals[0], run.recording.inputs[:, 0]
    low, high = goal.set_point_range(run.config)
    slack = 3 * plant.noise + plant.resolution
    assert min(low, readings[0]) - slack <= readings.min()
    assert readings.max() <= max(high, readings[0]) + slack
    assert "cutoff" not in run.reasons
    assert run.now <= 60 * minutes
    twin = identify(run.recording, run.config, goal).twin
    for output, gain in plant.gains.items():
        found = twin.responses[output]
        assert found.gain / found.lag == pytest.approx(gain / plant.lag, rel=0.3)
        assert found.reaction_time == pytest.approx(plant.dead_time + plant.second_lag, rel=0.3)


def test_goals_take_turns(tmp_path):
    text = HEATER + goal_text({"lamp": COOLER}, held="air")
    run = Exploration(tmp_path, text, temp=replace(POT), air=Plant({"lamp": 70}, 60, 4, 3)).run()
    heater, lamp = (column.nonzero()[0] for column in run.recording.values.T)
    assert heater[-1] < lamp[0]
    twins = [identify(run.recording, run.config, goal).twin for goal in run.config.goals]
    assert twins[1].responses["lamp"].gain == pytest.approx(70, rel=0.1)


@pytest.mark.parametrize("drift", [0, 1 / 3600, -1 / 3600, 3 / 3600])
def test_it_gives_up_on_a_probe_that_is_out_of_the_pot(drift, tmp_path):
    run = Exploration(tmp_path, HEATER, temp=replace(POT, gains={"heater": 0}, drift=drift))
    with pytest.raises(ConflictError, match=r"heater.*no effect"):
        run.run()
    assert run.recording.values.sum() <= 15 * 60 + 5  # seconds at full power


def test_it_stops_heating_when_the_probe_falls_out_on_the_way(tmp_path):
    run = Exploration(tmp_path, HEATER, temp=(pot := replace(POT)))

    def fall_out():
        if run.rows[-1][-1] == 1:
            pot.gains = {"heater": 0}

    with pytest.raises(ConflictError, match="no longer responds"):
        run.run(fall_out)
    assert run.recording.values.sum() < 200


@pytest.mark.parametrize("start", [50, 75])
def test_a_cut_off_on_the_wrong_side_ends_it(start, tmp_path):
    text = goal_text({"heater": PWM}, cutoffs={"heater": ["below = 5"]})
    run = Exploration(tmp_path, text, temp=replace(POT, ambient=start))
    with pytest.raises(ConflictError, match=r"temp rose .* no cut-off stops it on that side"):
        run.run()
    assert run.recording.inputs[:, 0].max() < 80.5


def test_a_cut_off_on_the_wrong_side_is_named_when_it_leaves_no_room(tmp_path):
    run = Exploration(tmp_path, goal_text({"heater": PWM}, cutoffs={"heater": ["below = 5"]}), temp=replace(POT))
    with pytest.raises(ConflictError, match="If heater raises temp, give it a cut-off with above"):
        run.run()


def test_it_never_heats_a_plant_that_stays_above_the_range(tmp_path):
    run = Exploration(tmp_path, HEATER, temp=replace(POT, ambient=82))
    with pytest.raises(ConflictError, match="temp stays at 8"):
        run.run()
    assert not run.recording.values.any()


@pytest.mark.parametrize(
    "cutoffs",
    [
        [],
        ['when = "heater > 0.9 and temp < 25"\nfor = "5m"'],
        ["below = 5\nvalue = 1"],  # frost protection only ever switches it on
        ["below = 0", "below = 5\nvalue = 1"],
        ["above = 85\nvalue = 0.6"],  # more than the test's first step
    ],
)
def test_each_output_needs_a_cut_off_on_the_held_input(cutoffs, tmp_path):
    run = Exploration(tmp_path, goal_text({"heater": PWM}, cutoffs={"heater": cutoffs}), temp=replace(POT))
    with pytest.raises(ConflictError, match="no cut-off stops it when temp goes too far"):
        run.run()
