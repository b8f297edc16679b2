"""Deciding requirements, beside Marabou: the same networks and properties, one thread, in CPU time.

ACAS Xu is by Julian, Kochenderfer and others, and its properties by Katz and others (Reluplex, CAV 2017). The folder
that ACASXU names, or the argument of `python -m benchmarks.proof`, holds networks from github.com/stanleybak/nnenum,
renamed as in 1_1.onnx. Marabou's times are kept in .bench-cache; delete that folder to measure them again.
"""

import importlib.util
import json
import multiprocessing
import os
import signal
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.networks import random_network
from benchmarks.timing import duration, print_table
from pi_neuron import Network
from pi_neuron.formats.model.model_json import loads
from pi_neuron.formats.onnx.convert import from_onnx
from pi_neuron.formula.parser import parse_condition
from pi_neuron.formula.tree import Node
from pi_neuron.proof.prove import decide
from pi_neuron.proof.region import InputRange

TIMEOUT, SIGMOID_TIMEOUT = 30, 10
VERDICTS = {"sat": "broken", "unsat": "holds"}
CACHE = Path(".bench-cache/marabou.json")

GREENHOUSE = {
    "temp > target + 1": "heater < 0.4",
    "temp < target - 1": "heater > 0.6",
    "temp > target + 3": "fan > 0.8",
}
FAR = [(0.6, 0.679857769), (-0.5, 0.5), (-0.5, 0.5), (0.45, 0.5), (-0.5, -0.45)]
AHEAD = [(-0.303531156, -0.298552812), (-0.009549297, 0.009549297)]
FIRST, RIVALS = np.eye(5)[:1], np.eye(5)[1:]
# Each property is its inputs' ranges, and the `rows` and `limits` of a Case.
ACAS_XU = {
    1: (FAR, FIRST, [3.991125645861615]),
    2: (FAR, FIRST - RIVALS, [0.0] * 4),
    3: ([*AHEAD, (0.493380324, 0.5), (0.3, 0.5), (0.3, 0.5)], RIVALS - FIRST, [0.0] * 4),
    4: ([*AHEAD, (0.0, 0.0), (0.318181818, 0.5), (0.083333333, 0.166666667)], RIVALS - FIRST, [0.0] * 4),
}


class Case(NamedTuple):
    """The requirement that, for all inputs in `box`, at least one of `rows @ outputs` is below its limit."""

    label: str
    network: Network
    box: list[tuple[float, float]]
    rows: np.ndarray
    limits: list[float]


def acas_xu_cases(folder: Path) -> Iterator[Case]:
    for path in sorted(folder.glob("*.onnx")):
        network = from_onnx(path.read_bytes(), folder)
        for number, requirement in ACAS_XU.items():
            yield Case(f"{path.stem}, property {number}", network, *requirement)


def sigmoid_cases() -> Iterator[Case]:
    """Limits a twentieth of the sampled range above and below the greatest sampled output."""
    for shape in ("2-8-1", "4-16-1", "4-16-16-1", "6-12-1"):
        network = random_network(shape)
        count = len(network.inputs)
        outputs = network.predict(np.random.default_rng(0).uniform(-1, 1, (200_000, count)))
        for side, share in (("above", 0.05), ("below", -0.05)):
            limit = float(outputs.max() + share * np.ptp(outputs))
            yield Case(f"{shape}, limit {side}", network, [(-1.0, 1.0)] * count, np.ones((1, 1)), [limit])


def ours(case: Case) -> tuple[str, float]:
    names = case.network.output_names
    sums = [" + ".join(f"{w} * {name}" for w, name in zip(row, names, strict=True) if w) for row in case.rows]
    then = parse_condition(" or ".join(f"{total} < {limit}" for total, limit in zip(sums, case.limits, strict=True)))
    domain = {name: InputRange(*ends) for name, ends in zip(case.network.input_names, case.box, strict=True)}
    return timed(case.network, domain, None, then.tree)


def timed(network: Network, domain: dict[str, InputRange], when: Node | None, then: Node) -> tuple[str, float]:
    times: list[float] = []
    while len(times) < 5 and sum(times) < 1:
        start = time.process_time()
        verdict = decide(network, domain, when, then, TIMEOUT).verdict
        times.append(time.process_time() - start)
    return verdict, statistics.median(times)


def marabou(case: Case, folder: Path) -> tuple[str, float]:
    """Only the solving is timed. The cases have no scaling or gain, and only relu, sigmoid and linear layers."""
    with warnings.catch_warnings(action="ignore"):  # about the parsers that it lacks
        from maraboupy import Marabou
        from maraboupy.MarabouNetwork import MarabouNetwork

    query = MarabouNetwork()
    values = [query.getNewVariable() for _ in case.box]
    query.inputVars = [np.array(values)]
    for variable, (low, high) in zip(values, case.box, strict=True):
        query.setLowerBound(variable, low)
        query.setUpperBound(variable, high)
    for layer in case.network.layers:
        nets = [query.getNewVariable() for _ in range(layer.size)]
        for net, weights, bias in zip(nets, layer.weights, layer.biases, strict=True):
            query.addEquality([*values, net], [*weights, -1], -bias)
        values = nets
        if (name := layer.activation.name) != "linear":
            values = [query.getNewVariable() for _ in nets]
            for net, value in zip(nets, values, strict=True):
                {"relu": query.addRelu, "sigmoid": query.addSigmoid}[name](net, value)
    query.outputVars = [np.array(values)]
    for row, limit in zip(case.rows, case.limits, strict=True):
        used = np.flatnonzero(row)
        if len(used) == 1:
            query.setLowerBound(values[used[0]], limit / row[used[0]])
        else:
            query.addInequality([values[index] for index in used], list(-row[used]), -limit)
    if case.network.layers[0].activation.name == "sigmoid":
        return marabou_command(query, folder)
    options = Marabou.createOptions(verbosity=0, timeoutInSeconds=TIMEOUT, numWorkers=1)
    start = time.process_time()
    answer = query.solve(verbose=False, options=options)[0]
    return VERDICTS.get(answer, answer.lower()), time.process_time() - start


def marabou_command(query, folder: Path) -> tuple[str, float]:
    """Marabou's command line, in this process. It refines its bounds on sigmoids, where the Python call gives up."""
    from maraboupy.MarabouCore import maraboupyMain

    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    query.saveQuery(f"{folder}/query")
    signal.setitimer(signal.ITIMER_PROF, SIGMOID_TIMEOUT)  # it overruns its own timeout while it refines
    start = time.process_time()
    maraboupyMain(["Marabou", f"--input-query={folder}/query", f"--summary-file={folder}/summary", "--verbosity=0"])
    seconds = time.process_time() - start
    answer = (folder / "summary").read_text().split()[0]
    return VERDICTS.get(answer, answer.lower()), seconds


def write_marabou_answer(case: Case, folder: Path) -> None:
    (folder / "answer").write_text(json.dumps(marabou(case, folder)))


def cached_marabou(case: Case) -> tuple[str, float]:
    known = json.loads(CACHE.read_text()) if CACHE.exists() else {}
    key = f"{case.label} {case.network.digest[:12]} {TIMEOUT}"
    if key not in known:
        with tempfile.TemporaryDirectory() as folder:  # Marabou keeps global state, so each case gets a process
            child = multiprocessing.Process(target=write_marabou_answer, args=(case, Path(folder)))
            child.start()
            child.join()
            timed_out = child.exitcode == -signal.SIGPROF
            known[key] = ("timeout", SIGMOID_TIMEOUT) if timed_out else json.loads(Path(folder, "answer").read_text())
        CACHE.parent.mkdir(exist_ok=True)
        CACHE.write_text(json.dumps(known))
    return tuple(known[key])


def compare(title: str, cases: Iterator[Case]) -> None:
    rows, ratios, finished = [], [], []
    for case in cases:
        (verdict, seconds), (peer_verdict, peer_seconds) = ours(case), cached_marabou(case)
        ratios.append(peer_seconds / seconds)
        if peer_verdict in ("holds", "broken"):
            finished.append(ratios[-1])
            peer_verdict += "" if peer_verdict == verdict else " (DIFFERS)"
        rows.append(
            [case.label, verdict, duration(seconds), peer_verdict, duration(peer_seconds), f"{ratios[-1]:.0f}x"]
        )
    print_table(title, ["", "pi-neuron", "Time", "Marabou", "Time", "Ratio"], rows)
    for label, chosen in (("all", ratios), ("that Marabou decided", finished)):
        if chosen:
            print(f"Geometric mean of the {len(chosen)} cases, {label}: {statistics.geometric_mean(chosen):.0f}x")


def greenhouse() -> None:
    network = loads((resources.files("pi_neuron.demos.greenhouse") / "model.json").read_bytes())
    domain = {"temp": InputRange(-40, 85), "humidity": InputRange(0, 100), "target": InputRange(15, 28)}
    rows = []
    for when, then in GREENHOUSE.items():
        verdict, seconds = timed(network, domain, parse_condition(when).tree, parse_condition(then).tree)
        rows.append([when, then, verdict, duration(seconds)])
    print_table("Proofs on the greenhouse demo's model", ["When", "Then", "Verdict", "Time"], rows)


def main(folder: str | None = os.environ.get("ACASXU")) -> None:
    greenhouse()
    if not importlib.util.find_spec("maraboupy"):
        print("\nProofs beside Marabou: skipped, because maraboupy is not installed")
        return
    compare("Proofs on sigmoid networks", sigmoid_cases())
    if folder:
        compare("Proofs on ACAS Xu", acas_xu_cases(Path(folder)))
    else:
        print("\nProofs on ACAS Xu: skipped. Set ACASXU to the folder of its networks")


if __name__ == "__main__":
    main(*sys.argv[1:])
