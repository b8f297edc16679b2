"""The controller that the search tunes, as arrays for many candidates at once, and as a model.

Its drive is a slow average of its own drive, plus a correction. The correction comes from tanh neurons and a linear
path, with no biases. Their features are the error and some trends, which are 0 in a steady state. So the drive is
steady only when the error is 0, which is integral action. The average is of what the guards let through, which gives
anti-windup.
"""

from dataclasses import dataclass

import numpy as np

from pi_neuron.network.model import Network
from pi_neuron.network.numbers import Array
from pi_neuron.network.parts import Layer, Port
from pi_neuron.tuning.problem import TuningProblem

HIDDEN = 6
# The memories, which are each a moving average. Two more follow for each reading in `using`.
READING, READING_SLOW, DRIVE_FAST, DRIVE_MIDDLE, DRIVE_SLOW, FIRST_LOAD = range(6)
# Their names in the model, and the first guess at each one's time constant, in reaction times.
_READING_NAMES, _DRIVE_NAMES, _LOAD_NAMES = ("now", "lately"), ("now", "lately", "usually"), ("lately", "usually")
_FIRST_TIMES = [0.1, 0.6, 0.3, 1.2]  # the slower ones depend on the plant
# The features are the error, two trends of the reading, two of the drive, and two of each measured load.
OWN_FEATURES = 5


@dataclass(frozen=True)
class Policies:
    """The first axis of each array is the candidate."""

    times: Array  # of each memory, in seconds
    direct: Array  # on each feature
    hidden: Array  # for each neuron, on each feature
    mixing: Array  # on each neuron
    relay: Array  # for each relay: its bias, and its weights on the average drive and on the correction


class PolicySpace:
    """Turns a point of the search, which is a vector of numbers, into a policy or a model."""

    def __init__(self, problem: TuningProblem) -> None:
        self._problem = problem
        loads = len(problem.goal.using)
        self.features = OWN_FEATURES + 2 * loads
        # The first guess is a PI controller with a little derivative action, and feedforward from the loads.
        integral_time = min(4.0, max(problem.main.lag / problem.reaction_time, 0.5))
        times = [*_FIRST_TIMES, integral_time, *[1.0, integral_time] * loads]
        feedforward = [
            -problem.twin.responses[name].gain * unit / problem.reach for name, unit in problem.load_spreads.items()
        ]
        self._feedforward = np.repeat(np.clip(feedforward, -1, 1), 2)
        relays = len(problem.actuators) if problem.has_relay else 0
        parts: list[tuple[Array | list[float], float]] = [  # each: the first guess, and how far around it to look
            (np.log(times), 0.4),
            ([np.log(0.6), -0.8, -0.2, 0.0, 0.0, *[0.0, 0.3] * loads], 0.3),
            (np.tile([-0.1 * (relays - 1), 0.5, 1.0], relays), 0.2),
            (np.random.default_rng(0).standard_normal(HIDDEN * self.features), 0.25),
            (np.zeros(HIDDEN), 0.05),
        ]
        self.start = np.concatenate([guess for guess, _ in parts])
        self.spread = np.concatenate([np.full(len(guess), spread) for guess, spread in parts])
        self._ends = np.cumsum([len(guess) for guess, _ in parts])
        self.linear_size = int(self._ends[2])  # the numbers before the neurons' weights

    def policies(self, points: Array) -> Policies:
        problem, count = self._problem, len(points)
        times, direct, relay, hidden, mixing = np.split(points.copy(), self._ends[:-1], axis=1)
        hidden = hidden.reshape(count, HIDDEN, self.features)
        direct[:, OWN_FEATURES:] *= self._feedforward
        hidden[:, :, OWN_FEATURES:] *= np.abs(self._feedforward)
        # More error must always ask for more drive, or the loop could rest away from its set-point.
        direct[:, 0] = np.exp(direct[:, 0]) + np.maximum(-mixing * hidden[:, :, 0], 0).sum(axis=1)
        seconds = problem.period / 2 + problem.reaction_time * np.exp(np.minimum(times, np.log(20)))
        # The drive's feedback on itself must not rely on the period, which another part of the model may shorten.
        seconds[:, DRIVE_FAST : DRIVE_SLOW + 1] += problem.period
        return Policies(seconds, direct, hidden, mixing, relay.reshape(count, -1, 3))

    def output_weights(self, policies: Policies, index: int) -> tuple[Array, Array, Array]:
        """An output's share before it is clipped: a bias, and weights on the average drive and on the correction."""
        actuator, ones = self._problem.actuators[index], np.ones(len(policies.times))
        if not (thresholds := actuator.part.switch_thresholds):
            return 0 * ones, ones / actuator.push, ones / actuator.push
        bias, average, correction = policies.relay[:, index].T
        direction = np.sign(actuator.push)
        # The weights are scaled to the relay's own hysteresis. Without one, its minimum times and the memory serve.
        scale = max(thresholds[1] - thresholds[0], 0.2) * 2
        middle = np.clip(direction * self._problem.usual_drive, 0, 1)
        return (
            np.mean(thresholds) + scale * (bias - average * middle),
            scale * direction * average,
            scale * direction * np.exp(correction),
        )

    def network(self, point: Array) -> Network:
        problem, goal, policies = self._problem, self._problem.goal, self.policies(point[None])
        times, ports = policies.times[0].tolist(), dict[str, Port]()

        def signal(name: str, suffix: str = "", smoothing: float = 0.0) -> str:
            """Add an input of the model, or a moving average of one, and return its name."""
            port = Port(name)
            if suffix:
                label = f"{name[:40]}_{suffix}"
                while label in problem.names or (label in ports and ports[label].of != name):
                    label += "_"
                port = Port(label, of=name, smoothing=float(f"{smoothing:.4g}"))
            return ports.setdefault(port.name, port).name

        # Each feature, and lastly the average drive, as weights by input. The weight on "" is a constant.
        now, lately = (signal(goal.hold, *pair) for pair in zip(_READING_NAMES, times, strict=False))
        unit = 1 / problem.error_unit
        sums = [{signal(goal.at): unit, now: -unit} if isinstance(goal.at, str) else {"": goal.at * unit, now: -unit}]
        sums += [{now: unit, lately: -unit}, {signal(goal.hold): unit, now: -unit}]
        fast, middle, slow = (
            {signal(each.name, *pair): each.push / (each.high - each.low) for each in problem.actuators}
            for pair in zip(_DRIVE_NAMES, times[DRIVE_FAST:], strict=False)
        )
        sums += [drive | {name: -weight for name, weight in slow.items()} for drive in (fast, middle)]
        for index, (name, spread) in enumerate(problem.load_spreads.items()):
            for pair in zip(_LOAD_NAMES, times[FIRST_LOAD + 2 * index :], strict=False):
                sums.append({signal(name): 1 / spread, signal(name, *pair): -1 / spread})
        sums.append(slow | {"": -sum(each.push * each.low / (each.high - each.low) for each in problem.actuators)})

        table = np.array([[weights.get(name, 0.0) for name in (*ports, "")] for weights in sums])
        first = np.vstack([policies.hidden[0] @ table[:-1], policies.direct[0] @ table[:-1], table[-1]])
        rows, biases, outputs = [], [], []
        for index, actuator in enumerate(problem.actuators):
            bias, average, correction = (weight[0] for weight in self.output_weights(policies, index))
            rows.append([*(correction * policies.mixing[0]), correction, average])
            biases.append(bias)
            outputs.append(Port(actuator.name, actuator.low, actuator.high - actuator.low))
        layers = [Layer(first[:, :-1], first[:, -1], ["tanh"] * HIDDEN + ["linear"] * 2), Layer(rows, biases, "satlin")]
        return Network(ports.values(), layers, outputs, period=problem.period)
