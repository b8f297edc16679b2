"""Operations on inputs and outputs: settings, remote values and overrides."""

from collections.abc import Callable, Collection, Mapping
from math import isfinite

from pi_neuron.config.schema import Config
from pi_neuron.devices.board.kernel import Kernel
from pi_neuron.errors import ConflictError, InvalidError, NotFoundError, shown, suggest
from pi_neuron.loop import messages
from pi_neuron.loop.shared_state import SharedState
from pi_neuron.service.link import Link, wait_for
from pi_neuron.service.settings import Settings
from pi_neuron.service.store import Store


class Controls:
    def __init__(
        self,
        config: Config,
        store: Store,
        link: Link,
        shared: SharedState,
        simulated: bool,
        is_stopped: Callable[[], bool],
    ) -> None:
        self._config, self._store, self._link, self._simulated = config, store, link, simulated
        self._input_index = {name: index for index, name in enumerate(config.inputs)}
        self._output_index = {name: index for index, name in enumerate(config.outputs)}
        self._shared, self._is_stopped = shared, is_stopped
        self._sent: dict[str, float] = {}  # the last value that each input was set to
        self.settings = Settings(config, store, link, Kernel(), simulated)
        self.touched: set[str] = set()  # the inputs that a request has set
        self.before_override: Callable[[str], None] = lambda name: None  # also called before one is ended

    def restore_command(self, model: messages.Load) -> messages.Restore:
        return messages.Restore(model, self.settings.restore_command())

    def set_inputs(self, values: Mapping[str, float | None], expiries: Mapping[str, float] = {}) -> None:
        """Set all the inputs in the same tick, or none of them if any value is refused.

        `expiries` are the monotonic times at which readings that are already old become faults.
        """
        for name, value in values.items():
            self._check_input(name, value)
        self.touched.update(values)
        for name, value in values.items():
            self._remember(name, value)
        settings = {name: value for name, value in values.items() if name in self.settings.values and value is not None}
        if settings:
            wait_for(self.settings.change(settings, values))
        else:
            by_index = {self._input_index[name]: value for name, value in values.items()}
            self._link.call(
                messages.SetInputs(by_index, {self._input_index[name]: at for name, at in expiries.items()})
            )

    def simulate_inputs(self, values: Mapping[str, float]) -> None:
        """Give sensors what a demo's world measures, except those that a request has set."""
        for name, value in values.items():
            self._check_input(name, value)
        self._link.require_up()
        with self._link.lock:  # so that a request which comes meanwhile has the last word
            untouched = {name: value for name, value in values.items() if name not in self.touched}
            self._sent.update(untouched)
            by_index: dict[int, float | None] = {self._input_index[name]: value for name, value in untouched.items()}
            answer = self._link.send(messages.SetInputs(by_index))
        wait_for(answer)

    def release_input(self, name: str) -> None:
        """Give a simulated input back to the demo's world. If it was unplugged, it gets its last value again."""
        _require_known("input", name, self._input_index)
        if not self._simulated:
            raise ConflictError(name, "the pins are real", "only a simulated input can be given back")
        if name in self._sent:
            self.set_inputs({name: self._sent[name]})
        self.touched.discard(name)

    def override(self, name: str, value: float, seconds: float | None = None) -> float:
        """Override an output, and return for how many seconds. The default is the longest allowed."""
        _require_known("output", name, self._output_index)
        seconds = self._config.outputs[name].override_length(name, value, seconds)
        self.before_override(name)
        if not self._is_stopped():
            self._link.call(messages.Override(self._output_index[name], float(value), seconds))
        if self._is_stopped():  # also if the stop came meanwhile, since that ends the override
            raise ConflictError("override", "the outputs are stopped", "resume first")
        return seconds

    def end_override(self, name: str) -> None:
        _require_known("output", name, self._output_index)
        self.before_override(name)
        self._link.call(messages.Override(self._output_index[name], None))

    def _remember(self, name: str, value: float | None) -> None:
        """Note the value that `release_input` restores. For a sensor that was never set, that is its last reading."""
        if value is not None:
            self._sent[name] = value
        elif not self._config.inputs[name].settable:
            reading = self._shared.latest().inputs[self._input_index[name]]
            if isfinite(reading):
                self._sent.setdefault(name, reading)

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
