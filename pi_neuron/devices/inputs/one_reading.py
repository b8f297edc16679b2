"""One reading of any input, outside a daemon."""

import queue
import threading
import time
from contextlib import suppress

from pi_neuron.devices.board.board import Board
from pi_neuron.devices.board.kernel import Kernel
from pi_neuron.devices.driver import Input, Source
from pi_neuron.devices.sampled_input import attempt
from pi_neuron.errors import PiNeuronError, UnavailableError

ATTEMPTS = 3  # a healthy DHT22 garbles some of its replies


def take_reading(part: Input, board: Board | None = None, patience: float = 5.0) -> float:
    """Return the calibrated value, or raise a PiNeuronError with the cause and its remedy.

    A `SampledInput` needs no board and claims no pin, so it can be tried while a daemon runs.
    """
    results: queue.SimpleQueue[float | PiNeuronError] = queue.SimpleQueue()
    sources: list[Source] = []
    if (sampling := part.background_sampling) and not (board and board.simulated):
        read = sampling.reader(Kernel())

        def try_reading() -> None:
            for _ in range(ATTEMPTS):
                results.put(result := attempt(read))
                if not isinstance(result, PiNeuronError):
                    return

        threading.Thread(target=try_reading, daemon=True).start()
    elif board is None:
        raise UnavailableError(part.type, "it is read through the pins", "open a board first")
    else:
        if board.simulated:
            part.simulate(board)
        sources = [part.open(board, results.put)]

    failures: list[PiNeuronError] = []
    give_up = time.monotonic() + patience
    while (now := time.monotonic()) < give_up and len(failures) < ATTEMPTS:
        for source in sources:
            if now >= source.due:
                source.act(now)
        with suppress(queue.Empty):
            result = results.get(timeout=0.01)
            if not isinstance(result, PiNeuronError):
                return _checked(part, part.calibrated(result))
            failures.append(result)
    raise failures[-1] if failures else UnavailableError(part.type, f"no answer in {patience:g}s", "check its wiring")


def _checked(part: Input, value: float) -> float:
    if (valid := part.valid_range) and not part.accepts(value):
        found = f"it reads {value:g}, outside {valid[0]:g} to {valid[1]:g}"
        raise UnavailableError(part.type, found, "check its wiring, `valid` and `calibration`")
    return value
