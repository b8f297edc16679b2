"""A log replays as the daemon would have run it, however far apart its rows are."""

import json

import numpy as np
import pytest

from pi_neuron.simulation import replay as player
from pi_neuron.simulation.recording import Recording
from tests.daemons import Daemon, cli, one_layer
from tests.engines import controller_for

BELOW_20 = one_layer(["temp"], ["heater"], [[-5]], [100])
FOLLOW = one_layer(["temp"], ["heater"], [[1]], [0], "linear")
RELAY = 'type = "relay"\npin = 17\nactive_low = true\n'
SLOW_PWM = RELAY.replace("relay", "slow_pwm") + 'period = "10m"\n'


def cutoff(above, more=""):
    return f'[[cutoffs]]\noutput = "heater"\ninput = "temp"\nabove = {above}\n{more}\n'


@pytest.fixture
def replay(tmp_path):
    def replay(rows, *options, temp="", heater=RELAY, model=BELOW_20, header="time,temp"):
        files = Daemon(tmp_path, f'[inputs.temp]\ntype = "remote"\n{temp}\n[outputs.heater]\n{heater}', model)
        (tmp_path / "log.csv").write_text(header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
        arguments = "replay", files.config, tmp_path / "log.csv", *options
        result = cli(*arguments, "--json", "-o", tmp_path / "out.csv")
        assert result.returncode == 0, result.stderr
        report = json.loads(result.stdout)
        values = [float(line.split(",")[2]) for line in (tmp_path / "out.csv").read_text().splitlines()[1:]]
        return report | report["outputs"]["heater"] | {"values": values, "print": lambda: cli(*arguments).stdout}

    return replay


@pytest.mark.parametrize("step", [60, 1800])
def test_timers_act_between_rows(replay, step):
    report = replay([(now, 15) for now in range(0, 7201, step)], heater=RELAY + 'max_on = "5m"\nmin_off = "1m"')
    assert (report["replayed"]["on_time"], report["replayed"]["switches"], report["holes"]) == (6000, 40, [])


def test_a_log_may_have_its_newest_row_first(replay):
    assert replay([(180, 25), (120, 15), (60, 15), (0, 25)])["values"] == [0, 1, 1, 0]


def test_a_hole_is_a_fault_and_the_report_names_it(replay):
    report = replay([(0, 15), (60, 15), (36_000, 15), (36_060, 15)])
    assert (report["replayed"]["on_time"], report["holes"]) == (350 + 60, [[60, 36_000]])
    assert "1 hole with no rows for 9h59m" in report["print"]()


def test_a_users_table_goes_through_the_filters(replay):
    rows = list(zip(range(0, 120, 20), [15, 15, 15, 70, 15, 15], strict=True))
    assert replay(rows, temp="median = 3", heater=RELAY + cutoff(30, "latch = true"))["values"] == [0, 1, 1, 1, 1, 1]


def test_a_cutoff_on_a_smoothed_input_trips_between_rows(replay):
    heater = RELAY + 'min_off = "0s"\n' + cutoff(10 + 9 * 0.632121)
    report = replay([(0, 10), (100, 19), (200, 19)], temp='smoothing = "30s"', heater=heater)
    assert report["replayed"]["on_time"] == pytest.approx(130, abs=0.03)


@pytest.mark.parametrize(("options", "value", "words"), [((), 1, "was not applied"), (("--raw",), 0, "was applied")])
def test_the_report_says_how_it_took_calibration(replay, options, value, words):
    report = replay([(0, 15), (60, 15)], *options, temp="calibration = [[0, 10], [10, 20]]")
    assert report["values"][-1] == value and f"calibration {words} to temp" in report["print"]()


def test_a_slow_pwm_relay_is_reported_by_its_own_time_and_switches(replay):
    rows = [(now, 0.2, 0.2) for now in range(0, 3601, 60)]
    report = replay(rows, heater=SLOW_PWM, model=FOLLOW, header="time,temp,heater")
    assert (report["replayed"]["on_time"], report["replayed"]["switches"]) == (pytest.approx(720), 12)
    assert (report["recorded"]["on_time"], report["recorded"]["switches"]) == (pytest.approx(720), None)


@pytest.mark.parametrize(("temps", "values"), [([35, 35, 20, 20], [0, 0, 1, 1]), ([20, 20, 20, 20], [0, 0, 0, 0])])
def test_a_first_format_recording_that_starts_under_a_cutoff_latches_only_if_nothing_else_explains_it(
    replay, temps, values
):
    rows = [(now, temp, 0, 1, *((50, 4) if not now else ("", ""))) for now, temp in enumerate(temps)]
    report = replay(
        rows,
        heater=RELAY + cutoff(30) + cutoff(60, "latch = true"),
        model=one_layer(["temp"], ["heater"], [[0]], [9]),
        header="time,temp,heater,heater.network,heater.since,heater.guard",
    )
    assert report["values"] == values


@pytest.mark.parametrize(("gap", "max_on", "on_time"), [(36_000, "", 303.96), (100, 'max_on = "5s"', 20)])
def test_time_passes_in_a_gap_of_a_full_rate_recording(replay, gap, max_on, on_time):
    rows = [(start + tick / 50, 15, 1, 1) for start in (0, gap) for tick in range(100)]
    heater = 'type = "digital"\npin = 17\n' + (max_on and max_on + '\nmin_off = "20s"')
    report = replay(rows, heater=heater, header="time,temp,heater,heater.network")
    assert report["replayed"]["on_time"] == pytest.approx(on_time, abs=0.01)


def test_smoothing_of_a_derived_input_takes_a_bounded_number_of_steps(monkeypatch):
    monkeypatch.setattr(player, "MOST_FILTER_STEPS", 500)
    config = controller_for("""
        inputs.temp.type = "remote"
        inputs.rise = {type = "rate", of = "temp", smoothing = "1m"}
        outputs.heater.type = "value"
    """).config
    minutes, nothing = np.arange(30.0), np.full((30, 1), np.nan)
    inputs = np.column_stack([minutes, nothing])
    recording = Recording(minutes * 60, inputs, nothing, nothing, nothing, nothing, np.zeros(30), filtered=False)
    replayed = player.replay(recording, config, None)
    assert len(replayed.lasts) < 600
    assert replayed.rows.inputs[-1, 1] == pytest.approx(1 / 60)


@pytest.mark.parametrize(("spacing", "is_thinned"), [(0.02, False), (5, True)])
def test_the_report_says_that_a_thinned_history_is_not_exact(replay, spacing, is_thinned):
    rows = [(0, 15, 1, 1, 60, 0), *((row * spacing, 15, 1, 1, "", "") for row in (1, 2))]
    report = replay(rows, header="time,temp,heater,heater.network,heater.since,heater.guard")
    assert any("lacks most ticks" in note for note in report["notes"]) == is_thinned
