"""The process that waits for slow sensors.

A thread that is stuck in the kernel keeps its process's files open, even after SIGKILL. So this process holds no
pin, lock or port, and nothing waits for it.
"""

import threading
import time
from select import select

from pi_neuron.config.schema import Config
from pi_neuron.devices.board.kernel import Kernel
from pi_neuron.devices.driver import Reader, Sampling
from pi_neuron.devices.sampled_input import attempt
from pi_neuron.loop.sensor_feed import SensorFeed


def sampled_inputs(config: Config) -> dict[int, Sampling]:
    """How to read each input that this process serves, by the input's index."""
    parts = enumerate(config.inputs.values())
    return {index: sampling for index, part in parts if (sampling := part.background_sampling)}


def main(config: Config, feed: SensorFeed, lifeline: int) -> None:
    """Read each sensor on a thread of its own, until the lifeline closes."""
    for index, (reader, every) in sampled_inputs(config).items():
        threading.Thread(target=_sample, args=(reader(Kernel()), every, feed, index), daemon=True).start()
    select([lifeline], [], [])


def _sample(read: Reader, every: float, feed: SensorFeed, index: int) -> None:
    due = time.monotonic()
    while True:
        feed.send(index, attempt(read))
        now = time.monotonic()
        due = max(due + every, now)
        time.sleep(due - now)
