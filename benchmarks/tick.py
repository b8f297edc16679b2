"""A whole tick beside the plain script, on the same simulated pins: python -m benchmarks.tick"""

from collections.abc import Callable
from functools import partial
from itertools import count

from gpiozero import DigitalOutputDevice, InputDevice, PWMOutputDevice

from benchmarks import peers, rig
from benchmarks.networks import random_network
from benchmarks.timing import print_races, race
from pi_neuron.control.binding import bind
from pi_neuron.devices.board.board import Board
from pi_neuron.devices.board.simulated_pins import SimulatedFactory
from pi_neuron.loop import clock, messages
from pi_neuron.loop.pins import OpenPins
from pi_neuron.loop.shared_state import SharedState
from pi_neuron.loop.ticker import Ticker

Tick = Callable[[], None]
NETWORK = random_network("8-16-4")
RATE = 10_000


def our_tick(factory: SimulatedFactory) -> Tick:
    config = rig.config_from(rig.config_text(RATE))
    pins = OpenPins(config, Board(factory, simulated=True))
    ticker = Ticker(config, pins, SharedState(config), rig.new_holds(config), clock.now())
    pins.open_inputs(ticker.engine.readings, lambda: None)
    model = messages.Load(1, bind(NETWORK, config))
    ticker.obey(messages.Restore(model, messages.SetInputs({})), clock.now())
    # Each call is a period later than the last, so that the ramps move and their pins are written, as the script's are.
    ahead = count(step=1 / RATE)
    return lambda: ticker.tick(clock.now() + next(ahead), 0.0)


def plain_tick(factory: SimulatedFactory, forward: peers.Step) -> Tick:
    """It has no guards and publishes nothing. InputDevice is gpiozero's lightest input."""
    buttons = [InputDevice(pin, pull_up=True, pin_factory=factory) for pin in rig.INPUT_PINS]
    first, second = (DigitalOutputDevice(pin, active_high=False, pin_factory=factory) for pin in rig.RELAY_PINS)
    third, fourth = (PWMOutputDevice(pin, pin_factory=factory) for pin in rig.PWM_PINS)

    def tick() -> None:
        a, b, third.value, fourth.value = forward([button.value for button in buttons])
        first.value, second.value = a > 0.5, b > 0.5

    return tick


def on_new_pins(make: Callable[[SimulatedFactory], Tick], changing: bool) -> Tick:
    factory = SimulatedFactory()
    tick, pin = make(factory), factory.pin(rig.INPUT_PINS[0])

    def after_an_edge() -> None:
        (pin.drive_low if pin._state else pin.drive_high)()
        tick()

    return after_an_edge if changing else tick


def compare(changing: bool) -> dict[str, float]:
    scripts = {
        f"script {index}": on_new_pins(partial(plain_tick, forward=forward), changing)
        for index, forward in enumerate(peers.litert_steps(NETWORK))
    }
    times = race({"pi-neuron": on_new_pins(our_tick, changing), **scripts})
    return {"pi-neuron": times.pop("pi-neuron"), "gpiozero and LiteRT": min(times.values())}


def main() -> None:
    races = {"inputs steady": compare(False), "an input changes before every tick": compare(True)}
    print_races("A whole tick: 8 inputs, 8-16-4, 4 guarded outputs, state published", races)


if __name__ == "__main__":
    main()
