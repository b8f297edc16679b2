"""One goal's findings in plain words."""

import textwrap
from collections.abc import Callable, Iterator
from math import isinf

import numpy as np

from pi_neuron.tuning.report.findings import Findings
from pi_neuron.tuning.report.prediction import TwinPrediction
from pi_neuron.tuning.words import duration, figure

WIDTH = 100


def heading(found: Findings) -> str:
    goal = found.goal
    at = goal.at if isinstance(goal.at, str) else figure(goal.at, found.unit, 6)
    return f"Holding {goal.hold} at {at} with {' and '.join(goal.outputs)}"


def describe(found: Findings) -> str:
    parts = [
        heading(found),
        "The plant\n" + "\n".join(map(_indented, _plant(found))),
        "The twin\n" + "\n".join(map(_indented, _twin(found))),
        f"Predictions, on the twin\n{_indented(_trial(found))}\n\n{_table(found)}",
    ]
    if found.notes:
        parts.append("Take note\n" + "\n".join(_indented(note, "- ") for note in found.notes))
    if found.cutoff:
        advice = (
            "Add this to the end of the config. It latches when an output is at full and the reading hardly moves,"
            " as it also would at a set-point that is out of reach."
        )
        parts.append(f"A cut-off for a probe that has fallen out\n{_indented(advice)}\n\n{found.cutoff.rstrip()}")
    return "\n\n".join(parts)


def _plant(found: Findings) -> Iterator[str]:
    twin, hold, unit = found.fit.twin, found.goal.hold, found.unit
    for name, response in twin.responses.items():
        low, high = found.output_ranges.get(name, (0.0, 1.0))
        cause = f"{name}, from {low:g} to {high:g}," if name in found.output_ranges else f"Each 1 more of {name}"
        verb, change = "raises" if response.gain > 0 else "lowers", abs(response.gain) * (high - low)
        effect = f"by {figure(change, unit)} in the end (the gain), with a lag of {duration(response.lag)}, a"
        if response.lag > found.fit.seconds:  # only the ratio of gain to lag is known
            effect = f"by {figure(3600 * change / response.lag, unit)} an hour, and was not seen to level off. It has a"
        lags = f"second lag of {duration(response.second_lag)} and a dead time of {duration(response.dead_time)}"
        yield f"{cause} {verb} {hold} {effect} {lags}."
    steps = f", in steps of {figure(twin.resolution, unit)}" if twin.resolution else ""
    yield f"{hold} is read every {duration(twin.interval)}{steps}, with noise of {figure(twin.noise, unit, 2)}."


def _twin(found: Findings) -> Iterator[str]:
    fit, unit = found.fit, found.unit
    left_out = f", leaving out {fit.rows_left_out:,} for faults, stops or upsets" if fit.rows_left_out else ""
    length = duration(fit.seconds)
    moved = figure(float(np.ptp(fit.recorded_range)), unit)
    yield f"It was fitted on {fit.rows_used:,} rows over {length}{left_out}. {found.goal.hold} moved over {moved}."
    yield (
        f"Running free, it is off by {figure(fit.error, unit, 2)} (RMS). When it is fitted without the last quarter of"
        f" the rows, it is off by {figure(fit.held_out_error, unit, 2)} on those."
    )
    if fit.held_out_error_without_drift is not None:
        yield (
            f"The outputs do not explain all the slow changes of {found.goal.hold}, so only the quicker ones were used."
            f" On those, it is off by {figure(fit.held_out_error_without_drift, unit, 2)} in the last quarter."
        )


def _trial(found: Findings) -> str:
    trial, unit = found.trial, found.unit
    mover = "The set-point steps" if isinstance(found.goal.at, str) else f"{found.goal.hold} is brought"
    return (
        f"{mover} from {trial.start:g} to {figure(trial.target, unit, 6)}. After {duration(trial.load_at)}, the load"
        f" grows by {abs(trial.load):.0%} of full output. The thermostat's band is {figure(trial.band, unit, 2)}."
    )


def _table(found: Findings) -> str:
    unit = found.unit
    rows: dict[str, Callable[[TwinPrediction], str]] = {
        "Overshoot": lambda each: figure(each.overshoot, unit, 2),
        "Settles in": lambda each: "never" if isinf(each.settling_time) else duration(each.settling_time),
        "Mean error": lambda each: figure(each.mean_error, unit),
        "Worst error after the load": lambda each: figure(each.load_error, unit, 2),
        "Switches an hour": lambda each: (
            "" if each.switches_an_hour is None else figure(each.switches_an_hour, digits=2)
        ),
        "Travel an hour, in ranges": lambda each: figure(each.travel_an_hour, digits=2),
    }
    table = [["", *found.predictions]]
    table += [
        [label, *cells] for label, cell in rows.items() if any(cells := list(map(cell, found.predictions.values())))
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  " + "   ".join(map(str.ljust, row, widths)).rstrip() for row in table)


def _indented(words: str, bullet: str = "") -> str:
    return textwrap.fill(
        words, WIDTH, initial_indent="  " + bullet, subsequent_indent="  " + " " * len(bullet), break_on_hyphens=False
    )
