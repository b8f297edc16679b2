"""Days of history in the files: what the steps say, and that they outlast restarts, clock steps and power cuts."""

import errno
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from pi_neuron.config.load import load_config
from pi_neuron.errors import InvalidError
from pi_neuron.formats.model import model_json
from pi_neuron.formats.table.reader import parse_table, read_table
from pi_neuron.service.history import past
from pi_neuron.service.history.preview import preview
from pi_neuron.service.history.tally import Tally
from pi_neuron.simulation.from_table import recording_from
from pi_neuron.simulation.recording import joined
from pi_neuron.tuning.identify import identify
from tests.daemons import one_layer
from tests.service.recorded_runs import WALL, Run, config_with, on_time

DAY = 86_400
CONFIG = config_with()


@pytest.fixture
def run(monkeypatch, tmp_path):
    return partial(Run, monkeypatch, tmp_path)


def through_csv(recording, config=CONFIG):
    return recording_from(parse_table(b"".join(recording.to_csv(config)), "csv"), config, "csv")


@pytest.mark.parametrize("every", [None, 10, 45, 3600])
def test_on_times_and_switches_are_right_at_any_step_across_a_restart(run, every):
    run(CONFIG).tick(36_001)
    later = run(CONFIG, WALL + 40_000).tick(600).tick(601, batch=None)
    steps = through_csv(later.read(7 * DAY, every))
    assert (steps.steps.seconds.sum(), on_time(steps)) == pytest.approx((37_200, 9300), abs=0.01)
    assert (steps.steps.switches.sum(), len(steps.starts), steps.times[0]) == (1240, 2, WALL)
    assert set(steps.inputs[:, 0]) == {21.3}


def test_a_brief_fault_spike_and_stop_show(run):
    second = np.arange(101)
    temp = np.select([second == 13, second == 27], [np.nan, 90], 20)
    steps = run(CONFIG).tick(101, temp, stopped=second == 55, batch=7).read(DAY, 10)
    assert len(steps) == 10
    assert (steps.steps.faults[1, 0], steps.steps.highs[2, 0], steps.stopped[5]) == (0.1, 90, 0.1)
    assert steps.steps.faults.sum() == steps.stopped.sum() == 0.1


def test_a_small_cap_keeps_a_month_and_is_never_passed(run, tmp_path):
    daemon = run(config_with(max_megabytes=0.3))
    for _ in range(40):  # a break in control costs a row, but no time in the test
        daemon.tick(1801)
        daemon.now += DAY - 1801
        assert sum(path.stat().st_size for path in tmp_path.glob("*/*")) <= 300_000
    assert on_time(daemon.read(60 * DAY)) == pytest.approx(40 * 450, abs=40)


def test_a_long_answer_gets_longer_steps(run, monkeypatch):
    monkeypatch.setattr(past, "MOST_CELLS", 1600)
    steps = run(CONFIG).tick(36_001).read(1000 * DAY, 10)
    assert 90 <= len(steps) <= 101
    assert on_time(steps) == pytest.approx(9000, abs=0.01)


def test_a_run_is_dated_by_the_clock_once_that_is_set(run):
    first = run(CONFIG, WALL - 300 * DAY).tick(600)
    first.offset += 300 * DAY
    first.tick(601)
    steps = run(CONFIG, WALL + 2000).read(DAY, 60)
    assert (steps.times[0], steps.steps.seconds.sum(), len(steps.starts)) == (WALL, 1200, 1)


def test_time_never_runs_backwards(run):
    run(CONFIG).tick(601)
    later = run(CONFIG, WALL - 5 * DAY).tick(601)
    for rows in (later.read(DAY, 60), later.read(DAY), later.read()):
        assert (np.diff(rows.times) > 0).all()
        assert rows.times[-1] - rows.times[0] == pytest.approx(1200, abs=60)


def test_columns_are_found_by_name_after_the_config_changed(run):
    run(CONFIG).tick(601)
    steps = run(config_with(["door", "temp"]), WALL + 700).tick(601).read(DAY)
    np.testing.assert_equal(steps.inputs[[0, -1]], [[np.nan, 21.3, 40], [40, 21.3, 40]])
    assert on_time(steps) == 300


def test_the_latest_ticks_outlast_a_restart_and_begin_with_the_guards_state(run):
    run(CONFIG).tick(600, batch=60)
    later = run(CONFIG, WALL + 610).tick(5)
    assert (len(later.read()), list(later.read().starts)) == (605, [0, 600])
    ticks = later.read(100)
    assert (len(ticks), list(ticks.starts)) == (125, [0, 120])
    with pytest.raises(InvalidError, match="each kind by itself"):
        joined([later.read(DAY, 60), ticks])


@pytest.mark.parametrize("rest", [b"18000", bytes(5000)])
def test_a_power_cut_leaves_nothing_unreadable(run, tmp_path, rest):
    run(CONFIG).tick(601)
    for path in tmp_path.glob("*/*"):
        path.write_bytes(path.read_bytes() + rest)
    (tmp_path / "history-summary" / "000000.steps").touch()
    assert on_time(run(CONFIG, WALL + 700).read(DAY, 60)) == 150
    assert len(read_table(next(tmp_path.glob("history/*")))) == 601


@pytest.mark.parametrize("failing", [0, 1])
def test_what_a_full_disk_refused_is_written_once_with_the_next_batch(run, monkeypatch, failing):
    daemon, calls = run(CONFIG).tick(305), iter(range(100))

    def fsync(_):
        if next(calls) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", fsync)
    daemon.tick(300).tick(596)
    steps = run(CONFIG, WALL + 2000).read(DAY, 60)
    assert (steps.steps.seconds.sum(), on_time(steps)) == (1200, 300)


def test_a_recording_of_the_first_release_counts_once(run, tmp_path):
    released = Path(__file__).parents[1] / "released"
    (tmp_path / "history").mkdir()
    config = load_config(released / "config.toml")
    path = shutil.copy(released / "history.csv", tmp_path / "history" / "000001-20270102T143500Z.csv")
    ticks = recording_from(read_table(path), config, "")
    for _ in range(2):
        (daemon := run(config, ticks.times[-1] + DAY)).files.sum_up_older_files()
    steps = daemon.read(7 * DAY)
    assert on_time(steps) == pytest.approx(ticks.values[:, 0] @ ticks.gaps, rel=1e-5)
    assert steps.steps.switches.sum() == 6


def test_a_preview_over_steps_compares_means_and_the_relays_time(run):
    steps = run(CONFIG).tick(3601).read(DAY, 300)
    network = model_json.from_document(one_layer(["temp"], ["heater"], [[0]], [0]))  # a duty of a half
    heater = preview(network, CONFIG, steps).outputs["heater"]
    assert (heater.recorded.on_time, heater.recorded.switches) == (900, 120)
    assert (heater.replayed.on_time, heater.replayed.mean) == pytest.approx((1800, 0.5), rel=0.02)


@pytest.mark.parametrize("every", [10, 60])
def test_days_of_steps_give_the_plants_own_figures(run, every):
    rng, seconds = np.random.default_rng(0), 2 * DAY
    duty = np.repeat(rng.choice([0.2, 0.35, 0.5, 0.8], seconds // 3600), 3600)
    level, temps = np.arange(seconds) % 60 < 60 * duty, [20.0]
    for heat in np.append(np.zeros(90), level[:-91]).tolist():  # a gain of 50, a lag of 1500 s, a dead time of 90 s
        temps.append(temps[-1] + (20 + 50 * heat - temps[-1]) / 1500)
    steps = run(CONFIG).tick(seconds, rng.normal(temps, 0.05), duty, level).read(7 * DAY, every)
    response = identify(through_csv(steps), CONFIG, CONFIG.goals[0]).twin.responses["heater"]
    assert (response.gain, response.lag) == pytest.approx((50, 1500), rel=0.02)
    assert response.reaction_time == pytest.approx(90, rel=0.15)


def test_the_tally_counts_a_pulsed_relays_switches(run):
    daemon = run(CONFIG).tick(601, batch=None)
    (tally := Tally(CONFIG, daemon.recent)).update()
    assert tally.switches.tolist() == [20]
