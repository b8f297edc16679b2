"""The step test: which value each output gets next, from the times and readings that it is given. No clock, no I/O.

Each output in turn rests, gets a cautious push that ends once the reading clearly moves, and rests again. That shows
the plant's time scale, and how far the reading coasts. Longer pushes and rests follow, sized from those two.
"""

from collections.abc import Generator, Mapping
from math import inf

from pi_neuron.config.goals import Goal
from pi_neuron.config.schema import Config
from pi_neuron.errors import ConflictError
from pi_neuron.tuning.bounds import LEAST_SHARE, find_bounds, rest_and_full
from pi_neuron.tuning.trend import Trend
from pi_neuron.validation import write_duration

# A script waits for the next reading at each `yield`.
Script = Generator[None, None, None]

FIRST_READINGS = 10  # at rest, to measure the noise
FIRST_SHARE = 0.5  # of full power
# How long an output may show no effect: this many of its slowest cycles, within these seconds.
PATIENT_CYCLES, LEAST_PATIENCE, MOST_PATIENCE = 10, 1200.0, 4 * 3600.0
# In reaction times: a push or a rest, the longest of either, and an output's whole test.
STEP, LONGEST_STEP, WHOLE_TEST = 3.0, 12.0, 9.0
ENOUGH_TRAVEL = 15  # how far all pushes together must move the reading, in multiples of the least clear change
MOST_PUSHES = 6
COAST_MARGIN = 1.5  # a push ends when the bound is nearer than this many times the expected coast


class StepTest:
    """Tests each goal of a config in turn. Raises `ConflictError`, with the cause, if it cannot start or go on."""

    def __init__(self, config: Config, inputs: Mapping[str, float], patience: float | None = None) -> None:
        if not config.goals:
            raise ConflictError("exploring", "the config has no goal", "add [[goals]] with hold, at and with")
        self._tests = [_GoalTest(config, goal, inputs, patience) for goal in config.goals]
        self._finished = 0

    @property
    def goal(self) -> Goal:
        """The one that is being tested."""
        return self._current.goal

    @property
    def doing(self) -> str:
        return self._current.doing

    @property
    def progress(self) -> float:
        """From 0 to 1, counted in steps, since their length is not known beforehand."""
        return min((self._finished + self._current.progress) / len(self._tests), 1.0)

    def step(self, time: float, inputs: Mapping[str, float], outputs: Mapping[str, float]) -> dict[str, float]:
        """Take a new reading, with the values that the guards gave. Returns the overrides to hold: none at the end."""
        while self._finished < len(self._tests):
            if self._current.step(time, inputs, outputs):
                return dict(self._current.wanted)
            self._finished += 1
        return {}

    @property
    def _current(self) -> "_GoalTest":
        return self._tests[min(self._finished, len(self._tests) - 1)]


class _GoalTest:
    """Tests each output of one goal. Distances and slopes are positive in the direction in which that output pushes.

    A *push* is a step away from the output's safe value. `_reaction` is the time until the reading clearly moves,
    `_coast` how far it goes on after a push has ended, and `_travel` how far all the pushes have moved it.
    """

    def __init__(self, config: Config, goal: Goal, inputs: Mapping[str, float], patience: float | None) -> None:
        self._config, self.goal, self._stated_patience = config, goal, patience
        self._bounds = find_bounds(config, goal, inputs)
        # The inputs that can move the bounds: the set-point, and what the cut-offs compare the reading with.
        watched = {goal.at, *(name for cutoff in config.cutoffs for name in cutoff.watched)} - {goal.hold}
        self._bounding_inputs = {name: value for name, value in inputs.items() if name in watched}
        self.wanted = {name: rest_and_full(config.outputs[name])[0] for name in goal.outputs}
        self.doing, self.progress = "starting", 0.0
        self._reading = inputs[goal.hold]
        self._noise, self._resolution = 0.0, inf
        self._script: Script | None = None

    def step(self, time: float, inputs: Mapping[str, float], outputs: Mapping[str, float]) -> bool:
        """Returns whether the test goes on."""
        if any(inputs[name] != value for name, value in self._bounding_inputs.items()):
            self._bounding_inputs = {name: inputs[name] for name in self._bounding_inputs}
            self._bounds = find_bounds(self._config, self.goal, inputs)
        reading = inputs[self.goal.hold]
        self._resolution = min(self._resolution, abs(reading - self._reading) or inf)
        self._time, self._reading, self._outputs = time, reading, outputs
        if self._script is None:
            self._trend, self._script = Trend(time, reading), self._run()
        else:
            self._trend.add(time, reading)
        return next(self._script, "ended") is None

    def _run(self) -> Script:
        waiting = list(self.goal.outputs)
        self.doing = f"measuring the noise of {self.goal.hold}"
        for _ in range(FIRST_READINGS):
            yield
        self._noise = self._trend.noise()
        while waiting:
            # Of a pair, the one with more room goes first, and so makes room for the other.
            middle = (self._bounds.low + self._bounds.high) / 2
            waiting.sort(key=lambda name: self._bounds.directions[name] * (middle - self._reading))
            yield from self._test_output(waiting.pop())

    def _test_output(self, name: str) -> Script:
        part, before = self._config.outputs[name], self.progress
        self._name, self._part, self._direction = name, part, self._bounds.directions[name]
        cycle = max(part.pulse_period or 0.0, part.min_on + part.min_off)
        self._patience = self._stated_patience or min(max(PATIENT_CYCLES * cycle, LEAST_PATIENCE), MOST_PATIENCE)
        self._reaction = self._coast = self._travel = 0.0
        self.doing = f"{name} rests, until {self.goal.hold} has settled and has room to move"
        if not self._direction:
            yield from self._wait_for_room_on_both_sides()
        yield from self._wait_for_room(follows_partner=before > 0)
        is_drifting = abs(self._trend.level - self._trend.first) > self._clear_change
        self._drift = self._trend.slope if is_drifting else 0.0
        self._began_inside = self._bounds.low <= self._reading <= self._bounds.high

        began, share = self._time, 1.0 if part.switch_thresholds else FIRST_SHARE
        for pushes in range(1, MOST_PUSHES + 1):
            self.progress = before + (1 - 0.55 ** (2 * pushes - 1)) / len(self.goal.outputs)
            if pushes == 1:
                share = yield from self._first_push(share)
            else:
                yield from self._push(share)
            self.progress = before + (1 - 0.55 ** (2 * pushes)) / len(self.goal.outputs)
            yield from self._rest(is_first=pushes == 1)
            is_far_enough = self._travel >= ENOUGH_TRAVEL * self._clear_change
            is_long_enough = self._time - began >= WHOLE_TEST * self._reaction
            if not part.switch_thresholds:
                # Size the next push so that it coasts through a third of the room that is left.
                factor = self._room_ahead / 3 / max(self._coast, self._clear_change)
                new_share = min(max(share * factor, LEAST_SHARE), 1.0)
                self._coast, share = self._coast * new_share / share, new_share
            if (pushes > 1 and is_far_enough and is_long_enough) or self._room_ahead <= self._coast:
                break
        self.progress = before + 1 / len(self.goal.outputs)

    def _wait_for_room_on_both_sides(self) -> Script:
        """The output may push either way, so rest for as long as that takes the reading away from a near bound."""
        best, best_at = -inf, self._time
        while (room := min(self._room_to(1), self._room_to(-1))) < self._bounds.width / 4:
            if room > best + self._clear_change:
                best, best_at = room, self._time
            if self._time - best_at > self._patience / 10:
                return
            yield

    def _wait_for_room(self, follows_partner: bool) -> Script:
        """Rest until the reading has stopped coasting from what came before, and has room to move."""
        trend, best, best_at = self._trend, self._room_ahead, self._time
        while True:
            slope = self._slope if self._direction else abs(trend.slope)
            is_coasting = slope * trend.elapsed > self._clear_change and trend.elapsed < self._patience
            if self._room_ahead >= self._bounds.width / 4 and (follows_partner or not is_coasting):
                return
            if self._room_ahead > best + self._clear_change:
                best, best_at = self._room_ahead, self._time
            elif self._room_ahead < best:
                best = self._room_ahead
            if self._time - best_at > self._patience:
                if self._room_ahead > 4 * self._clear_change:
                    return
                room = f"{self._bounds.low:.4g} to {self._bounds.high:.4g}"
                found = f"{self.goal.hold} stays at {self._reading:.4g} without it, and the test keeps within {room}"
                moves, side = ("lowers", "below") if self._direction > 0 else ("raises", "above")
                raise self._give_up(
                    found,
                    f"try when {self._name} has work to do, or widen the set-point's range."
                    f" If {self._name} {moves} {self.goal.hold}, give it a cut-off with {side}",
                )
            yield

    def _first_push(self, share: float) -> Generator[None, None, float]:
        """Push until the reading clearly moves. Returns the share of full power that this took."""
        drift, width = self._drift, self._bounds.width
        # The reading may go the wrong way during the dead time, but not far past the bound on that side.
        wrong_way = min(max(width - self._room_ahead, width / 16, 4 * self._clear_change), width / 4)
        yield from self._set(share)
        trend, lowest, raised_at = self._trend, 0.0, 0.0
        while True:
            yield
            change = trend.level - trend.first
            if not self._direction and abs(change - drift * trend.elapsed) > 2 * self._clear_change:
                self._direction = 1 if change > drift * trend.elapsed else -1
            # A drift in the same direction is not the output's doing.
            moved = self._direction * change - max(self._direction * drift, 0.0) * trend.elapsed
            lowest = min(lowest, moved)
            if moved - lowest > 2 * self._clear_change or (self._direction and self._room_ahead <= 0):
                self._reaction, self._travel = trend.elapsed - raised_at, moved - lowest
                return share
            if -self._direction * change > wrong_way + 2 * abs(drift) * trend.elapsed:
                went, side = ("fell", "below") if self._direction > 0 else ("rose", "above")
                found = f"{self.goal.hold} {went} when it was pushed, and no cut-off stops it on that side"
                raise self._give_up(found, f"check the wiring and active_low, or give it a cut-off with {side}")
            if trend.elapsed > self._patience:
                raise self._no_effect(f"{self.goal.hold} did not respond within {write_duration(self._patience)}")
            if share < 1 and trend.elapsed > self._patience / 2:
                share, raised_at = 1.0, trend.elapsed / 2
                self._want(share)

    def _push(self, share: float) -> Script:
        yield from self._set(share)
        trend, lowest, best, best_at = self._trend, 0.0, 0.0, 0.0
        while True:
            yield
            lowest = min(lowest, self._moved)
            gained, reactions = self._moved - lowest, trend.elapsed / self._reaction
            if gained > best + self._clear_change:
                best, best_at = gained, reactions
            coast = max(self._coast * min(reactions, 1.0), self._momentum)
            is_enough = reactions >= STEP and self._travel + gained >= ENOUGH_TRAVEL * self._clear_change
            # A reading that has stalled has levelled off, or its probe has fallen out.
            has_stalled = reactions - best_at > STEP
            if is_enough or has_stalled or reactions >= LONGEST_STEP or self._room_ahead <= COAST_MARGIN * coast:
                break
        if reactions >= STEP and share >= FIRST_SHARE and best < max(self._clear_change, self._coast / 8):
            raise self._no_effect(f"{self.goal.hold} no longer responds")
        self._travel += gained

    def _rest(self, is_first: bool) -> Script:
        """Rest until the reading has turned back, or has stood still for long enough to show that it will not."""
        pushed_slope, start = self._slope, self._trend.level
        yield from self._set(0.0)
        trend, peak, rose_to, rose_at = self._trend, 0.0, 0.0, 0.0
        while True:
            yield
            moved = self._moved - is_first * max(self._direction * self._drift, 0.0) * trend.elapsed
            peak = max(peak, moved)
            if peak > rose_to + max(self._clear_change / 2, peak / 5):
                rose_to, rose_at = peak, trend.elapsed
            fallen, reactions = peak - moved, trend.elapsed / self._reaction
            has_turned = fallen > self._clear_change
            behind = self._bounds.width - self._room_ahead
            if has_turned and self._began_inside and behind <= -COAST_MARGIN * self._momentum:
                break  # or it would fall out of bounds
            if self._direction * self._drift > 0 and self._room_ahead <= self._momentum + self._clear_change:
                break  # it drifts out of bounds without this output, so the controller should take over
            if is_first:
                is_enough = has_turned or trend.elapsed > 2 * max(rose_at, self._reaction)
            else:
                is_enough = reactions >= STEP and fallen > 3 * self._clear_change
            needed = min(2 * max(self._coast, self._direction * (trend.first - start) + peak), self._bounds.width)
            if (is_enough and self._room_ahead > needed) or reactions >= LONGEST_STEP:
                break
        if is_first:
            if self._slope > pushed_slope / 2 and not has_turned and peak > 4 * self._clear_change:
                raise self._no_effect(f"{self.goal.hold} moves in the same way with and without it")
            self._reaction = max(self._reaction, rose_at / 2)
        elif has_turned:  # the coast after a long push is the better measure: noise may have cut the first one short
            self._reaction = max(self._reaction, rose_at)
        coast = self._direction * (trend.first - start) + peak
        self._coast, self._travel = max(self._coast, coast), self._travel + coast

    def _set(self, share: float) -> Script:
        """Step the output, and start a new trend once its timers and interlocks have let it follow."""
        self._want(share)
        part, asked_at, rest = self._part, self._time, rest_and_full(self._part)[0]
        latest = Trend(self._time, self._trend.level)
        yield
        while (self._outputs[self._name] == rest) == bool(share):
            if self._time - asked_at > self._patience + part.min_on + part.min_off:
                found = f"its guards did not let it go to {self.wanted[self._name]:g}"
                raise self._give_up(found, "`pi-neuron status` says what holds it")
            latest = Trend(self._time, self._reading)
            yield
        self._trend = latest

    def _want(self, share: float) -> None:
        rest, full = rest_and_full(self._part)
        value = rest + share * (full - rest)
        if share and abs(value) <= (self._part.stated_deadband or 0.0):
            value = full
        self.wanted[self._name] = value = value if share in (0, 1) else float(f"{value:.3g}")
        self.doing = f"{self._name} {f'at {value:g}' if share else 'rests'}, watching {self.goal.hold}"

    @property
    def _clear_change(self) -> float:
        """The least change in the reading that is not noise."""
        resolution = self._resolution if self._resolution < inf else 0.0
        return min(max(4 * self._noise, 1.5 * resolution, self._bounds.width / 400), self._bounds.width / 8)

    @property
    def _room_ahead(self) -> float:
        """How far the reading may still go. While the direction is unknown, the better case is assumed."""
        return self._room_to(self._direction) if self._direction else max(self._room_to(1), self._room_to(-1))

    def _room_to(self, side: int) -> float:
        """How far the reading is from the upper bound (1) or the lower (-1)."""
        return self._bounds.high - self._trend.level if side > 0 else self._trend.level - self._bounds.low

    @property
    def _moved(self) -> float:
        return self._direction * (self._trend.level - self._trend.first)

    @property
    def _slope(self) -> float:
        return self._direction * self._trend.slope

    @property
    def _momentum(self) -> float:
        """How far the present slope carries in one reaction time. A young trend's slope is mostly noise."""
        return self._slope * min(self._reaction, self._trend.elapsed)

    def _no_effect(self, found: str) -> ConflictError:
        advice = "check that the probe is in place and the load has power; give a slower plant more patience"
        return self._give_up(f"it shows no effect: {found}", advice)

    def _give_up(self, found: str, advice: str) -> ConflictError:
        return ConflictError(f"exploring {self._name}", found, advice)
