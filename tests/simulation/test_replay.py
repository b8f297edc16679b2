import json
import random
import time

import pytest

from pi_neuron.config.load import load_config
from pi_neuron.formats.table.reader import read_table
from pi_neuron.simulation.from_table import recording_from
from pi_neuron.simulation.recording import joined
from tests.daemon.heater import kill_loop
from tests.daemons import AND, XOR, XOR_CONFIG, Daemon, cli, one_layer, wait_until

# Every kind of memory that the step has, on time scales that a short run crosses often.
BUSY = """
[loop]
rate = 500
[inputs.x]
type = "remote"
smoothing = "5ms"
[inputs.trend]
type = "rate"
of = "x"
delay = "30ms"
[inputs.before]
type = "previous"
of = "fan"
delay = "10ms"
[outputs.heater]
type = "relay"
pin = 17
active_low = true
min_on = "20ms"
min_off = "35ms"
max_on = "60ms"
[outputs.fan]
type = "pwm"
pin = 18
slew = 7
[outputs.boiler]
type = "slow_pwm"
pin = 22
active_low = true
period = "50ms"
min_on = "5ms"
min_off = "5ms"
[[cutoffs]]
output = "heater"
input = "x"
above = 0.8
release = 0.6
"""
MODEL = one_layer(
    ["x", "trend", "before"], ["heater", "fan", "boiler"], [[4, 0.01, 0], [-3, 0.02, 1], [1, 0, 0]], [0, 0, 0]
)


def stir(daemon, rounds):
    chance = random.Random(rounds)
    for turn in range(rounds):
        daemon.set(x=None if turn % 41 == 40 else chance.uniform(-1, 1))
        if turn % 23 == 22 and turn % 37 not in (31, 32):  # an override is refused during a stop
            daemon.http.put("/api/outputs/fan/override", json={"value": 0.3, "for": "15ms"}).raise_for_status()
        if turn % 37 in (30, 32):
            daemon.http.post("/api/stop" if turn % 37 == 30 else "/api/resume").raise_for_status()
        time.sleep(0.008)


def replayed(daemon, *arguments):
    result = cli("replay", daemon.config, *arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def assert_exact(report):
    for output in report["outputs"].values():
        assert (output["largest_difference"], output["replayed"]) == (0, output["recorded"])
    assert report["outputs"]["heater"]["recorded"]["switches"] > 2


def test_history_replays_exactly_also_across_a_restart_of_the_loop(new_daemon, tmp_path):
    daemon, history = new_daemon(BUSY, MODEL).start(), tmp_path / "history.csv"
    stir(daemon, 100)
    kill_loop(daemon)
    stir(daemon, 60)
    history.write_bytes(daemon.http.get("/api/history.csv").content)
    assert_exact(replayed(daemon, history))
    assert_exact(daemon.http.post("/api/preview", json=MODEL).json())


def test_history_that_begins_in_mid_run_replays_exactly(new_daemon, tmp_path):
    latching = '[[cutoffs]]\noutput = "heater"\ninput = "x"\nabove = 5\nlatch = true\n'
    daemon, history = new_daemon(BUSY + latching, MODEL).start(), tmp_path / "history.csv"
    stir(daemon, 20)
    daemon.set(x=0.9)
    time.sleep(0.3)
    cut = time.monotonic() - 0.1
    stir(daemon, 100)
    history.write_bytes(daemon.http.get(f"/api/history.csv?last={time.monotonic() - cut:.3f}s").content)
    assert_exact(replayed(daemon, history))


def integrator(smoothing):
    inputs = ["x", {"name": "lately", "of": "y", "smoothing": smoothing}]
    return one_layer(inputs, ["y"], [[1, 1]], [0], "linear") | {"format": 2, "period": 0.05}


def test_a_model_with_other_memories_begins_a_file_that_it_replays_exactly(new_daemon, tmp_path):
    config = 'inputs.x = {type = "setting", initial = 1}\noutputs.y.type = "value"\n'
    daemon = new_daemon(config + 'history = {record = true, batch = "100ms"}\n', integrator(1)).start()
    wait_until(lambda: list(daemon.state_dir.glob("history/*")))
    assert daemon.http.post("/api/preview", json=integrator(1)).json()["outputs"]["y"]["differing_rows"] == 0
    daemon.http.put("/api/model", json=integrator(0.5)).raise_for_status()
    (tmp_path / "new.json").write_text(json.dumps(integrator(0.5)))

    def headers():
        return {line for path in daemon.state_dir.glob("history/*") for line in path.read_text().splitlines()[:1]}

    wait_until(lambda: len(headers()) == 2)
    reached = daemon.output("y")[0]
    wait_until(lambda: daemon.output("y")[0] > reached + 0.5)
    assert daemon.stop() == 0
    files = sorted(daemon.state_dir.glob("history/*"))
    assert replayed(daemon, files[-1], "--model", tmp_path / "new.json")["outputs"]["y"]["differing_rows"] == 0
    assert replayed(daemon, *files)["outputs"]["y"]["differing_rows"] > 0


def test_a_recording_is_capped_saved_at_the_end_and_replays_exactly(new_daemon):
    config = BUSY + '[history]\nrecord = true\nbatch = "100ms"\nmax_megabytes = 0.1\n'
    daemon = new_daemon(config, MODEL).start()
    stir(daemon, 300)
    daemon.http.put("/api/outputs/fan/override", json={"value": 0.123}).raise_for_status()
    assert daemon.stop() == 0
    files = sorted((daemon.state_dir / "history").iterdir())
    assert not files[0].name.startswith("000001")
    assert 70_000 < sum(path.stat().st_size for path in daemon.state_dir.glob("history*/*")) <= 100_000
    assert "0.123" in files[-1].read_text().splitlines()[-1]
    assert_exact(replayed(daemon, *files))


def test_a_preview_shows_where_a_candidate_differs_and_touches_no_pin(xor):
    for a, b in ((1, 0), (1, 1), (0, 0)):
        xor.set(a=a, b=b)
        time.sleep(0.05)
    levels = xor.levels(17)
    preview = xor.http.post("/api/preview", json=AND).json()
    led = preview["outputs"]["led"]
    assert (led["recorded"]["switches"], led["replayed"]["switches"], len(led["differences"])) == (2, 2, 1)
    assert led["differing_seconds"] == pytest.approx(led["recorded"]["on_time"] + led["replayed"]["on_time"])
    assert len(preview["chart"]["time"]) == len(preview["chart"]["replayed"]["led"]) == preview["rows"]
    assert (xor.levels(17), xor.state()["version"]) == (levels, 1)


def test_history_has_the_plain_columns_and_can_be_thinned(xor):
    first = xor.state()["loop"]["ticks"]  # the history leaves out the ticks before the model arrived
    wait_until(lambda: xor.state()["loop"]["ticks"] > first + 40)
    header, *rows = xor.http.get("/api/history.csv").text.splitlines()
    assert header == "time,a,b,led,led.network"
    assert float(rows[-1].split(",")[0]) == pytest.approx(time.time(), abs=10)
    assert 2 <= len(xor.http.get("/api/history.csv?every=200ms").text.splitlines()) - 1 < len(rows) / 3


HEATER = """
[inputs.temp]
type = "remote"
valid = [-20, 60]
max_age = "30s"
[outputs.heater]
type = "relay"
pin = 17
active_low = true
max_on = "240s"
"""


def test_a_users_own_table_gets_the_guards(tmp_path):
    files = Daemon(tmp_path, HEATER, one_layer(["temp"], ["heater"], [[0]], [9]))
    table, out = tmp_path / "t.csv", tmp_path / "out.csv"
    temps = {
        0: "15,5",
        10: "15,5",
        130: "15",
        249: "15",
        250: "15",
        260: "15",
        280: "85",
        290: "85",
        300: "15",
        310: "",
    }
    table.write_text("Time;Temp\n" + "".join(f"{at};{temp}\n" for at, temp in temps.items()))
    report = replayed(files, table, "-o", out)
    assert [float(line.split(",")[2]) for line in out.read_text().splitlines()[1:]] == [0, 1, 1, 1, 0, 1, 1, 0, 1, 0]
    assert report["outputs"]["heater"]["replayed"]["on_time"] == 280


def test_a_candidate_is_set_beside_the_configs_model_when_no_outputs_were_recorded(tmp_path):
    files = Daemon(tmp_path, XOR_CONFIG, XOR)
    (tmp_path / "and.json").write_text(json.dumps(AND))
    (tmp_path / "t.csv").write_text("time,a,b\n0,0,0\n1,on,off\n3,1,1\n7,0,0\n")
    printed = cli("replay", files.config, tmp_path / "t.csv", "--model", tmp_path / "and.json").stdout
    assert "led: differs on 2 rows (6.0s)" in printed
    assert "on for 2.0s" in printed and "on for 4.0s" in printed


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("time,a,b\n1,0,0\n0,0,0\n", "line 3, column time"),
        ("time,a,bb\n0,0,0\n", "'bb'"),
        ("time,a,b\n0,0,0\n1,2,0\n", "line 3, column a"),
        ("a,b\n0,0\n", "no column 'time'; it has a, b; name one with --column time=HEADER"),
        ("time,a,b\n", "no rows"),
        ("time,a,b\n45688.5,0,0\n45688.50123,0,0\n", "counts days"),
    ],
)
def test_a_wrong_table_is_explained(tmp_path, text, words):
    (tmp_path / "t.csv").write_text(text)
    result = cli("replay", Daemon(tmp_path, XOR_CONFIG, XOR).config, tmp_path / "t.csv")
    assert (result.returncode, words in result.stderr) == (1, True), result.stderr


def test_seconds_since_midnight_are_not_taken_for_days(tmp_path):
    (tmp_path / "t.csv").write_text("time,a,b\n45688.02,0,0\n45690.52,0,0\n")
    assert replayed(Daemon(tmp_path, XOR_CONFIG, XOR), tmp_path / "t.csv")["seconds"] == pytest.approx(2.5)


@pytest.mark.parametrize("name", ["config.toml", "model.json", "t.csv"])
def test_the_output_overwrites_nothing_that_is_read(tmp_path, name):
    files = Daemon(tmp_path, XOR_CONFIG, XOR)
    (tmp_path / "t.csv").write_text("time,a,b\n0,0,0\n")
    before = (tmp_path / name).read_text()
    assert cli("replay", files.config, tmp_path / "t.csv", "-o", tmp_path / name).returncode == 1
    assert (tmp_path / name).read_text() == before


@pytest.mark.parametrize("guard", ["", 'min_off = "300ms"\n'])
def test_recordings_join_across_a_restart_of_the_daemon_and_a_step_of_the_clock(new_daemon, guard):
    daemon = new_daemon(XOR_CONFIG + guard + "[history]\nrecord = true\n", one_layer(["a"], ["led"], [[0]], [9]))
    for _ in range(2):
        daemon.start()
        wait_until(lambda: daemon.output("led")[0] == 1)
        assert daemon.stop() == 0
    first, second = sorted((daemon.state_dir / "history").iterdir())
    seconds = replayed(daemon, first)["seconds"] + replayed(daemon, second)["seconds"]
    header, *rows = second.read_text().splitlines(keepends=True)
    for step in (10800, -10800):
        cells = (row.split(",", 1) for row in rows)
        second.write_text(header + "".join(f"{float(at) + step},{rest}" for at, rest in cells))
        report = replayed(daemon, first, second)
        assert (report["seconds"], report["outputs"]["led"]["differing_rows"]) == (pytest.approx(seconds), 0)


def test_the_guards_run_on_from_one_file_to_the_next(new_daemon):
    daemon = new_daemon(BUSY + '[history]\nrecord = true\nbatch = "100ms"\nmax_megabytes = 0.5\n', MODEL).start()
    while len(list(daemon.state_dir.glob("history/*"))) < 3:
        stir(daemon, 50)
    assert daemon.stop() == 0
    files, config = sorted(daemon.state_dir.glob("history/*")), load_config(daemon.config)
    recording = joined([recording_from(read_table(path), config, "") for path in files])
    assert recording.fresh_starts.nonzero()[0].tolist() == [0]
    assert_exact(replayed(daemon, *files))


def test_a_file_that_begins_while_a_cutoffs_timers_run_replays_exactly(new_daemon):
    cutoff = '[[cutoffs]]\noutput = "led"\nwhen = "led and a"\nfor = "150ms"\nhold = "200ms"\n'
    config = (
        XOR_CONFIG + cutoff + '[loop]\nrate = 500\n[history]\nrecord = true\nbatch = "100ms"\nmax_megabytes = 0.1\n'
    )
    daemon = new_daemon(config, XOR).start()
    daemon.set(a=1)
    # Four files can fill up before the cut-off has tripped and let go, so also wait for a second of ticks.
    first = daemon.state()["loop"]["ticks"]
    wait_until(lambda: daemon.state()["loop"]["ticks"] > first + 500)
    wait_until(lambda: len(list(daemon.state_dir.glob("history/*"))) >= 4)
    assert daemon.stop() == 0
    reports = [replayed(daemon, path)["outputs"]["led"] for path in sorted(daemon.state_dir.glob("history/*"))[1:]]
    assert [report["differing_rows"] for report in reports] == [0] * len(reports)
    assert sum(report["replayed"]["switches"] for report in reports) >= 2
