"""What a table hides of an output when each row holds only the value at that moment.

The output changed at some time between two rows, and a short pulse may have fallen between them altogether.
"""

import numpy as np

from pi_neuron.config.schema import Config
from pi_neuron.errors import InvalidError
from pi_neuron.network.numbers import Array
from pi_neuron.simulation.recording import Recording
from pi_neuron.tuning.fit import Drift, Fitter, Solution, rms
from pi_neuron.tuning.samples import EXPLORE, MANY_MOVES, Samples, column_of
from pi_neuron.tuning.words import duration

FEWEST_SWITCHES = 5  # from which the usual on-time and off-time can be told
# The rows that are needed in the shorter of those two times, and in both together.
FEWEST_ROWS_IN_RUN, FEWEST_ROWS_IN_CYCLE = 2, 6
ENOUGH_ROWS_IN_PERIOD = 9  # of a `slow_pwm` output, however short its pulses are
MISSES_SLOPES_ABOVE = 0.2  # the share of the changes from one sample to the next that the twin leaves unexplained


def logging_delay(recording: Recording, config: Config, name: str, samples: Samples, best: Solution) -> float:
    """The seconds by which the rows show an output's changes late, on average."""
    values = column_of(recording, config, name)
    if not _are_snapshots(recording, values):
        return 0.0
    if _is_on_or_off(values) and len(_changes(values)) >= MANY_MOVES:
        # A thermostat may switch at any time. If it did, the errors in the on-times would have added up in the fit.
        switches_on_rows = not best.drift and rms(best.errors) < 1.2 * samples.sample_noise
        return 0.0 if switches_on_rows else recording.usual_gap / 2
    return max(recording.usual_gap - samples.interval, 0.0) / 2  # the loop changes an output when it has a new reading


def require_switches_shown(recording: Recording, config: Config, name: str, samples: Samples, best: Solution) -> None:
    """Refuse a column of on and off whose rows are too far apart to show how long the output was on."""
    values, gap, period = column_of(recording, config, name), recording.usual_gap, config.outputs[name].pulse_period
    if not (_is_on_or_off(values) and _are_snapshots(recording, values)) or ENOUGH_ROWS_IN_PERIOD * gap < (period or 0):
        return
    if_pulses = "if that column is the relay's pulses, log the output's value from 0 to 1 in its place; if not, "
    if len(switches := _changes(values)) >= FEWEST_SWITCHES:
        runs = np.median(np.diff(switches)[::2]), np.median(np.diff(switches)[1::2])
        if min(runs) < FEWEST_ROWS_IN_RUN or sum(runs) < FEWEST_ROWS_IN_CYCLE:
            found = f"its rows are {duration(gap)} apart, which is too far to show when {name} switched"
            advice = f"log several times as often, or also at each switch: {EXPLORE}"
            raise InvalidError("the recording", found, if_pulses + advice if period else advice)
    # Rows that come about once a period can find the relay on for a long while, and then off (aliasing). That looks
    # like a thermostat, except that the reading does not turn at those switches.
    if period and _misses_slopes(samples, best):
        found = (
            f"{name} is only ever on or off, and the reading does not follow its switches."
            f" Rows that are {duration(gap)} apart cannot show pulses with a period of {duration(period)}"
        )
        raise InvalidError("the recording", found, f"{if_pulses}record while nothing else changes: {EXPLORE}")


def _misses_slopes(samples: Samples, best: Solution) -> bool:
    """Whether the twin is well off, and also fails to tell how the reading changes from one sample to the next."""
    if rms(best.errors) < 2 * samples.sample_noise:
        return False
    slopes = Fitter(samples, Drift(samples.step, 1)).refine(best.shapes)
    # Without the largest errors, which a rare event causes, such as an opened door.
    usual_errors = np.sort(np.abs(slopes.errors))[: len(slopes.errors) * 9 // 10]
    return slopes.unexplained > MISSES_SLOPES_ABOVE and rms(usual_errors) > 1.1 * samples.sample_noise


def _are_snapshots(recording: Recording, values: Array) -> bool:
    """False if the rows hold means, or if the logger added a row at each change, sooner than the next was due."""
    gaps = recording.gaps[_changes(values)]
    is_averaged = recording.steps is not None or recording.has_mean_outputs
    return not is_averaged and len(gaps) > 0 and bool(np.median(gaps) > 0.8 * recording.usual_gap)


def _is_on_or_off(values: Array) -> bool:
    return len(np.unique(values[np.isfinite(values)])) == 2


def _changes(values: Array) -> np.ndarray:
    """The rows after which the value differs."""
    return np.flatnonzero(np.abs(np.diff(values)) > 0)
