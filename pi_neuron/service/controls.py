"""Operations on inputs and outputs: settings, remote values, overrides, stop and resume."""

import threading
from collections.abc import Collection, Mapping
from math import isfinite

from pi_neuron.config.schema import Config
from pi_neuron.errors import ConflictError, InvalidError, NotFoundError, StorageError, shown, suggest
from pi_neuron.journal import log
from pi_neuron.loop import messages
from pi_neuron.service.link import Link, wait_for
from pi_neuron.service.settings import Settings
from pi_neuron.service.store import Store


class Controls:
    def __init__(self, config: Config, store: Store, link: Link, simulated: bool) -> None:
        self._config, self._store, self._link, self._simulated = config, store, link, simulated
        self._input_index = {name: index for index, name in enumerate(config.inputs)}
        self._output_index = {name: index for index, name in enumerate(config.outputs)}
        self._holding = threading.Lock()
        self._stopped = bool(store.recall("stopped", False))
        self._stops = 0  # counts requests
        self._latches = frozenset(store.recall("latches", []))
        self.settings = Settings(config, store, link)
        self.touched: set[str] = set()  # the inputs that a request has set

    def restore_command(self, model: messages.Load) -> messages.Restore:
        return messages.Restore(model, self.settings.restore_command(), self._stopped, self._latches)

    def set_inputs(self, values: Mapping[str, float | None], by_request: bool = True) -> None:
        """Set all the inputs in the same tick, or none of them if any value is refused."""
        for name, value in values.items():
            self._check_input(name, value)
        if by_request:
            self.touched.update(values)
        settings = {name: value for name, value in values.items() if name in self.settings.values and value is not None}
        if settings:
            wait_for(self.settings.change(settings, values))
        else:
            self._link.call(messages.SetInputs({self._input_index[name]: value for name, value in values.items()}))

    def override(self, name: str, value: float, seconds: float | None = None) -> float:
        """Override an output, and return for how many seconds. The default is the longest allowed."""
        _require_known("output", name, self._output_index)
        seconds = self._config.outputs[name].override_length(name, value, seconds)
        self._link.call(messages.Override(self._output_index[name], float(value), seconds))
        return seconds

    def end_override(self, name: str) -> None:
        _require_known("output", name, self._output_index)
        self._link.call(messages.Override(self._output_index[name], None))

    def stop(self) -> None:
        """Hold every output safe. The loop is told before the store, so a slow disk cannot keep a motor running."""
        with self._link.lock:
            self._stopped = True
            self._stops += 1
            answer = self._link.send(messages.Stop())
        log.warning("stopped: every output is held safe until a resume", extra={"topic": "stop"})
        try:
            with self._holding:
                self._store.remember({"stopped": self._stopped, "latches": sorted(self._latches)})
        except StorageError as error:
            advice = "the outputs are stopped, but would not stay so across a restart"
            raise StorageError(error.where, error.found, advice) from None
        if self._link.restored.is_set():  # otherwise the outputs are safe already, and the next loop is told
            wait_for(answer)

    def resume(self) -> None:
        stops = self._stops
        self._link.require_up()
        with self._holding:
            if stops == self._stops:
                self._store.remember({"stopped": False, "latches": []})
            with self._link.lock:
                if stops != self._stops:  # a resume that waited for the disk must not undo a later stop
                    raise ConflictError("resume", "a stop arrived meanwhile", "resume again if that is safe")
                self._stopped, self._latches = False, frozenset()
                answer = self._link.send(messages.Resume())
        log.info("resumed", extra={"topic": "stop"})
        wait_for(answer)

    def keep_latches(self, latched: messages.Latched) -> None:
        with self._holding:
            if latched.keys != self._latches:
                self._latches = latched.keys
                try:
                    self._store.remember({"latches": sorted(latched.keys)})
                except StorageError as error:
                    log.error(f"a latch would not survive a restart: {error}", extra={"topic": "store"})

    def _check_input(self, name: str, value: float | None) -> None:
        _require_known("input", name, self._input_index)
        part = self._config.inputs[name]
        if part.derived_from is not None:
            raise ConflictError(name, f"it is worked out from {part.derived_from}", "set that instead")
        if not (part.settable or self._simulated):
            raise ConflictError(
                name, f"a {part.type} input is read from its wiring", "only remote and setting can be set"
            )
        if value is not None and not isfinite(value):
            raise InvalidError(name, f"found {value}", "it should be a finite number")
        part.require_reading(name, value)
        if value is not None and part.settable:
            part.require_valid(name, part.calibrated(value))


def _require_known(kind: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise NotFoundError(f"{kind} {shown(name)}", f"the config has no such {kind}", suggest(name, known))
