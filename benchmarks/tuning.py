"""Tuned networks beside PIDs and a thermostat, on plants that the tuner never sees: python -m benchmarks.tuning

The real boards are `step.csv` and `two-heaters.txt`, two recordings from github.com/APMonitor/arduino (Apache 2.0).
Name their folder with --boards or TCLAB_RECORDINGS.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np

from benchmarks.plants import CASES, DAY, Case
from benchmarks.timing import print_table
from benchmarks.tuning_runs import CHANGES, MOST_STARTS, long_hold, peer_figures, recording_csv, scored_run
from pi_neuron.config.load import parse_config
from pi_neuron.config.schema import Config
from pi_neuron.errors import InvalidError
from pi_neuron.formats.table.reader import parse_table
from pi_neuron.formats.table.writer import csv_header, csv_rows
from pi_neuron.simulation.closed_loop import Leg
from pi_neuron.simulation.from_table import recording_from
from pi_neuron.simulation.scores import Scores
from pi_neuron.tuning.identify import identify
from pi_neuron.tuning.problem import TuningProblem
from pi_neuron.tuning.search import train_controller
from pi_neuron.tuning.twin import Fit

SEEDS = 5
LEGEND = """
Tuning. Each figure is: network (mean of the seeds) | autotuned PID, best PID, thermostat. Travel is in ranges an hour.
Offset and swing are the worst at the end of a long hold, with 0.6 and 1.8 times the mass and with a lasting load.
A target is missed if any seed misses it:
  overshoot   a third of the autotuned PID's        error       no more than the autotuned PID's
  best        within 5% of the best PID's error     travel      no more than the busier PID's
  half        half the best PID's error, where a disturbance is measured
  thermostat  a third of its error, on a relay      starts      3 an hour, for a compressor
  0.6 mass, 1.8 mass, load: an offset within a quarter of the thermostat's band, and a swing within two bands
              (on a relay, within the thermostat's swing if that is more)
"""
# A child's peak memory starts from its parent's, so a small process stands between.
MEASURE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"{used.ru_utime + used.ru_stime:.1f} s of CPU (target 10), {used.ru_maxrss * 1024 / 1e6:.0f} MB (target 150)")
"""


def fit_to(csv: bytes, config: Config) -> Fit:
    return identify(recording_from(parse_table(csv, "recording"), config, "recording"), config, config.goals[0])


def is_on_relay(case: Case) -> bool:
    return any(part.switch_thresholds for part in case.config.outputs.values())


def targets_met(case: Case, ours: Scores, peers: dict[str, Scores]) -> dict[str, bool]:
    autotuned, best = peers["autotuned"], peers["best"]
    met = {
        "overshoot": ours.overshoot <= autotuned.overshoot / 3,
        "error": ours.mean_error <= autotuned.mean_error,
        "best": ours.mean_error <= 1.05 * best.mean_error,
        "travel": ours.travel <= max(autotuned.travel, best.travel),
    }
    if case.using:
        met["half"] = ours.mean_error <= best.mean_error / 2
    if is_on_relay(case):
        met["thermostat"] = ours.mean_error <= peers["thermostat"].mean_error / 3
    if case.compressor:
        met["starts"] = ours.starts_an_hour <= MOST_STARTS
    return met


def line_for(name: str, seeds: int) -> str:
    case, (peers, thermostat_swings) = CASES[name], peer_figures(name)
    runs, holds, verdicts, seconds = [], [], [], 0.0
    for seed in range(seeds):
        csv, started = recording_csv(case, seed), time.process_time()
        try:
            problem = TuningProblem(case.config, case.config.goals[0], fit_to(csv, case.config), 1.0)
        except InvalidError as error:
            return f"{name:<10} REFUSED with seed {seed}: {error}"
        network = train_controller(problem, seed, lambda _: None)
        seconds += time.process_time() - started
        runs.append(scored_run(case, network))
        met = targets_met(case, runs[-1], peers)
        for change in CHANGES:
            offset, swing = long_hold(case, network, change)
            holds.append((offset, swing))
            widest = max(2 * case.band, is_on_relay(case) * thermostat_swings[change])
            met[change] = offset <= case.band / 4 and swing <= widest
        verdicts.append(met)

    ours = Scores(*np.mean([astuple(each) for each in runs], axis=0))
    shown = {"overshoot": "overshoot", "error": "mean_error", "travel": "travel"}
    if is_on_relay(case):
        shown["starts"] = "starts_an_hour"
    cells = [
        f"{label} {figure(getattr(ours, field))} | {' '.join(figure(getattr(peer, field)) for peer in peers.values())}"
        for label, field in shown.items()
    ]
    offset, swing = np.max(holds, axis=0)
    misses = {target: sum(not met[target] for met in verdicts) for target in verdicts[0]}
    missed = ", ".join(f"{target} {count}/{seeds}" for target, count in misses.items() if count)
    cells += [f"offset {offset:.3f} swing {swing:.2f}", f"{seconds / seeds:.1f} s"]
    return f"{name:<10} " + ";  ".join([*cells, f"MISSED {missed}" if missed else "all met"])


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}"


def print_boards(folder: Path) -> None:
    step, both = np.loadtxt(folder / "step.csv", delimiter=","), folder / "two-heaters.txt"
    times, first, second, *temperatures = np.loadtxt(both, delimiter=",", skiprows=1).T
    recordings = {
        "one heater": {"time": step[:, 0], "heater": step[:, 1], "reading": step[:, 2] - 273.15},
        "two heaters, the first": {"time": times, "heater": first, "other": second, "reading": temperatures[0]},
        "two heaters, the second": {"time": times, "heater": second, "other": first, "reading": temperatures[1]},
    }
    rows = []
    for label, columns in recordings.items():
        outputs = {name: {"type": "value", "limits": [0, 255]} for name in ("heater", "other") if name in columns}
        goal = {"hold": "reading", "at": 40, "with": "heater", "using": list(outputs)[1:]}
        config = parse_config({"inputs": {"reading": {"type": "remote"}}, "outputs": outputs, "goals": [goal]})
        try:
            fit = fit_to(b"".join([csv_header(list(columns)), *csv_rows(np.column_stack([*columns.values()]))]), config)
            rows.append([label, f"{fit.error:.2f}", f"{fit.held_out_error:.2f}"])
        except InvalidError as error:
            rows.append([label, f"refused: {error}", ""])
    title = "Real TCLab boards: the twin running free, in °C RMS (target 0.3)"
    print_table(title, ["", "fitted rows", "last quarter, held out"], rows)


def print_cost() -> None:
    case = replace(CASES["fridge"], step=5, thermostat_days=[Leg(4, 7 * DAY)])
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.toml").write_text(case.toml)
        Path(folder, "week.csv").write_bytes(recording_csv(case, 0))
        print("\n`pi-neuron tune` on a week of the fridge at 5 s: ", end="", flush=True)
        command = [sys.executable, "-m", "pi_neuron", "tune", "config.toml", "week.csv", "-o", "model.json"]
        subprocess.run([sys.executable, "-c", MEASURE, *command], cwd=folder, check=True)


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    usual = [name for name, case in CASES.items() if not case.kept_aside]
    parser.add_argument(
        "names",
        nargs="*",
        metavar="PLANT",
        help=f"{', '.join(usual)}; `usual` for all of those; `boards`; `cost`. With none, everything runs,"
        " and only then the plants that are kept aside",
    )
    parser.add_argument("--seeds", type=int, default=SEEDS)
    parser.add_argument("--boards", type=Path, default=os.environ.get("TCLAB_RECORDINGS"), metavar="FOLDER")
    options = parser.parse_args(arguments)
    if unknown := set(options.names) - {*usual, "usual", "boards", "cost"}:
        parser.error(f"cannot run {', '.join(unknown)} by name: see --help")
    if options.seeds < 1:
        parser.error("--seeds must be at least 1")
    if not options.names:
        print(LEGEND)
    names = [each for name in options.names for each in (usual if name == "usual" else [name])]
    for name in names or [*CASES, "boards", "cost"]:
        if name in CASES:
            print(line_for(name, options.seeds), flush=True)
        elif name == "cost":
            print_cost()
        elif options.boards:
            print_boards(options.boards)
        else:
            print("\nReal boards: skipped. Name the folder of their recordings with --boards or TCLAB_RECORDINGS.")


if __name__ == "__main__":
    main(sys.argv[1:])
