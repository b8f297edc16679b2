"""The parts of the API process that HTTP and every other interface work through."""

import threading
from collections.abc import Callable
from pathlib import Path

from pi_neuron.config.schema import Config
from pi_neuron.errors import ConflictError
from pi_neuron.holds.live import LiveHolds
from pi_neuron.loop.shared_state import SharedState
from pi_neuron.service.controls import Controls
from pi_neuron.service.history.files import HistoryFiles
from pi_neuron.service.history.past import Past
from pi_neuron.service.history.recent import RecentTicks
from pi_neuron.service.history.tally import Tally
from pi_neuron.service.link import Link
from pi_neuron.service.models.running import Models
from pi_neuron.service.state import Monitor
from pi_neuron.service.stopping import Stopping
from pi_neuron.service.store import Store
from pi_neuron.service.teaching.examples import Examples
from pi_neuron.service.teaching.teacher import Teacher
from pi_neuron.service.tls import check_tls
from pi_neuron.service.tokens import Tokens
from pi_neuron.service.tuning.explorer import Explorer
from pi_neuron.service.tuning.tuner import Tuner


class Service:
    def __init__(
        self, config: Config, folder: Path, shared: SharedState, holds: LiveHolds, link_address: Path, simulated: bool
    ) -> None:
        self.config, self.folder, self.shared, self.simulated = config, folder, shared, simulated
        self.tokens = Tokens(folder, config.api.read_only_token)
        self.store = Store(folder)
        self.link = Link(link_address)
        self.models = Models(config, self.store, self.link)
        self.stopping = Stopping(holds, self.store, self.link)
        self.history = RecentTicks(config, shared)
        self.past = Past(config, shared, self.history, folder)
        self.monitor = Monitor(config, shared, holds, self.history, self.models, simulated)
        self.controls = Controls(config, self.store, self.link, shared, simulated, self.monitor.is_stopped)
        self.monitor.schedules = self.controls.settings.schedules.state
        self.tally = Tally(config, self.history)
        self.examples = Examples(config, self.store, shared, self.models)
        self.teacher = Teacher(config, self.examples, self.history, shared, self.models)
        self.explorer = Explorer(config, shared, self.history, self.link, self.monitor)
        self.controls.before_override = self.explorer.give_way
        self.tuner = Tuner(config, self.explorer, self.past, self.models)
        self.at_exit: list[Callable[[], object]] = []  # run when the daemon ends in good order; must be quick
        self.scene: Callable[[], dict[str, object]] | None = None  # a simulated demo's plant, as JSON to draw

    def start(self, first: bool) -> None:
        """Load the model, and connect to the loop. After a restart of this process alone, ignore the model file."""
        if first:
            check_tls(self.config)
            self.store.verify()
            self._claim_folder()
        self.models.open(adopt_file=first)
        self.controls.settings.start_schedules()  # first, so that the loop never runs on an outdated value
        self.link.start(lambda: self.controls.restore_command(self.models.load_command()))
        self.controls.settings.flush()
        self.at_exit.append(self.controls.settings.flush)
        self.history.follow(self.tally.update)
        if self.config.history.record:
            recorder = HistoryFiles(self.config, self.shared, self.history, self.folder)
            threading.Thread(target=recorder.sum_up_older_files, name="older history", daemon=True).start()
            self.history.follow(recorder.save, self.config.history.batch)
            self.at_exit.append(recorder.save)

    def _claim_folder(self) -> None:
        """Tie the state folder to real or to simulated pins, so that a simulation's weights never drive real ones."""
        board = "simulated" if self.simulated else "real"
        owner = self.store.recall("board")
        if owner is None:
            self.store.remember({"board": board})
        elif owner != board:
            found = f"this state folder belongs to {owner} pins"
            raise ConflictError(str(self.folder), found, f"give {board} pins a --state-dir of their own")
