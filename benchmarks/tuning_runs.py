"""Runs on the true plants: the recordings that the tuner gets, the scored run, and the peers' figures."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict
from itertools import accumulate, product
from pathlib import Path

import numpy as np

from benchmarks import plants
from benchmarks.plants import Case
from pi_neuron.formats.table.writer import csv_header, csv_rows
from pi_neuron.network.model import Network
from pi_neuron.simulation import closed_loop, scores
from pi_neuron.simulation.closed_loop import Leg, Peer, SimulatedRun, run_closed_loop
from pi_neuron.simulation.scores import Scores, score
from pi_neuron.tuning import peers
from pi_neuron.tuning.peers import Gains, PeerPid, Thermostat, autotune

CACHE = Path(__file__).parent.parent / ".bench-cache"
SCORED_SEED = 1000  # its noise and weather are in no recording
MOST_STARTS = 3  # an hour, for a compressor
CHANGES = {"0.6 mass": (0.6, False), "1.8 mass": (1.8, False), "load": (1.0, True)}


class FixedSteps:
    finished = False

    def __init__(self, case: Case) -> None:
        drives, lengths = zip(*case.step_test, strict=True)
        self._steps, self._names = list(zip(drives, accumulate(lengths), strict=True)), list(case.outputs)

    def propose(self, time: float, reading: float, set_point: float, levels: Mapping[str, float]) -> dict[str, float]:
        drive = next((drive for drive, end in self._steps if time < end), 0.0)
        return dict(zip(self._names, (max(drive, 0.0), max(-drive, 0.0)), strict=False))


def run(case: Case, plant: plants.Equations, control: Network | Peer, programme: list[Leg]) -> SimulatedRun:
    return run_closed_loop(case.config, case.config.goals[0], plant, control, programme, case.step)


def thermostat(case: Case) -> Thermostat:
    return Thermostat(case.config, case.directions, case.band)


def recording_csv(case: Case, seed: int) -> bytes:
    """All that the tuner learns of the plant: what its sensors read, and what its outputs were set to."""
    programme = case.thermostat_days or [Leg(case.valid[0], sum(seconds for _, seconds in case.step_test))]
    trace = run(case, case.plant(seed), thermostat(case) if case.thermostat_days else FixedSteps(case), programme)
    columns = {"time": trace.times, "target": trace.set_points, **trace.readings, **trace.values}
    return b"".join([csv_header(list(columns)), *csv_rows(np.column_stack(list(columns.values())).round(4))])


def scored_run(case: Case, control: Network | Peer) -> Scores:
    load_from = sum(leg.seconds for leg in case.programme) - case.programme[-1].seconds / 2
    trace = run(case, case.plant(SCORED_SEED, load_from=load_from), control, case.programme)
    return score(trace, case.config, case.warm_up, case.band)


def long_hold(case: Case, control: Network | Peer, change: str) -> tuple[float, float]:
    """The mean offset, and the swing from peak to peak, in the last quarter of a long run on a changed plant."""
    (mass, loaded), (set_point, seconds) = CHANGES[change], case.programme[-1]
    plant = case.plant(SCORED_SEED, mass, seconds / 2 if loaded else np.inf)
    trace = run(case, plant, control, [Leg(set_point, 2 * seconds)])
    errors = np.array_split(trace.held - set_point, 4)[-1]
    return abs(float(errors.mean())), float(np.ptp(errors))


def peer_figures(name: str) -> tuple[dict[str, Scores], dict[str, float]]:
    """Each peer's scores, and the thermostat's swing after each change. Kept until the code behind them changes."""
    files = [__file__, *(module.__file__ for module in (plants, peers, closed_loop, scores))]
    digest = hashlib.sha256(b"".join(Path(file).read_bytes() for file in files)).hexdigest()[:12]
    path, case = CACHE / f"{name}-{digest}.json", plants.CASES[name]
    if not path.exists():
        swings = {change: long_hold(case, thermostat(case), change)[1] for change in CHANGES}
        CACHE.mkdir(exist_ok=True)
        path.write_text(json.dumps([{peer: asdict(each) for peer, each in _run_peers(case).items()}, swings]))
    saved, swings = json.loads(path.read_text())
    return {peer: Scores(**each) for peer, each in saved.items()}, swings


def _run_peers(case: Case) -> dict[str, Scores]:
    from scipy.optimize import minimize  # slow to import, and seldom needed

    def pid(gains: np.ndarray) -> Scores:
        cycle = plants.HOUR / MOST_STARTS if case.compressor else 0.0
        return scored_run(case, PeerPid(case.config, case.directions, Gains(*gains.tolist()), cycle))

    def error(logarithms: np.ndarray) -> float:
        found = pid(autotuned * np.exp(logarithms))
        return found.mean_error * (1 + case.compressor * max(0.0, found.starts_an_hour - MOST_STARTS))

    test = Leg(case.programme[0].set_point, 4 * sum(leg.seconds for leg in case.programme))
    config = case.config
    autotuned = np.array(autotune(config, config.goals[0], case.plant(0), case.directions, case.band, test, case.step))
    start = min(np.log(list(product((0.4, 1, 2.5, 6), (1, 2.5, 6), (0.3, 1)))), key=error)
    options = {"initial_simplex": start + 0.5 * np.eye(4, 3, -1), "maxfev": 70, "xatol": 0.03, "fatol": np.inf}
    best = minimize(error, start, method="Nelder-Mead", options=options).x
    return {
        "autotuned": pid(autotuned),
        "best": pid(autotuned * np.exp(best)),
        "thermostat": scored_run(case, thermostat(case)),
    }
