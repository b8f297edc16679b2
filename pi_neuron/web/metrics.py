"""`/metrics`, for Prometheus."""

from collections.abc import Iterator, Mapping
from itertools import accumulate
from math import nan
from typing import TYPE_CHECKING, Any, SupportsFloat

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse

from pi_neuron.guards.reason import Reason
from pi_neuron.service.history.tally import LATENESS_BOUNDS
from pi_neuron.service.service import Service
from pi_neuron.web.access import Reader
from pi_neuron.web.turns import reading

if TYPE_CHECKING:
    from prometheus_client import Metric

router = APIRouter(tags=["state"])

GUARDS = [reason for reason in Reason if reason not in (Reason.network, Reason.override, Reason.unbound)]
Samples = Mapping[Any, SupportsFloat | None]  # by the tuple of their labels' values


@router.get("/metrics", response_class=PlainTextResponse)
@reading
def get_metrics(service: Reader) -> Response:
    """Inputs, outputs, faults, guard trips and the loop's timing, in Prometheus's text format."""
    # Imported here: it takes memory, and most Pis are never scraped.
    from prometheus_client import generate_latest

    return Response(generate_latest(_Collector(service)), media_type="text/plain; version=0.0.4")


class _Collector:
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator["Metric"]:
        from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

        def family(name: str, meaning: str, samples: Samples | float, labels: str = "") -> "Metric":
            kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
            metric = kind(f"pi_neuron_{name}", meaning, labels=labels.split())
            for values, sample in (samples if isinstance(samples, Mapping) else {(): samples}).items():
                metric.add_metric(values, nan if sample is None else float(sample))
            return metric

        tally, state = self._service.tally, self._service.monitor.state()
        tally.update()
        inputs = {(name,): now for name, now in state.inputs.items()}
        outputs = {(name,): now for name, now in state.outputs.items()}
        identity = (state.name, str(state.simulated).lower(), state.digest or "")
        reasons = {(*key, each.name): now.reason == each.name for key, now in outputs.items() for each in Reason}
        trips = {(*key, each.name): n for each in GUARDS for key, n in zip(outputs, tally.entries[each], strict=True)}

        yield family("info", "The controller and its running model", {identity: 1}, "name simulated digest")
        yield family("model_version", "The stored version, or 0", state.version or 0)
        yield family("trial", "1 while a trial runs", bool(state.trial))
        yield family("stopped", "1 during a stop", state.stopped)
        yield family("latched_cutoffs", "Cut-offs that wait for a resume", len(state.latched))
        yield family("input_value", "NaN while faulted", {key: now.value for key, now in inputs.items()}, "input")
        yield family("input_ok", "0 while faulted", {key: now.ok for key, now in inputs.items()}, "input")
        yield family("input_faults_total", "Faults that began", dict(zip(inputs, tally.faults, strict=True)), "input")
        yield family("output_value", "The logical value", {key: now.value for key, now in outputs.items()}, "output")
        yield family("output_network", "The proposal", {key: now.network for key, now in outputs.items()}, "output")
        yield family("output_reason", "1 for what decides the output", reasons, "output reason")
        switches = dict(zip(outputs, tally.switches, strict=True))
        yield family("output_switches_total", "Times that the load went on or off", switches, "output")
        yield family("guard_trips_total", "Times that a guard took over", trips, "output reason")
        yield family("loop_up", "1 while the loop ticks", state.loop.ok)
        yield family("loop_ticks_total", "Ticks run", state.loop.ticks)
        yield family("loop_missed_ticks_total", "Ticks skipped for being late", state.loop.missed)
        yield family("loop_restarts_total", "Times that the loop was restarted", state.loop.restarts)
        buckets = zip([*map(str, LATENESS_BOUNDS), "+Inf"], accumulate(tally.lateness.tolist()), strict=True)
        meaning = "How long after its deadline each tick began"
        yield HistogramMetricFamily("pi_neuron_loop_lateness_seconds", meaning, list(buckets), tally.lateness_sum)
