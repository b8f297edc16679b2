"""Stands in for lgpio 0.2.2 and the kernel under it, awkward habits included.

Nothing runs by itself: `pwm_step` is one edge of the PWM thread, and `edge` is the outside world.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from types import SimpleNamespace

SET_ACTIVE_LOW, SET_PULL_UP, SET_PULL_DOWN, SET_PULL_NONE = 4, 32, 64, 128
RISING_EDGE, FALLING_EDGE, BOTH_EDGES = 1, 2, 3
TIMEOUT = 2


class error(Exception):
    def __init__(self, value):
        self.value = value


@dataclass
class Line:
    mode: str | None = None
    flags: int = 0
    level: int = 0
    holder: str = ""  # someone else
    events: list = field(default_factory=list)  # "in", or an electrical level driven
    pulses: list = field(default_factory=list)  # the cycle under way, then the one that waits
    mid_cycle: bool = False


def reset():
    global lines, opened, callbacks, pulsing, stalled
    lines = defaultdict(Line)
    opened = []
    callbacks = []
    pulsing = []
    stalled = False


def gpiochip_open(chip):
    opened.append(chip)
    return chip << 16


def gpiochip_close(handle):
    opened.remove(handle >> 16)
    for line in lines.values():
        line.mode, line.pulses = None, []


def gpio_get_line_info(handle, gpio):
    return [0, gpio, lines[gpio].flags, f"GPIO{gpio}", lines[gpio].holder]


def gpio_get_mode(handle, gpio):
    return lines[gpio].flags | 2 * (lines[gpio].mode == "output")


def _claim(gpio, mode, flags):
    line = lines[gpio]
    if line.holder:
        raise error("GPIO busy")
    line.mode, line.flags, line.pulses = mode, flags, []
    if mode != "output":
        line.events.append("in")
        line.level = int(bool(flags & SET_PULL_UP))


def gpio_claim_input(handle, gpio, lFlags=0):
    if lines[gpio].mode != "input":
        _claim(gpio, "input", lFlags)


def gpio_claim_alert(handle, gpio, eFlags, lFlags=0):
    _claim(gpio, "alert", lFlags)


def gpio_claim_output(handle, gpio, level=0, lFlags=0):
    if lines[gpio].mode != "output":
        _claim(gpio, "output", lFlags)
        gpio_write(handle, gpio, level)


def gpio_free(handle, gpio):
    if not lines[gpio].mode:
        raise error("GPIO not allocated")
    lines[gpio].mode = None


def gpio_read(handle, gpio):
    line = lines[gpio]
    if not line.mode:
        gpio_claim_input(handle, gpio)
    return line.level ^ bool(line.flags & SET_ACTIVE_LOW)


def gpio_write(handle, gpio, level):
    line = lines[gpio]
    line.level = int(level) ^ bool(line.flags & SET_ACTIVE_LOW)
    line.events.append(line.level)


def gpio_set_debounce_micros(handle, gpio, micros):
    pass


def tx_pulse(handle, gpio, on, off):
    global stalled
    line = lines[gpio]
    if on or off:
        if not line.pulses:
            pulsing.append(gpio)
            line.mid_cycle = False
        line.pulses[1:] = [(on, off)]
    elif line.pulses:
        stalled |= pulsing[-1] == gpio and len(pulsing) > 1
        pulsing.remove(gpio)
        line.pulses = []
    else:
        raise error("bad PWM micros")


def pwm_step(gpio):
    """Makes the next edge, and returns the microseconds until the one after."""
    line = lines[gpio]
    if not line.pulses:
        return 0
    if not line.mid_cycle:
        del line.pulses[:-1]
    on, off = line.pulses[0]
    level = bool(on) and not line.mid_cycle
    gpio_write(None, gpio, level)
    line.mid_cycle = level and bool(off)
    return on if level else off


def callback(handle, gpio, edge, func):
    entry = (gpio, func)
    callbacks.append(entry)
    return SimpleNamespace(cancel=lambda: callbacks.remove(entry))


def edge(gpio, level, nanoseconds=0):
    if level != TIMEOUT:
        lines[gpio].level = level
    for watched, func in callbacks:
        if watched == gpio and lines[gpio].mode == "alert":
            func(0, gpio, level, nanoseconds)


def measured_duty(number):
    """For tests: the duty of the first whole cycle after the one under way."""
    if lines[number].mid_cycle:
        pwm_step(number)
    micros = {}
    for _ in range(2):
        lasts = pwm_step(number)
        micros[lines[number].level] = lasts
    return micros[1] / sum(micros.values())
