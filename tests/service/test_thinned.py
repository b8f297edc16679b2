import numpy as np

from pi_neuron.service.tuning.thinned import MOST_ROWS, ThinnedTicks


def test_three_days_fit_evenly_and_each_step_keeps_its_time():
    ticks = np.zeros(3 * 86400 * 2, [("time", "d"), ("values", "d", (1,)), ("overrides", "d", (1,))])
    ticks["time"] = np.arange(len(ticks)) / 2
    ticks["values"][1001:300_003] = ticks["overrides"][1001:300_003] = 1
    thinned = ThinnedTicks(ticks.dtype, 2, [0])
    for part in np.array_split(ticks, 500):
        thinned.add(part)
    rows = thinned.rows()
    assert MOST_ROWS / 2 <= len(rows) <= MOST_ROWS
    assert np.diff(rows["time"]).max() == 16
    assert rows["time"][np.flatnonzero(np.diff(rows["values"][:, 0])) + 1].tolist() == [500.5, 150_001.5]
