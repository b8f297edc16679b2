"""The one owner of the settings' values, and of their saving. Every interface changes them through here."""

import threading
from collections.abc import Mapping
from concurrent.futures import Future

from pi_neuron.config.schema import Config
from pi_neuron.journal import log
from pi_neuron.loop import messages
from pi_neuron.service.link import Link
from pi_neuron.service.store import Store


class Settings:
    def __init__(self, config: Config, store: Store, link: Link) -> None:
        self._config, self._store, self._link = config, store, link
        self._index = {name: index for index, name in enumerate(config.inputs)}
        self._changing = threading.Lock()
        self.values = {
            name: self._stored(name, part.setting_initial)
            for name, part in config.inputs.items()
            if part.setting_initial is not None
        }

    def restore_command(self) -> messages.SetInputs:
        return self._command_for(self.values)

    def change(self, settings: Mapping[str, float], readings: Mapping[str, float | None]) -> Future[None]:
        """Save checked values, and send them to the loop for the same tick as `readings`. Returns its answer."""
        with self._changing:
            self._link.require_up()
            self._store.remember({f"setting:{name}": value for name, value in settings.items()})
            with self._link.lock:
                self.values |= settings
                return self._link.send(self._command_for({**readings, **settings}))

    def _command_for(self, values: Mapping[str, float | None]) -> messages.SetInputs:
        return messages.SetInputs({self._index[name]: value for name, value in values.items()})

    def _stored(self, name: str, initial: float) -> float:
        value = float(self._store.recall(f"setting:{name}", initial))
        if self._config.inputs[name].accepts(value):
            return value
        log.warning(f"setting {name}: the stored {value:g} is no longer valid, so it starts at {initial:g}")
        return initial
