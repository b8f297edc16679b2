"""`pi-neuron bench`."""

import os
from argparse import Namespace

from pi_neuron.config.load import load_config
from pi_neuron.config.schema import Config
from pi_neuron.daemon.loop_process import REAL_TIME_PRIORITY, ask_for_real_time
from pi_neuron.doctor.pace import Pace, TickBench
from pi_neuron.errors import InvalidError
from pi_neuron.service.models.admission import SHARE_OF_A_TICK, bind_file, forward_time

RATES = (10, 50, 100, 200, 500, 1000, 2000, 5000, 10_000)
MOST_MISSED = 0.01


def bench(arguments: Namespace) -> int:
    config = load_config(arguments.config)
    if not (path := arguments.model or (config.model and config.locate(config.model))):
        raise InvalidError(str(arguments.config), "it names no model", "give one with --model")
    if not 0 < arguments.seconds <= 600:
        raise InvalidError("--seconds", f"found {arguments.seconds:g}", "give more than 0 and at most 600")
    _, bound = bind_file(path, config)
    forward, ticks = forward_time(bound, len(config.inputs)), TickBench(config, bound)
    # Just below a daemon's loop, so as not to disturb one that runs here.
    priority = "real-time" if ask_for_real_time(REAL_TIME_PRIORITY - 1) else "ordinary (the service gets real-time)"
    print(f"One pass of the network: {forward * 1e6:,.1f} µs. Priority: {priority}. Cores: {os.cpu_count()}.")
    print("Every input changes on every tick. No pin is touched, so the drivers' own time is not counted.\n")
    print(f"{'rate':>9}{'busy':>8}{'p99 late':>12}{'missed':>9}")
    held = []
    for rate in _rates(config):
        if forward * rate > SHARE_OF_A_TICK:
            print(f"{rate:>6g} Hz  the daemon would refuse this model as too slow")
            break
        pace = ticks.run(rate, arguments.seconds)
        print(f"{rate:>6g} Hz{pace.busy:>8.1%}{pace.late_p99 * 1e6:>9,.0f} µs{pace.missed:>9.1%}", flush=True)
        if not _holds(pace):
            break
        held.append(rate)
    best = max(held, default=0)
    enough = best >= config.loop.rate
    print(f"\nThis machine holds {best:g} Hz." if best else f"\nThis machine does not hold {RATES[0]} Hz.", end=" ")
    print(f"The config's {config.loop.rate:g} Hz is {'within' if enough else 'beyond'} that.")
    return 0 if enough else 1


def _rates(config: Config) -> list[float]:
    return sorted({*RATES, max(config.loop.rate, RATES[0])})


def _holds(pace: Pace) -> bool:
    return pace.missed <= MOST_MISSED and pace.busy <= SHARE_OF_A_TICK
