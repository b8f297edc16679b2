"""The worker's side of a job: a program of the lowest priority, with pickled arguments in and lines of JSON out."""

import os
import pickle
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import orjson

from pi_neuron.errors import PiNeuronError


def serve(work: Callable[..., dict[str, Any]]) -> NoReturn:
    """Call `work` with the daemon's arguments, and tell its result or its error. It should do its own imports."""
    with suppress(BrokenPipeError, EOFError):  # the daemon has gone
        _lower_priority()
        arguments = pickle.load(sys.stdin.buffer)
        threading.Thread(target=_end_with_parent, daemon=True).start()
        try:
            tell(**work(**arguments))
        except PiNeuronError as error:
            tell(error=str(error))
    os._exit(0)


def tell(**news: object) -> None:
    """Send news to the daemon. News without `progress` is the result."""
    sys.stdout.buffer.write(orjson.dumps(news, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY))
    sys.stdout.buffer.flush()


def _lower_priority() -> None:
    """Lower the CPU priority, and be killed first if memory runs out."""
    os.nice(19)
    if sys.platform == "linux":
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)
