"""Which model runs, and every way to change it."""

import threading
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pi_neuron.config.schema import Config
from pi_neuron.control.binding import bind, omitted_outputs
from pi_neuron.control.findings import Proof, UnprovedError
from pi_neuron.control.proving import prove_bound
from pi_neuron.errors import ConflictError, InvalidError, NotFoundError, StaleError, StorageError, UnavailableError
from pi_neuron.formats.model import model_json
from pi_neuron.journal import log
from pi_neuron.loop import clock, messages
from pi_neuron.network.model import Network
from pi_neuron.proof.prove import Verdict
from pi_neuron.service.link import PATIENCE, Link, loop_is_down, wait_for
from pi_neuron.service.models.admission import Admitted, admit, fit
from pi_neuron.service.models.model_file import is_unchanged, replacement
from pi_neuron.service.models.patch import patched
from pi_neuron.service.models.proof_record import is_on_record, record_of
from pi_neuron.service.store import Store

LONGEST_TRIAL = 24 * 3600.0
# Seconds for a proof at a start, when the machine may be busy booting. A new model file holds up the start. A stored
# version gets a short try, and then a long one while requests are served.
FILE_SECONDS, FIRST_TRY_SECONDS, SECOND_TRY_SECONDS = 30.0, 2.0, 120.0

# If-Match: the running model must have one of these digests. "*" is any model, "none" is no model, None is no check.
Precondition = Collection[str] | None


@dataclass(frozen=True)
class Trial:
    model: Admitted
    ends: float
    generation: int  # the link's generation when it began; a restart of the loop ends a trial
    length: float
    owner: str | None  # the Trial-Owner header of the client that started it


@dataclass(frozen=True)
class Running:
    """`version` is the stored one, also while a trial runs in its place."""

    version: int | None
    network: Network | None
    trial: Trial | None = None

    @property
    def digest(self) -> str | None:
        return self.network.digest if self.network else None


class Models:
    def __init__(self, config: Config, store: Store, link: Link) -> None:
        self._config, self._store, self._link = config, store, link
        self._admitting = threading.Lock()  # one proof at a time; taken before `_writing`
        self._writing = threading.Lock()  # not held during a proof, so that a trial can always be ended
        self._stored: tuple[int | None, Admitted | None] = (None, None)
        self._trial: Trial | None = None
        self.problem: str | None = None  # why no model runs, though one is stored
        self.is_proving = False  # the stored model only waits for its proof
        self._refused: Proof | None = None  # the failed proof of the stored model

    def open(self, adopt_file: bool) -> None:
        """Take the store's current version, after adding the config's model file if that has changed."""
        current = self._store.current()
        if adopt_file and self._config.model and self._adopt(self._config.locate(self._config.model)):
            return
        if current is None:
            log.info("no model yet: outputs rest at their safe values")
            return
        network = self._store.network(current.version)
        outcome = self._readmit(network, FIRST_TRY_SECONDS)
        if isinstance(outcome, UnprovedError) and outcome.verdict.verdict == "undecided":
            self.is_proving, self.problem = True, f"version {current.version} is still being proved"
            log.warning(f"{self.problem}. Outputs rest at their safe values meanwhile.")
            threading.Thread(target=self._prove_longer, args=(current.version, network), daemon=True).start()
        else:
            self._take_stored(current.version, outcome)

    def _readmit(self, network: Network, seconds: float) -> Admitted | InvalidError:
        """Admit a stored version, or return why it cannot run. It is not timed, and a recorded proof is reused."""
        config = self._config
        try:
            bound = bind(network, config)
            if is_on_record(network, config, self._store):
                return Admitted(network, bound, Proof(config, network, (Verdict("holds"),) * len(config.requirements)))
            return Admitted(network, bound, prove_bound(config, network, seconds).require())
        except InvalidError as error:
            return error

    def _prove_longer(self, number: int, network: Network) -> None:
        outcome = self._readmit(network, SECOND_TRY_SECONDS)
        with self._writing:
            if self._stored[1]:
                return  # another model has arrived
            self._take_stored(number, outcome)
            self.is_proving = False  # only now, so that another thread never takes the wait for a failure
            # A loop that is down gets this version when it is back. Loading ends a trial, so send that again.
            with suppress(UnavailableError), self._link.lock:
                trial = self._live_trial()
                self._link.send(self.load_command())
                if trial:
                    self._link.send(messages.Try(trial.model.bound, trial.ends))

    def _take_stored(self, number: int, outcome: Admitted | InvalidError) -> None:
        if isinstance(outcome, Admitted):
            self._stored, self.problem = (number, outcome), None
            log.info(f"version {number} ({outcome.network.digest[:12]}) from the store")
            if not is_on_record(outcome.network, self._config, self._store):
                with suppress(StorageError):  # the next start then proves it again
                    self._store.remember(record_of(outcome.network, self._config))
            return
        # Start all the same, so that the user can upload a model that fits.
        self._refused = outcome.proof if isinstance(outcome, UnprovedError) else None
        failure = "fails a requirement" if self._refused else "does not fit the config"
        self.problem = f"version {number} {failure} ({outcome})"
        log.error(f"{self.problem}. Outputs rest at their safe values until a model that fits arrives.")

    def _adopt(self, path: Path) -> bool:
        """Store the model file as a version if it has changed, and say whether it had."""
        network = model_json.load(path)
        try:
            if is_unchanged(network, self._store):
                fit(network, self._config)
                return False
            model = admit(network, self._config, seconds=FILE_SECONDS)
        except InvalidError as error:
            if replacement(network, self._config, self._store):
                return False
            raise error.within(path) from None
        remember = {"file_digest": network.digest} | record_of(network, self._config)
        number = self._store.add(network, "file", remember=remember)
        self._stored = (number, model)
        log.info(f"version {number} ({network.digest[:12]}) from {path}")
        return True

    def load_command(self) -> messages.Load:
        number, model = self._stored
        return messages.Load(number or 0, model.bound if model else None)

    def running(self) -> Running:
        # The trial is read first. If it is confirmed in between, the stored model is then the same one.
        trial, (number, model) = self._live_trial(), self._stored
        if trial:
            return Running(number, trial.model.network, trial)
        return Running(number, model.network if model else None)

    def proof(self) -> Proof | None:
        """What was proved of the running model, or else of a stored one that was refused."""
        model = trial.model if (trial := self._live_trial()) else self._stored[1]
        return model.proof if model else self._refused

    def network(self) -> Network:
        if network := self.running().network:
            return network
        raise NotFoundError("model", self.problem or "none is running", "send one with PUT /api/model")

    def put(
        self,
        network: Network,
        if_match: Precondition = None,
        trial: float | None = None,
        partial: bool = False,
        owner: str | None = None,
    ) -> Running:
        with self._admitting:
            self._require(if_match, trial, owner)
            return self._run(admit(network, self._config, partial), "put", if_match, trial, owner)

    def patch(
        self,
        operations: object,
        if_match: Precondition = None,
        trial: float | None = None,
        partial: bool = False,
        owner: str | None = None,
    ) -> Running:
        with self._admitting:
            self._require(if_match, trial, owner)
            new = patched(self.network(), operations)
            model = admit(new, self._config, partial or self._drops_no_output(new))
            return self._run(model, "patch", if_match, trial, owner)

    def rollback(self, number: int | None, if_match: Precondition = None, partial: bool = False) -> Running:
        with self._admitting:
            with self._writing:  # wait for a trial that is being confirmed
                self._require(if_match, trial=None)
            if number is None:
                number = self._one_step_back()
            try:
                network = self._store.network(number)
                model = admit(network, self._config, partial or self._drops_no_output(network))
            except InvalidError as error:
                raise error.within(f"version {number}") from None
            with self._writing:
                return self._keep(model, "rollback", restores=number)

    def confirm_trial(self, if_match: Collection[str], owner: str | None = None) -> Running:
        with self._writing:
            trial = self._require_trial(if_match, owner)
            return self._keep(trial.model, "trial")

    def end_trial(self, if_match: Precondition = None, owner: str | None = None) -> Running:
        with self._writing:
            self._require_trial(if_match, owner)
            self._link.call(self.load_command())
            self._trial = None
            log.info(f"trial ended: back to version {self._stored[0] or 0}", extra={"topic": "trial end"})
            return self.running()

    def take_trial(self, owner: str, if_match: Precondition = None) -> Running:
        """Give the trial another owner. Its model and its timer stay as they are."""
        with self._writing:
            self._trial = replace(self._require_trial(if_match, owner=None), owner=owner)
            return self.running()

    def _drops_no_output(self, new: Network) -> bool:
        """Whether it omits only outputs that the running model omits too."""
        old = self.running().network
        return old is not None and set(omitted_outputs(new, self._config)) <= set(omitted_outputs(old, self._config))

    def _live_trial(self) -> Trial | None:
        trial = self._trial
        alive = trial and trial.generation == self._link.generation and clock.now() < trial.ends
        return trial if alive else None

    def _require(self, if_match: Precondition, trial: float | None, owner: str | None = None) -> None:
        if trial is None and self._live_trial():
            advice = "first keep it (confirm, or POST /api/trial/confirm) or end it (rollback, or DELETE /api/trial)"
            raise ConflictError("trial", "one is running", advice)
        if trial is not None and not 0 < trial <= LONGEST_TRIAL:
            raise InvalidError("trial", f"found {trial:g}s", "a trial lasts more than 0s and at most 24h")
        self._require_unchanged(if_match, owner)

    def _require_trial(self, if_match: Precondition, owner: str | None) -> Trial:
        if not (trial := self._live_trial()):
            raise ConflictError("trial", "none is running; it may have expired", "start one with ?trial=30s")
        self._require_unchanged(if_match, owner)
        return trial

    def _require_unchanged(self, if_match: Precondition, owner: str | None) -> None:
        """Refuse the request if its If-Match names another model, or its Trial-Owner is not the trial's owner."""
        running = self.running()
        if owner is not None and running.trial and running.trial.owner != owner:
            raise ConflictError("Trial-Owner", "the trial is someone else's", "wait, or POST /api/trial/take")
        digest = running.digest
        if if_match is not None and not any(tag in if_match for tag in ((digest, "*") if digest else ("none",))):
            raise StaleError("If-Match", f"the running model is {digest or 'none'}", "read it again, then retry")

    def _one_step_back(self) -> int:
        versions = self._store.versions()
        number = (versions[0].restores or versions[0].version) - 1 if versions else 0
        if not versions or number < versions[-1].version:
            raise ConflictError("rollback", "there is no earlier version", "name one from GET /api/versions")
        return number

    def _run(
        self, model: Admitted, source: str, if_match: Precondition, trial: float | None, owner: str | None
    ) -> Running:
        with self._writing:
            self._require_unchanged(if_match, owner)  # a trial may have ended during the proof
            return self._keep(model, source) if trial is None else self._try(model, trial, owner)

    def _try(self, model: Admitted, length: float, owner: str | None) -> Running:
        self._link.require_up()
        with self._link.lock:
            ends = clock.now() + length
            answer = self._link.send(messages.Try(model.bound, ends))
            self._trial = trial = Trial(model, ends, self._link.generation, length, owner)
        wait_for(answer)
        log.info(f"trial of {model.network.digest[:12]} for {length:g}s", extra={"topic": "trial"})
        return Running(self._stored[0], model.network, trial)

    def _keep(self, model: Admitted, source: str, restores: int | None = None) -> Running:
        """Store a model as a new version, and then run it. In that order, a crash never brings back an older one."""
        self._link.require_up()
        number = self._store.add(model.network, source, restores, remember=record_of(model.network, self._config))
        with self._link.lock:
            self._stored, self._trial, self.problem, self.is_proving = (number, model), None, None, False
            answer = self._link.send(self.load_command())
        origin = f"rollback to version {restores}" if restores else source
        log.info(f"version {number} ({model.network.digest[:12]}) by {origin}")
        try:
            wait_for(answer)
        except UnavailableError:
            # A new loop is restored with this version.
            if not (answer.done() and self._link.restored.wait(PATIENCE)):
                raise loop_is_down(f"version {number} is stored, and runs when the loop is back") from None
        return Running(number, model.network)
