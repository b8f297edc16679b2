"""The process that waits for slow sensors.

A thread that is stuck in the kernel keeps its process's files open, even after SIGKILL. So this one holds no pin,
lock or port, and nothing waits for it.
"""

import threading
import time
from select import select

from pi_neuron.config.schema import Config
from pi_neuron.devices.board.kernel import Kernel
from pi_neuron.devices.sampled_input import Reader, SampledInput, attempt
from pi_neuron.loop.sensor_feed import SensorFeed


def sampled_inputs(config: Config) -> dict[int, SampledInput]:
    return {index: part for index, part in enumerate(config.inputs.values()) if isinstance(part, SampledInput)}


def main(config: Config, feed: SensorFeed, lifeline: int) -> None:
    for index, part in sampled_inputs(config).items():
        threading.Thread(target=_sample, args=(part.reader(Kernel()), part.every, feed, index), daemon=True).start()
    select([lifeline], [], [])


def _sample(read: Reader, every: float, feed: SensorFeed, index: int) -> None:
    due = time.monotonic()
    while True:
        feed.send(index, attempt(read))
        now = time.monotonic()
        due = max(due + every, now)
        time.sleep(due - now)
