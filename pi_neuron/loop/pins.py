"""A config's drivers, open on a board."""

import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from pi_neuron.config.schema import Config
from pi_neuron.control.readings import Readings
from pi_neuron.devices.board.board import Board
from pi_neuron.devices.driver import Output, Report, Source, Stimulus
from pi_neuron.errors import PiNeuronError
from pi_neuron.guards.output import GuardedOutput
from pi_neuron.timing import NEVER

SafePlan = list[tuple[Output, float | None]]


def safe_plan(config: Config) -> SafePlan:
    """Each output, and how long after the others it may go safe (None: at once).

    An interlock holds even now, so an output whose safe value is on waits for its partners.
    """
    plan = [
        (output, max(config.partners(name).values(), default=None) if output.safe else None)
        for name, output in config.outputs.items()
    ]
    return [*plan, (config.heartbeat, None)] if config.heartbeat else plan


def in_safe_order(moves: Iterable[tuple[Callable[[], object], float | None]]) -> None:
    """Call each function that makes an output safe after its delay, and then raise the first failure.

    A pin that fails does not keep the others from going safe. But it may still be on, so after a failure no
    interlocked output is switched on.
    """
    waited, failures = 0.0, list[Exception]()
    for move, delay in sorted(moves, key=lambda pair: -1.0 if pair[1] is None else pair[1]):
        if delay is not None:
            if failures:
                break
            time.sleep(delay - waited)
            waited = delay
        try:
            move()
        except Exception as error:
            failures.append(error)
    if failures:
        raise failures[0]


class OpenPins:
    def __init__(self, config: Config, board: Board) -> None:
        self._config = config
        self._board = board
        self._plan = safe_plan(config)
        self.writes = [output.open(board).write for output, _ in self._plan]  # the heartbeat, if any, is last
        self._written = [output.safe for output in config.outputs.values()]
        self.sources: list[Source] = []
        self.stimuli: dict[int, Stimulus] = {}
        self._timed: list[Source] = []
        self.due = NEVER  # when `act` has work

    def open_inputs(self, readings: Readings, wake: Callable[[], None]) -> None:
        for index, (name, part) in enumerate(self._config.inputs.items()):
            if self._board.simulated and (stimulus := part.simulate(self._board)):
                self.stimuli[index] = stimulus
                if name in self._board.first_readings:
                    stimulus(part.uncalibrated(self._board.first_readings[name]))
            self.sources.append(part.open(self._board, _reporter(readings, index, wake if part.switched else None)))
        self._timed = [source for source in (*self._board.moving_parts, *self.sources) if source.due != NEVER]
        self.act(time.monotonic())
        for index in self.stimuli:
            self.sources[index].refresh()

    def write(self, outputs: Sequence[GuardedOutput]) -> None:
        """Give the drivers each level that has changed. Off goes before on, as interlocks need."""
        written, later = self._written, []
        for index, output in enumerate(outputs):
            if output.level != written[index]:
                written[index] = output.level
                if output.level:
                    later.append(index)
                else:
                    self.writes[index](0.0)
        for index in later:
            self.writes[index](written[index])

    def act(self, now: float) -> None:
        """Do the sensors' timed work, which also goes on between ticks."""
        for source in self._timed:
            if now >= source.due:
                source.act(now)
        self.due = min((source.due for source in self._timed), default=NEVER)

    def stimulate(self, index: int, value: float | None) -> None:
        self.stimuli[index](value)
        self.sources[index].refresh()
        self.act(time.monotonic())

    def make_safe(self) -> None:
        moves = zip(self.writes, self._plan, strict=True)
        in_safe_order((partial(write, output.safe), delay) for write, (output, delay) in moves)


def _reporter(readings: Readings, index: int, wake: Callable[[], None] | None) -> Report:
    append, last = readings.reports.append, None

    def report(value: float | PiNeuronError) -> None:
        nonlocal last
        append((index, value, time.monotonic()))
        if wake and value != last:
            last = value
            wake()

    return report
