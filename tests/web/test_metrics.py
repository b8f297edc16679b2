import json
import re
import subprocess
from math import isnan
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.daemons import one_layer, program, wait_until

ALERTS = Path(__file__).parents[2] / "deploy/prometheus/alerts.yml"
CONFIG = """
[loop]
rate = 10000
[inputs.temp]
type = "remote"
[outputs.led]
type = "digital"
pin = 17
[[cutoffs]]
output = "led"
input = "temp"
above = 35
"""


def scrape(daemon):
    families = text_string_to_metric_families(daemon.http.get("/metrics").raise_for_status().text)
    samples = (sample for family in families for sample in family.samples)
    return {(sample.name.removeprefix("pi_neuron_"), *sample.labels.values()): sample.value for sample in samples}


def test_counters_see_every_tick_even_after_it_has_left_memory(new_daemon):
    daemon = new_daemon(CONFIG, one_layer(["temp"], ["led"], [[0]], [9])).start()
    # The loop also ticks while it waits for the API process to start. Neither the history nor the tally has those.
    waiting = daemon.state()["loop"]["ticks"] - len(daemon.http.get("/api/history.csv").text.splitlines()[1:])
    for temp in (20, 40, 20, 40, 20, None):
        daemon.set(temp=temp)
    wait_until(lambda: ",40.0," not in daemon.http.get("/api/history.csv").text, 60)
    metrics = scrape(daemon)
    assert metrics["output_switches_total", "led"] == 6
    assert (metrics["guard_trips_total", "led", "cutoff"], metrics["input_faults_total", "temp"]) == (2, 1)
    assert isnan(metrics["input_value", "temp"]) and metrics["input_ok", "temp"] == 0
    assert (metrics["output_reason", "led", "fault"], metrics["model_version",], metrics["loop_up",]) == (1, 1, 1)
    assert metrics["loop_lateness_seconds_bucket", "+Inf"] > 0.8 * (metrics["loop_ticks_total",] - waiting)


def test_promtool_accepts_the_metrics_and_the_alerts_name_only_those(xor):
    text = xor.http.get("/metrics").text
    subprocess.run([program("promtool"), "check", "metrics"], input=text, text=True, check=True)
    assert set(re.findall(r"pi_neuron_\w+", ALERTS.read_text())) <= set(re.findall(r"^pi_neuron_\w+", text, re.M))


def test_each_alert_fires_on_trouble_and_not_before(tmp_path):
    trouble = {
        "Down": "loop_up 1x30 0x90",
        "InputFault": "input_ok 1x30 0x90",
        "GuardTripped": 'guard_trips_total{reason="cutoff"} 0x30 0+1x90',
        "WaitsForResume": "stopped 0x30 1x90",
        "LoopRestarts": "loop_restarts_total 0x30 0+1x90",
        "MissesTicks": "loop_missed_ticks_total 0x30 0+100x90",
        "ShortCycling": "output_switches_total 0x30 0+5x90",
    }
    lines = (line.split(" ", 1) for line in [*trouble.values(), "loop_ticks_total 0+3000x120"])
    firing = 'count(ALERTS{alertstate="firing"}) or vector(0)'
    expected = [("29m", 0), ("100m", ALERTS.read_text().count("- alert:"))]
    test = {
        "interval": "1m",
        "input_series": [{"series": f"pi_neuron_{name}", "values": values} for name, values in lines],
        "promql_expr_test": [
            {"expr": firing, "eval_time": at, "exp_samples": [{"labels": "{}", "value": count}]}
            for at, count in expected
        ],
    }
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": [test]}))
    subprocess.run([program("promtool"), "check", "rules", ALERTS], check=True)
    subprocess.run([program("promtool"), "test", "rules", tmp_path / "test.yml"], check=True)
