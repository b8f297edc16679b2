"""Runs every check, in the order in which failures should be fixed."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from pi_neuron.config.boot_lines import overlay_lines, power_on_lines, unsafe_when_released
from pi_neuron.config.schema import Config
from pi_neuron.daemon.pin_locks import locked_pins
from pi_neuron.daemon.scratch import scratch_folder
from pi_neuron.devices.board import gpio_chip
from pi_neuron.devices.board.board import Board, BoardChoice
from pi_neuron.devices.board.pwm_routes import find_route
from pi_neuron.doctor import host
from pi_neuron.doctor.boot import boot_findings
from pi_neuron.doctor.finding import Finding, failure
from pi_neuron.doctor.pins import pin_findings
from pi_neuron.doctor.sensors import daemon_reading, read_sensor, sensors_of
from pi_neuron.errors import ConflictError, PiNeuronError

# Fetches the state of the daemon that runs this config.
AskDaemon = Callable[[], Mapping[str, Any]]


def examine_simulation(config: Config) -> Iterator[Finding]:
    yield Finding("note", "board", "simulated, so nothing was learnt about this machine")
    for line in [*overlay_lines(config), *power_on_lines(config)]:
        yield Finding("note", line, "a Pi needs this line in config.txt")
    with ExitStack() as stack:
        board = _open(BoardChoice(simulated=True), stack)
        for name, part in sensors_of(config).items():
            yield read_sensor(name, part, board)


def examine(config: Config, daemon: AskDaemon | None, sysfs: Path = Path("/sys")) -> Iterator[Finding]:
    with ExitStack() as stack:
        chip = board = None
        try:
            chip = gpio_chip.find_header_chip()
            yield Finding("ok", "GPIO chip", f"gpiochip{chip.number} ({chip.label})")
            board = _open(BoardChoice(simulated=False), stack)
            yield Finding("ok", "library", "lgpio loads, and opens the chip")
        except PiNeuronError as error:
            yield failure(error)
        yield from host.access(_devices(config, chip, sysfs))
        yield from host.persistence(sysfs, unsafe_when_released(config))
        yield host.real_time()
        yield from host.power(sysfs)
        yield from boot_findings(config, sysfs)

        locked = _locked_by_daemons(config)
        troubled = set() if daemon else set(locked)
        for pin in sorted(troubled):
            yield failure(locked[pin])
        for pin, finding in pin_findings(config, chip, sysfs, set(locked)) if chip else ():
            if pin not in troubled:
                yield finding
            if finding.verdict == "FAIL":
                troubled.add(pin)
        yield from _sensors(config, board, daemon, troubled)


def _open(choice: BoardChoice, stack: ExitStack) -> Board:
    board = choice.open(stack.enter_context(scratch_folder()))
    stack.callback(board.close)
    return board


def _devices(config: Config, chip: gpio_chip.Chip | None, sysfs: Path) -> list[tuple[Path, str]]:
    devices = [(gpio_chip.DEVICES / f"gpiochip{chip.number}", "gpio")] if chip else []
    if "dtparam=spi=on" in overlay_lines(config):
        devices += [(path, "spi") for path in sorted(gpio_chip.DEVICES.glob("spidev0.*"))]
    routes = (find_route(sysfs, pin) for pin, _ in config.pin_users())
    return devices + [(path, "gpio") for path in {route.chip / "export" for route in routes if route}]


def _locked_by_daemons(config: Config) -> dict[int, ConflictError]:
    locked = {}
    for pin, _ in config.pin_users():
        try:
            with locked_pins([pin]):
                pass
        except ConflictError as error:
            locked[pin] = error
    return locked


def _sensors(config: Config, board: Board | None, daemon: AskDaemon | None, troubled: set[int]) -> Iterator[Finding]:
    state = None
    if daemon:
        board = None  # the daemon holds the pins
        try:
            state = daemon()
        except PiNeuronError as error:
            yield Finding("note", "daemon", error.found, error.expected)
    if state and not state["loop"]["ok"]:
        yield Finding("FAIL", "daemon", "its loop is down", "see its journal")
    for name, part in sensors_of(config).items():
        if state:
            yield daemon_reading(name, part, state)
        elif board and troubled.isdisjoint(part.pins().values()):
            with locked_pins(part.pins().values()):
                yield read_sensor(name, part, board)
        else:
            yield read_sensor(name, part, None)
