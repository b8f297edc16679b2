"""A week out of a month of recorded history, as CSV: python -m benchmarks.history"""

import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

from benchmarks.timing import duration, print_table
from pi_neuron.config.load import parse_config
from pi_neuron.loop.shared_state import SharedState
from pi_neuron.service.history.past import Past
from pi_neuron.service.history.recent import RecentTicks
from pi_neuron.service.history.summary import Summary
from pi_neuron.service.history.summary_files import header, packed, summary_path

DAY = 86_400


def write_month(folder: Path, names: list[str], step: int) -> int:
    """Fill a state folder with 30 days of random steps, and return their size in bytes."""
    size = 0
    for day in range(1, 31):
        table = np.random.default_rng(day).random((DAY // step, len(names)))
        table[:, 0], table[:, 1] = time.time() - (31 - day) * DAY + step * np.arange(len(table)), step
        size += summary_path(folder, day).write_bytes(header(names, day, 0.0) + packed(table))
    return size


def measure(folder: Path, inputs: int, outputs: int) -> list[str]:
    config = parse_config(
        {
            "inputs": {f"x{index}": {"type": "remote"} for index in range(inputs)},
            "outputs": {f"y{index}": {"type": "pwm", "pin": 17 + index} for index in range(outputs)},
            "history": {"record": True},
        }
    )
    shared, names = SharedState(config), Summary(config).names
    past = Past(config, shared, RecentTicks(config, shared), folder)
    size = write_month(folder, names, past.step)
    cells = [f"{inputs} and {outputs}", f"{past.step} s", f"{size / 1e6:.0f} MB"]
    for every in (600, None):
        started = time.process_time()
        b"".join(past.read(7 * DAY, every).to_csv(config))
        cells.append(duration(time.process_time() - started))
    tracemalloc.start()
    b"".join(past.read(30 * DAY).to_csv(config))
    cells.append(f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
    tracemalloc.stop()
    return cells


def main() -> None:
    results = []
    for inputs, outputs in ((4, 2), (20, 8)):
        with tempfile.TemporaryDirectory() as name:
            results.append(measure(Path(name), inputs, outputs))
    headings = ["inputs and outputs", "step", "30 days", "a week, every=10m", "without every", "memory, for 30 days"]
    print_table("The long history, in CPU time", headings, results)


if __name__ == "__main__":
    main()
