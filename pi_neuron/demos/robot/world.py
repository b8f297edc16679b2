"""A small two-wheeled robot in an L-shaped room."""

from cmath import rect
from collections import deque
from collections.abc import Mapping
from math import copysign, expm1, pi, remainder, tau
from pathlib import Path
from random import Random

from pi_neuron.demos import world
from pi_neuron.demos.robot import room
from pi_neuron.formats.model.model_json import load

RADIUS, WHEELBASE = 0.09, 0.13  # metres
TOP_SPEED = 0.55  # m/s
STALL = 0.15  # a motor does not turn on less power
MOTOR_LAG = 0.1  # seconds
RIGHT_STRENGTH = 0.97  # no two motors are alike

# Where each sensor sits (forwards is real, leftwards is imaginary), and which way it looks.
SENSORS = {"front": (0.08 + 0j, 0.0), "side": (0.05 - 0.06j, -pi / 2)}
NEAREST, FURTHEST, NOISE = 0.02, 1.0, 0.003

START = 1.0 + 0.4j
# A lap passes within NEAR of each of these, in order.
WAYPOINTS = [2.8 + 0.4j, 2.8 + 1.0j, 1.4 + 2.0j, 0.4 + 2.0j, 0.4 + 0.4j, START + 0.4]
NEAR = 0.4
TRAIL_STEP, TRAIL_POINTS = 0.05, 200


class RobotWorld(world.World):
    suggestion = ("Hold a hand in front of it", "front", 0.15)

    def __init__(self, position: complex = START, heading: float = 0.0, power: float = 1.0, seed: int = 0) -> None:
        offset = load(Path(__file__).with_name("model.json")).inputs[1].offset
        patch = {"op": "replace", "path": "/inputs/1/offset", "value": round(offset + 0.1, 3)}
        self.experiment = ("Keep 10 cm further from the wall", [patch])
        self.laps = self.collisions = 0
        self._top_speeds = {"left": TOP_SPEED * power, "right": TOP_SPEED * power * RIGHT_STRENGTH}
        self._random = Random(seed)
        self._place(position, heading)

    def _place(self, position: complex, heading: float) -> None:
        self.position, self.heading = position, heading
        self._speeds = {"left": 0.0, "right": 0.0}
        self._trail = deque([position], maxlen=TRAIL_POINTS)
        self._waypoint = 0

    def move(self, seconds: float, outputs: Mapping[str, float]) -> None:
        speeds = self._speeds
        for name, top_speed in self._top_speeds.items():
            wanted = copysign(top_speed * max(abs(outputs[name]) - STALL, 0.0) / (1 - STALL), outputs[name])
            speeds[name] -= (wanted - speeds[name]) * expm1(-seconds / MOTOR_LAG)
        self.heading = remainder(self.heading + seconds * (speeds["right"] - speeds["left"]) / WHEELBASE, tau)
        self.position += rect(seconds * (speeds["left"] + speeds["right"]) / 2, self.heading)

        if room.clearance(self.position) < RADIUS:
            self.collisions += 1
            self._place(START, 0.0)
        if abs(self.position - self._trail[-1]) >= TRAIL_STEP:
            self._trail.append(self.position)
        if abs(self.position - WAYPOINTS[self._waypoint]) < NEAR:
            self._waypoint = (self._waypoint + 1) % len(WAYPOINTS)
            self.laps += self._waypoint == 0

    def measure(self) -> dict[str, float]:
        return {
            name: min(max(room.echo(*self._sensor(name)) + self._random.gauss(0, NOISE), NEAREST), FURTHEST)
            for name in SENSORS
        }

    def scene(self) -> world.Scene:
        x, y = _pair(self.position)
        return {
            "kind": "robot",
            "walls": [[_pair(start), _pair(end)] for start, end in room.WALLS],
            "pose": {"x": x, "y": y, "heading": round(self.heading, 3)},
            "radius": RADIUS,
            "rays": [self._ray(name) for name in SENSORS],
            "trail": [_pair(point) for point in self._trail],
            "laps": self.laps,
            "collisions": self.collisions,
        }

    def score(self) -> str:
        return f"laps {self.laps}  collisions {self.collisions}"

    def _sensor(self, name: str) -> tuple[complex, float]:
        place, angle = SENSORS[name]
        return self.position + place * rect(1, self.heading), self.heading + angle

    def _ray(self, name: str) -> dict[str, object]:
        origin, heading = self._sensor(name)
        distance = room.echo(origin, heading)
        end = origin + rect(min(distance, FURTHEST), heading)
        return {"input": name, "from": _pair(origin), "to": _pair(end), "echo": distance < FURTHEST}


def _pair(point: complex) -> list[float]:
    return [round(point.real, 3), round(point.imag, 3)]
