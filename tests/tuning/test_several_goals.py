"""A goal's twin takes in another goal's output only if that moves its reading."""

import numpy as np
import pytest

from pi_neuron.config.load import load_config
from pi_neuron.tuning.identify import identify
from pi_neuron.tuning.recordings import read_recordings
from tests.tuning.exploring import Plant, goal_text


def warmed_by(folder, gains):
    """Four rooms under thermostats. Returns the gains in the twin of the first, which the heaters warm by `gains`."""
    heaters = [f"heater{room}" for room in range(4)]
    text = "".join(
        goal_text({name: f'type = "pwm"\npin = {17 + room}'}, held=f"temp{room}") for room, name in enumerate(heaters)
    )
    (folder / "config.toml").write_text(text)
    rooms = [Plant(gains, 900, 60, 20, every=10)]
    rooms += [Plant({heaters[room]: 60}, 700 + 200 * room, 50 * room, 20, every=10) for room in (1, 2, 3)]
    rows, heat = [], dict.fromkeys(heaters, 0)
    for now in range(0, 15_000, 10):
        temps, target = [room.read() for room in rooms], 40 if now % 6000 < 3000 else 50
        for name, temp in zip(heaters, temps, strict=True):
            heat[name] = int(temp < target + (2 if heat[name] else -2))
        rows.append([now, *temps, *heat.values()])
        for room in rooms:
            room.move(heat)
    header = ",".join(["time", *(f"temp{room}" for room in range(4)), *heaters])
    np.savetxt(folder / "log.csv", rows, delimiter=",", header=header, comments="")
    config = load_config(folder / "config.toml")
    twin = identify(read_recordings([folder / "log.csv"], config), config, config.goals[0]).twin
    return {name: response.gain for name, response in twin.responses.items()}


@pytest.mark.parametrize(
    "gains",
    [
        {"heater0": 60},
        {"heater0": 60, "heater2": 10},
        {"heater0": 60, "heater1": 3, "heater2": 3, "heater3": 3},
    ],
)
def test_only_outputs_that_warm_the_room_are_in_its_twin(tmp_path, gains):
    assert warmed_by(tmp_path, gains) == pytest.approx(gains, rel=0.1)
