"""`pi-neuron replay` on a day at 10 Hz: python -m benchmarks.replay"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import pi_neuron
from benchmarks.networks import random_network
from benchmarks.timing import duration, print_table
from pi_neuron.formats.table.writer import csv_header, csv_rows

CONFIG = (
    'model = "model.json"\n'
    + "".join(f'[inputs.x{index}]\ntype = "remote"\n' for index in range(8))
    + '[outputs.y0]\ntype = "relay"\npin = 17\nactive_low = true\nmax_on = "30m"\n'
    + '[outputs.y1]\ntype = "relay"\npin = 27\nactive_low = true\n'
    + '[outputs.y2]\ntype = "pwm"\npin = 22\nlimits = [0, 0.8]\nslew = 0.2\n'
    + '[outputs.y3]\ntype = "digital"\npin = 23\n'
    + '[[cutoffs]]\noutput = "y0"\ninput = "x0"\nabove = 0.9\n[[interlocks]]\noutputs = ["y0", "y1"]\n'
)


def timed_replay(folder: Path, *arguments: str) -> float:
    started = time.perf_counter()
    command = [sys.executable, "-m", "pi_neuron", "replay", "config.toml", *arguments]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - started


def main() -> None:
    results = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "config.toml").write_text(CONFIG)
        pi_neuron.save(random_network("8-16-4"), folder / "model.json")
        for rows in (600, 86_400, 864_000):
            times = np.arange(rows) / 10
            with (folder / "inputs.csv").open("wb") as file:
                file.write(csv_header(["time", *(f"x{index}" for index in range(8))]))
                file.writelines(csv_rows(np.column_stack([times, np.sin(times[:, None] / np.arange(30, 110, 10))])))
            timed_replay(folder, "inputs.csv", "-o", "recording.csv")
            results.append([f"{rows:,}", duration(timed_replay(folder, "recording.csv"))])
    print_table("`pi-neuron replay` of a recording: 8-16-4, four guarded outputs", ["rows", "whole command"], results)


if __name__ == "__main__":
    main()
