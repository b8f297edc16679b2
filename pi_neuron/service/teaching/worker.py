"""The program that trains for the daemon."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pi_neuron.worker import serve, tell

if TYPE_CHECKING:
    from pi_neuron.config.schema import Config
    from pi_neuron.network.parts import Port

# The first steps are all reported, so that a quick job still has a curve to show. Later ones are rate-limited.
STEPS_ALWAYS_REPORTED = 200
REPORT_INTERVAL = 0.1


def work(
    config: "Config", memories: "Sequence[Port]", period: float | None, left_out: str | None, **arguments: Any
) -> dict[str, Any]:
    # These imports are slow, so they wait until `serve` has lowered the CPU priority.
    from pi_neuron.control.building_in import meet_requirements
    from pi_neuron.formats.model.model_json import to_document
    from pi_neuron.training.search import Progress
    from pi_neuron.training.train import train

    told, told_at = 0, 0.0

    def tell_progress(progress: Progress) -> None:
        nonlocal told, told_at
        if told < STEPS_ALWAYS_REPORTED or progress.fraction == 1 or time.monotonic() - told_at >= REPORT_INTERVAL:
            told, told_at = told + 1, time.monotonic()
            tell(progress=progress.fraction, loss=[progress.step, progress.training_loss, progress.held_out_loss])

    network, report = train(**arguments, progress=tell_progress)
    network, proved = meet_requirements(network.with_memories(memories, period), config)
    notes = [f"note: {left_out}"] if left_out else []
    return {"candidate": to_document(network), "report": "\n".join([str(report), *notes, *proved])}


if __name__ == "__main__":
    serve(work)
