"""Ten times the usual size, and input past each limit under a memory cap: python -m benchmarks.scale"""

import json
import resource
import subprocess
import tempfile
import time
from contextlib import closing
from functools import partial
from itertools import cycle
from pathlib import Path

from benchmarks import rig
from benchmarks.networks import random_network
from benchmarks.timing import duration, print_table, race
from pi_neuron.control.binding import bind
from pi_neuron.control.engine import Engine
from pi_neuron.formats.model import model_json
from pi_neuron.loop import clock
from pi_neuron.service.store import Store
from tests.daemons import COMMAND, XOR, XOR_CONFIG, wait_until

MEMORY_CAP = 512 * 2**20


def config_for(shape: str) -> str:
    sizes = [int(size) for size in shape.split("-")]
    inputs = (f'[inputs.x{index}]\ntype = "remote"\n' for index in range(sizes[0]))
    outputs = (f'[outputs.y{index}]\ntype = "value"\nslew = 1\n' for index in range(sizes[-1]))
    return "".join([*inputs, *outputs])


def step_time(shape: str) -> float:
    config = rig.config_from(config_for(shape))
    engine, patterns = Engine(config, clock.now()), cycle([[x] * len(config.inputs) for x in (0.0, 1.0)])
    engine.load(bind(random_network(shape), config))

    def step() -> None:
        engine.readings.values[:] = next(patterns)
        engine.step(clock.now())

    return race({"": step}, 0.5)[""]


def load_time(shape: str) -> float:
    return race({"": partial(model_json.loads, model_json.dumps(random_network(shape)))}, 0.5)[""]


def store_time(versions: int) -> float:
    network = random_network("8-16-4")
    with tempfile.TemporaryDirectory() as folder, closing(Store(Path(folder))) as store:
        for _ in range(versions):
            store.add(network, "put")
        return race({"": lambda: (store.current(), store.network(versions))}, 0.5)[""]


def history_time(seconds: float) -> float:
    with rig.daemon_for(rig.config_text(rate=1000)) as daemon:
        rig.without_trace(daemon).start()
        wait_until(lambda: daemon.state()["loop"]["ticks"] > 1000 * seconds, 60)
        return race({"": partial(daemon.http.get, f"/api/history.csv?last={seconds}s")}, 0.5)[""]


def growth() -> None:
    deep = "-".join(["8", *["16"] * 20, "4"])
    jobs = {
        "a step: 8 and 80 inputs, 4 and 40 outputs": (step_time, "8-16-4", "80-16-40"),
        "a step: 2 and 20 hidden layers": (step_time, "8-16-16-4", deep),
        "reading a model: 50,000 and 490,000 weights": (load_time, "8-217-217-4", "8-690-690-4"),
        "opening the current of 100 and 1,000 versions": (store_time, 100, 1000),
        "history.csv: 500 and 5,000 rows": (history_time, 0.5, 5),
    }
    times = {name: (job(small), job(large)) for name, (job, small, large) in jobs.items()}
    rows = [[name, duration(small), duration(large), f"{large / small:.1f}x"] for name, (small, large) in times.items()]
    print_table("At ten times the size", ["", "usual", "ten times", "growth"], rows)


def refusal(folder: Path, *words: str) -> list[str]:
    cap = partial(resource.setrlimit, resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    started = time.monotonic()
    result = subprocess.run([*COMMAND, *words], cwd=folder, capture_output=True, text=True, preexec_fn=cap)
    assert result.returncode == 1 and result.stderr.startswith("error: "), result.stderr
    return [duration(time.monotonic() - started), result.stderr.strip().rpartition("; ")[2]]


def limits() -> None:
    layer = {"weights": [[0, 0]] * 2, "biases": [0, 0]}
    contents = {
        "config.toml": XOR_CONFIG,
        "xor.json": json.dumps(XOR),
        "t.csv": "a,b\n0,0\n",
        "parts.toml": "".join(f'[inputs.x{index}]\ntype = "remote"\n' for index in range(20_000)),
        "weights.json": json.dumps(XOR | {"layers": [layer | {"weights": [[0] * 2000] * 2500}]}),
        "lists.json": json.dumps(XOR | {"layers": [layer | {"weights": [[]] * 4_000_000}]}),
        "layers.json": json.dumps(XOR | {"layers": [layer] * 200_000}),
        "columns.csv": ",".join(f"c{index}" for index in range(100_000)) + "\n" + "0," * 100_000,
    }
    cases = {
        "a config of 10 GB": "check huge.toml",
        "a config of 20,000 inputs": "check parts.toml",
        "a model of 10 GB": "predict huge.json t.csv",
        "a model of 5 million weights": "predict weights.json t.csv",
        "a model of 4 million empty neurons": "predict lists.json t.csv",
        "a model of 200,000 layers": "predict layers.json t.csv",
        "an ONNX file of 10 GB": "convert huge.onnx out.json",
        "a table of 10 GB": "predict xor.json huge.csv",
        "a table of 100,000 columns": "predict xor.json columns.csv",
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, content in contents.items():
            (folder / file).write_text(content)
        for suffix in ("toml", "json", "onnx", "csv"):
            with (folder / f"huge.{suffix}").open("wb") as huge:
                huge.truncate(10**10)  # sparse
        rows = [[case, *refusal(folder, *command.split())] for case, command in cases.items()]
    print_table(f"Past a limit, with {MEMORY_CAP // 2**20} MiB of address space", ["", "refused in", "it says"], rows)


def main() -> None:
    growth()
    limits()


if __name__ == "__main__":
    main()
