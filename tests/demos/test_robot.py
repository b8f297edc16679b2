from math import inf, pi

import pytest

from pi_neuron import Layer, Network
from pi_neuron.demos.robot import room
from pi_neuron.demos.robot.world import RADIUS, START, RobotWorld
from tests.demos.closed_loop import ClosedLoop, retrained, shipped

# Each has a wall somewhere to the right.
STARTS = [(START, 0), (2 + 0.25j, -0.3), (0.55 + 1.6j, -1.3), (2.6 + 1j, pi), (1.2 + 2.15j, 2.8)]


@pytest.fixture(scope="module", params=["shipped", "retrained"])
def network(request, tmp_path_factory):
    return shipped("robot") if request.param == "shipped" else retrained("robot", tmp_path_factory.mktemp("robot"))


@pytest.mark.parametrize(("power", "latency"), [(0.75, 0.04), (1, 0.04), (1.25, 0.1)], ids=["weak", "usual", "strong"])
@pytest.mark.parametrize(("position", "heading"), STARTS)
def test_it_laps_the_room_along_the_wall(network, position, heading, power, latency):
    world = RobotWorld(position, heading, power, seed=STARTS.index((position, heading)))
    for now in ClosedLoop("robot", world, network, latency).ticks(200):
        assert world.collisions == 0
        assert RADIUS + 0.05 < room.clearance(world.position) < 0.6, now
        if world.laps == 2:
            return
    pytest.fail(f"only {world.laps} laps")


def test_driving_straight_on_ends_in_a_collision_and_no_lap():
    world = RobotWorld()
    ClosedLoop("robot", world, Network(["front"], [Layer([[0], [0]], [0.6, 0.6], "linear")], ["left", "right"])).run(60)
    assert world.collisions > 3
    assert world.laps == 0


@pytest.mark.parametrize("sensor", ["front", "side"])
def test_a_dead_sensor_stops_both_motors(sensor):
    loop = ClosedLoop("robot", RobotWorld(), shipped("robot"))
    loop.run(2)
    assert min(loop.outputs.values()) > 0.3
    loop.touched.add(sensor)  # it falls silent
    loop.run(0.55)
    assert loop.outputs == {"left": 0, "right": 0}


def test_an_echo_comes_from_the_nearest_wall_unless_it_glances_off():
    assert room.echo(1 + 0.5j, -pi / 2) == pytest.approx(0.5)
    assert room.echo(2.5 + 0.5j, pi / 2) == pytest.approx(0.9)
    assert room.echo(1 + 0.1j, -0.4) == inf
