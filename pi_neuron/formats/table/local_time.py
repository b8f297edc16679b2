"""Undoing the jumps that daylight saving makes in a log's local times."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from pi_neuron.formats.table.dates import EPOCH, HOUR
from pi_neuron.network.numbers import Array


def from_local(wall: Array, timezone: str | None, series: NDArray[np.intp] | None = None) -> Array:
    """Turn a local clock's seconds into ones that run evenly through a change of daylight saving.

    When clocks go back, an hour occurs twice. A row is in the second if its series has stepped back within that hour.
    """
    order = np.arange(len(wall))[:: -1 if wall[0] > wall[-1] and np.median(np.diff(wall)) < 0 else 1]
    series = np.zeros(len(wall), np.intp) if series is None else series
    order = order[np.argsort(series[order], kind="stable")]
    times, hours = wall[order], np.floor(wall[order] / HOUR)
    begins = np.append(True, (np.diff(hours) != 0) | (np.diff(series[order]) != 0))
    steps = np.diff(times, prepend=times[0])
    # An hourly log does not step back, but has the same time twice.
    back = ~begins & ((steps < 0) | ((steps == 0) & (np.append(0, steps[:-1]) == HOUR)))
    run, count = np.cumsum(begins) - 1, np.cumsum(back)
    is_second = count > count[begins][run]
    if timezone:
        zone, starts = ZoneInfo(timezone), [EPOCH + timedelta(hours=hour) for hour in hours[begins].tolist()]
        offsets = [[start.replace(tzinfo=zone, fold=fold).timestamp() for fold in (0, 1)] for start in starts]
        times = times - hours * HOUR + np.array(offsets)[run, is_second.astype(np.intp)]
    else:
        for hour in filter(_may_repeat, set(hours[back & ((steps == 0) | (steps < -HOUR / 4))].tolist())):
            times = times + HOUR * ((hours > hour) | ((hours == hour) & is_second))
    result = np.empty(len(wall))
    result[order] = times
    return result


def _may_repeat(hour: float) -> bool:
    """Daylight saving ends on a weekend night, in the autumn of either hemisphere."""
    moment = datetime.fromtimestamp(hour * HOUR, UTC)
    return moment.weekday() >= 5 and moment.month in (3, 4, 10, 11) and moment.hour in (23, 0, 1, 2, 3)
