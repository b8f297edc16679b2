"""The program that tunes for the daemon."""

from typing import TYPE_CHECKING, Any

from pi_neuron.worker import serve, tell

if TYPE_CHECKING:
    from pi_neuron.config.schema import Config
    from pi_neuron.simulation.recording import Recording


def work(config: "Config", recording: "Recording", model: bytes | None, gentle: float, seed: int) -> dict[str, Any]:
    # Imported here, so that loading them does not compete with the loop: this process's priority is low by now.
    from pi_neuron.formats.model.model_json import loads, to_document
    from pi_neuron.tuning.tune import tune

    def tell_progress(fraction: float, stage: str) -> None:
        tell(progress=fraction, stage=stage)

    running = loads(model) if model else None
    network, report = tune(config, recording, gentle=gentle, seed=seed, model=running, progress=tell_progress)
    model_part = {"candidate": to_document(network), "digest": network.digest}
    return model_part | {"report": str(report), "figures": report.to_json()}


if __name__ == "__main__":
    serve(work)
