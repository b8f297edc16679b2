"""An independent judge of the guards.

It knows only the config as a user writes it, the rules in docs/safety.md, and what the outputs did.
"""

from math import inf, isnan, nan

import pytest

from tests.guards.random_configs import MEANINGS, OUTPUTS, PERIOD, is_switched


class Judge:
    def __init__(self, document):
        self.document, self.model, self.stopped, self.overrides = document, None, False, {}
        self.tripped, self.latched = set(), set()
        self.trips_at, self.releases_at = {}, {}
        self.waits = {name: {} for name in OUTPUTS}
        for interlock in sorted(document["interlocks"], key=lambda interlock: interlock["wait"]):
            for name in interlock["outputs"]:
                self.waits[name] |= {other: interlock["wait"] for other in interlock["outputs"] if other != name}
        self.options = {name: self._with_defaults(name, output) for name, output in document["outputs"].items()}
        self.pins = {name: options["safe"] for name, options in self.options.items()}
        self.demands, self.levels = dict(self.pins), dict(self.pins)
        self.switched, self.moved, self.pulsed = (dict.fromkeys(OUTPUTS, 0.0) for _ in range(3))

    def _with_defaults(self, name, output):
        relay = output["type"] == "relay"
        vital = [name for name, part in self.document["inputs"].items() if "fallback" not in part]
        options = {"safe": 0, "min_on": 10 * relay, "min_off": 10 * relay, "max_on": inf, "needs": vital}
        options |= {
            "limits": [-(output["type"] == "motor"), 1],
            "slew": None,
            "band": (0.4, 0.6) if relay else (0.5, 0.5),
        } | output
        timed = options["min_on"] or options["min_off"] or self.waits[name] or "period" in output
        return {"deadband": 0.01 if timed else 0} | options

    def _proposals(self, readings):
        """What the network proposes, and the outputs that are faulted because it cannot."""
        seen = [readings[name] for name in self.model["inputs"]]
        fallbacks = [self.document["inputs"][name].get("fallback", nan) for name in self.model["inputs"]]
        seen = [fallback if isnan(x) else x for x, fallback in zip(seen, fallbacks, strict=True)]
        if any(map(isnan, seen)):
            return {}, set(self.model["outputs"])
        layer = self.model["layers"][0]
        sums = [sum(w * x for w, x in zip(row, seen, strict=True)) for row in layer["weights"]]
        if not all(abs(total) < inf for total in sums):
            return {}, set(OUTPUTS)
        return dict(zip(self.model["outputs"], map(sum, zip(sums, layer["biases"], strict=True)), strict=True)), set()

    @staticmethod
    def _condition(cutoff, readings, values):
        """Whether it trips, and whether it keeps a trip. None while its input is faulted."""
        if "when" in cutoff:
            meaning, source, output = MEANINGS[cutoff["when"]]
            reading = readings.get(source, 0)
            return None if isnan(reading) else (meaning(reading, values.get(output)),) * 2
        level = readings[cutoff["input"]] * (1 if "above" in cutoff else -1)
        return None if isnan(level) else (level > 1, level > cutoff.get("release", 1))

    def _time_cutoff(self, number, cutoff, now, trips, keeps):
        ran_out = self.trips_at.get(number, inf) <= now and number not in self.tripped
        if self.releases_at.get(number, inf) <= now:
            self.tripped.discard(number)
        if not trips:
            self.trips_at.pop(number, None)
        if ran_out or (trips and self.trips_at.setdefault(number, now + cutoff.get("for", 0)) <= now):
            self.tripped.add(number)
            self.latched |= {number} if cutoff.get("latch") else set()
        if not keeps and number in self.tripped:
            if now < self.releases_at.setdefault(number, now + cutoff.get("hold", 0)):
                return
            self.tripped.discard(number)
        self.releases_at.pop(number, None)

    def _forced(self, now, readings, values, faulted):
        forced = {}
        for number, cutoff in enumerate(self.document["cutoffs"]):
            name, condition = cutoff["output"], self._condition(cutoff, readings, values)
            self._time_cutoff(number, cutoff, now, *condition or (False, True))
            if not condition or number in self.tripped | self.latched:
                key = "value" if condition or number in self.latched else "fault_value"
                forced.setdefault(name, cutoff.get(key, self.options[name]["safe"]))
        for name, options in self.options.items():
            fault = name in faulted or any(isnan(readings[needed]) for needed in options["needs"])
            excused = name in self.overrides and options.get("override_on_fault")
            if self.stopped or (fault and not excused and name not in forced):
                forced[name] = options["safe"]
        return forced

    def _wanted(self, name, proposal):
        """Before limits, slew and timers. None for an unbound output."""
        options = self.options[name]
        if is_switched(options):
            if proposal is None:
                self.demands[name] = options["safe"]
            elif not options["band"][0] <= proposal <= options["band"][1]:
                self.demands[name] = int(proposal > options["band"][1])
            proposal = None if proposal is None else self.demands[name]
        wanted = self.overrides[name][0] if name in self.overrides else proposal
        return 0 if wanted is not None and abs(wanted) < options["deadband"] else wanted

    def check(self, now, readings, values, levels):
        self.overrides = {name: override for name, override in self.overrides.items() if now < override[1]}
        proposals, faulted = self._proposals(readings) if self.model else ({}, set())
        forced = self._forced(now, readings, values, faulted)
        old, old_switched, self.pins = self.pins, dict(self.switched), values
        self.switched |= {name: now for name in OUTPUTS if bool(values[name]) != bool(old[name])}
        for name in OUTPUTS:
            wanted = self._wanted(name, proposals.get(name))
            still = now - self.moved[name]
            # A ramp that begins from rest may count at most one period of it. One under way waits for the next tick.
            may_wait = now // PERIOD == self.moved[name] // PERIOD
            allowed = [
                self._allowed(name, now, wanted, forced, old[name], now - old_switched[name], ramp_time)
                for ramp_time in (still, min(still, PERIOD), 0 if may_wait else still)
            ]
            assert any(values[name] == pytest.approx(value, abs=1e-9) for value in allowed), (name, allowed)
            if values[name] != old[name]:
                self.moved[name] = now
            self._check_level(name, now, levels[name], forced)

    def _allowed(self, name, now, wanted, forced, was, elapsed, ramp_time):
        """The value that the rules leave."""
        options = self.options[name]
        low, high = options["limits"]
        if name in forced:
            value = forced[name]
        else:
            value = goal = options["safe"] if wanted is None else min(max(wanted, low), high)
            if low > 0 and self.document["outputs"][name].get("deadband") and wanted is not None and wanted <= 0:
                value = goal = 0
            if options["slew"]:
                most = options["slew"] * ramp_time
                value = min(max(goal, was - most), was + most)
                if was and goal and not value:
                    value = goal * 1e-12  # passing through 0 is not switching off
                if not low <= value <= high:
                    value = min(max(value, low), high) if low <= goal <= high else goal
            on_for = now - self.pulsed[name] if "period" in options else elapsed
            if self.levels[name] and not value and on_for < options["min_on"]:
                value = min(max(was, low), high)
        at_once = name in forced and value == options["safe"]
        too_long = was and elapsed >= options["max_on"]
        too_soon = not was and elapsed < options["min_off"] and not at_once
        blocked = any(
            self.pins[other] or forced.get(other) or (not was and now - self.switched[other] < wait)
            for other, wait in self.waits[name].items()
        )
        return 0 if too_long or too_soon or blocked else value

    def _check_level(self, name, now, level, forced):
        """A pulsed relay keeps the minimum times and the share for each pulse. Any other output follows its value."""
        options, value, was = self.options[name], self.pins[name], self.levels[name]
        lasted, self.levels[name] = now - self.pulsed[name], level
        if "period" not in options or not value or forced.get(name) == value == options["safe"]:
            assert level == value
        elif level != was:
            assert level in (0, 1) and lasted >= options["min_on" if was else "min_off"] - 1e-9
            assert not was or (value < 1 and lasted >= value * options["period"] - 1e-9)
        elif value == 1:
            assert level or lasted < options["min_off"]
        else:
            period = max(options["period"], options["min_on"] / value, options["min_off"] / (1 - value))
            assert lasted < period * (value if level else 1 - value) + 1e-4
        if level != was:
            self.pulsed[name] = now

    def next_timer(self):
        ends = [self.switched[name] + self.options[name]["max_on"] for name in OUTPUTS if self.pins[name]]
        ends += [end for number, end in self.trips_at.items() if number not in self.tripped]
        ends += self.releases_at.values()
        return min([*ends, *(end for _, end in self.overrides.values())], default=inf)
