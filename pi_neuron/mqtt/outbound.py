"""Decides what to publish. Messages are made from the present state and never queued, so none is out of date."""

import re
from collections.abc import Iterator
from math import isnan

import numpy as np

from pi_neuron.config.mqtt import MqttSection
from pi_neuron.guards.reason import Reason
from pi_neuron.loop import clock
from pi_neuron.loop.shared_state import RUNNING, STOPPED, Row
from pi_neuron.mqtt.payloads import written
from pi_neuron.mqtt.topics import AUTO, OFFLINE, ONLINE, UNAVAILABLE, Topics
from pi_neuron.service.causes import Causes
from pi_neuron.service.service import Service
from pi_neuron.timing import NEVER

LONGEST_STATE = 255  # Home Assistant's limit
_NUMBER = re.compile(r"(?<!\w)-?[0-9][0-9.]*(e[-+][0-9]+)?")

# A topic, its payload, and its gist: the part of the payload whose change is published at once. Any other change, such
# as a drifting number, waits for `min_interval`.
Fact = tuple[str, str, object]


class Outbound:
    """Tracks what has been published on one connection."""

    def __init__(self, service: Service, options: MqttSection, topics: Topics) -> None:
        self._service, self._options, self._topics = service, options, topics
        config = self._config = service.config
        self._sent: dict[str, tuple[str, object, float]] = {}  # payload, gist, time
        self._refresh_at = -NEVER
        self._restarts = service.shared.restarts
        self._rows = np.frombuffer(service.shared.fine.memory, service.history.dtype)
        self._slot = service.shared.fine.newest_slot
        self._two_state = {
            topics("inputs", name): ("inputs", index)
            for index, (name, part) in enumerate(config.inputs.items())
            if part.switched
        } | {
            topics("outputs", name): ("values", index)
            for index, (name, part) in enumerate(config.outputs.items())
            if part.switch_thresholds
        }
        self._seen = 0, b""  # the flags and the body of the row that gave `_part_facts`
        self._part_facts: list[Fact] = []  # of the inputs and outputs
        self._causes = Causes(config)
        self._cause_texts: dict[int, tuple[object, str]] = {}  # by output: the gist, and its words
        self._watched = {
            name: [
                index
                for index, source in enumerate(config.inputs)
                if any(cutoff.output == name and source in cutoff.watched for cutoff in config.cutoffs)
            ]
            for name, part in config.outputs.items()
            if part.is_soft_sensor
        }

    def refresh(self) -> None:
        self._refresh_at = -NEVER

    def due(self, ending: bool = False) -> list[tuple[str, str]]:
        now, shared = clock.now(), self._service.shared
        packed = shared.fine.newest()
        row = shared.unpack(packed)
        pulses = self._pulses(row.time)
        # Report a restart of the loop even if it fell between two checks, since it ends overrides and remote values.
        before, self._restarts = self._restarts, shared.restarts
        interrupted = ending or before != self._restarts
        live = not interrupted and bool(row.flags & RUNNING) and self._service.monitor.healthy()
        if everything := now >= self._refresh_at:
            self._refresh_at = now + self._options.refresh
            self._cause_texts.clear()
        # Most checks find the same readings and decisions as the last one, and wording them is the costly part.
        if (seen := (row.flags, shared.body_of(packed))) != self._seen or everything:
            self._seen, self._part_facts = seen, [*self._inputs(row), *self._outputs(row)]
        facts = [*self._part_facts, *self._status(row)]
        if live:  # last, so that nobody sees the old values as available
            facts.append((self._topics.availability, ONLINE, ONLINE))
        else:
            facts = [(self._topics.availability, OFFLINE, None), *((topic, UNAVAILABLE, None) for topic, _, _ in facts)]

        messages = []
        for topic, payload, gist in facts:
            if live and topic in pulses:
                messages.append((topic, pulses[topic]))
                self._sent[topic] = pulses[topic], pulses[topic], now
            last, last_gist, at = self._sent.get(topic, ("", "", -NEVER))
            if everything or (payload != last and (gist != last_gist or now - at >= self._options.min_interval)):
                messages.append((topic, payload))
                self._sent[topic] = payload, gist, now
            elif payload == last:
                self._sent[topic] = last, gist, at
        return messages

    def _pulses(self, until: float) -> dict[str, str]:
        """Find the switches that changed since the last check, including those that have changed back."""
        if not self._two_state:
            return {}
        count = (self._service.shared.fine.newest_slot - self._slot) % len(self._rows)
        rows = self._rows.take(self._slot + 1 + np.arange(count), mode="wrap")
        rows = rows[rows["time"] <= until]  # newer rows are left for the next check
        self._slot = (self._slot + len(rows)) % len(self._rows)
        pulses = {}
        for topic, (column, index) in self._two_state.items():
            last = self._sent.get(topic, ("",))[0]
            if last in ("0", "1") and 1 - int(last) in rows[column][:, index].tolist():
                pulses[topic] = str(1 - int(last))
        return pulses

    def _inputs(self, row: Row) -> Iterator[Fact]:
        for (name, part), value in zip(self._config.inputs.items(), row.inputs, strict=True):
            payload = written(value)
            exact = part.switched or part.is_setting
            yield self._topics("inputs", name), payload, payload if exact else payload == UNAVAILABLE

    def _outputs(self, row: Row) -> Iterator[Fact]:
        causes = self._steady_causes(row)
        for index, name in enumerate(self._config.outputs):
            topic, value, reason = self._topics("outputs", name), row.values[index], Reason(row.reasons[index]).name
            payload = UNAVAILABLE if self._is_placeholder(name, index, row) else written(value)
            override = AUTO if isnan(row.overrides[index]) else written(row.overrides[index])
            gist = payload if topic in self._two_state else (value == 0, payload == UNAVAILABLE, reason, override)
            yield topic, payload, gist
            yield f"{topic}/reason", reason, reason
            yield f"{topic}/cause", causes[index], causes[index]
            yield f"{topic}/override", override, override

    def _steady_causes(self, row: Row) -> list[str]:
        """Each output's cause, whose numbers are renewed only at a refresh, so that drifting readings send nothing."""
        for index, text in enumerate(self._causes.of(row)):
            gist = row.causes[index], _NUMBER.sub("", text)
            if self._cause_texts.get(index, (None,))[0] != gist:
                # A long condition loses its middle, since the end says when the hold ends.
                half = LONGEST_STATE // 2
                self._cause_texts[index] = gist, text if len(text) <= LONGEST_STATE else f"{text[:half]}…{text[-half:]}"
        return [text for _, text in self._cause_texts.values()]

    def _is_placeholder(self, name: str, index: int, row: Row) -> bool:
        """Whether a soft sensor holds its safe value, which a reader would mistake for an estimate."""
        if name not in self._watched:
            return False
        reason = row.reasons[index]
        return (
            reason in (Reason.fault, Reason.stopped, Reason.unbound)
            or (isnan(row.proposals[index]) and isnan(row.overrides[index]))
            or (reason == Reason.cutoff and any(isnan(row.inputs[watched]) for watched in self._watched[name]))
        )

    def _status(self, row: Row) -> Iterator[Fact]:
        models = self._service.models
        running = models.running()
        faults = [name for name, value in zip(self._config.inputs, row.inputs, strict=True) if isnan(value)]
        if models.problem or (Reason.fault in row.reasons and not faults):
            faults.append("(model)")
        for level, payload in (
            ("version", str(running.version or UNAVAILABLE)),
            ("trial", written(running.trial is not None)),
            ("stopped", written(bool(row.flags & STOPPED))),
            ("fault", written(bool(faults))),
            ("faults", ", ".join(faults)[:LONGEST_STATE] or "-"),
        ):
            yield self._topics(level), payload, payload
