"""A training as a process of the lowest priority: pickled arguments in, lines of JSON out."""

import os
import pickle
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import orjson

from pi_neuron.errors import PiNeuronError

if TYPE_CHECKING:
    from pi_neuron.training.search import Progress

# The first steps are all told, so that a quick job still has a curve to show.
STEPS_ALL_TOLD = 200
NEWS_INTERVAL = 0.1


def main() -> None:
    _give_way()
    from pi_neuron.formats.model.model_json import to_document
    from pi_neuron.training.train import train

    arguments = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    told, told_at = 0, 0.0

    def tell_progress(progress: "Progress") -> None:
        nonlocal told, told_at
        if told < STEPS_ALL_TOLD or progress.fraction == 1 or time.monotonic() - told_at >= NEWS_INTERVAL:
            told, told_at = told + 1, time.monotonic()
            _tell(progress=progress.fraction, loss=[progress.step, progress.training_loss, progress.held_out_loss])

    try:
        network, report = train(**arguments, progress=tell_progress)
        _tell(candidate=to_document(network), report=str(report))
    except PiNeuronError as error:
        _tell(error=str(error))


def _give_way() -> None:
    """To every other process, for the processor and for memory. Before the imports, which are work too."""
    os.nice(19)
    if sys.platform == "linux":
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _tell(**news: object) -> None:
    sys.stdout.buffer.write(orjson.dumps(news, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY))
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    with suppress(BrokenPipeError, EOFError):  # the daemon has gone
        main()
    os._exit(0)
