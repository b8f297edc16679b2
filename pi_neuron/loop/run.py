"""When to tick: on monotonic deadlines, and at once for an edge, a command or a timer."""

import os
import socket
from contextlib import suppress
from math import nan
from select import select
from time import monotonic

from pi_neuron.config.schema import Config
from pi_neuron.control.readings import BACKLOG
from pi_neuron.holds.live import LOOP_BELL, LiveHolds
from pi_neuron.loop import clock
from pi_neuron.loop.inbox import Inbox
from pi_neuron.loop.messages import Done
from pi_neuron.loop.pins import OpenPins
from pi_neuron.loop.sensor_feed import SensorFeed
from pi_neuron.loop.shared_state import PULSE_INTERVAL, SharedState
from pi_neuron.loop.ticker import Ticker
from pi_neuron.timing import NEVER

# A chattering input gets at most one extra tick in this time, so that it cannot take the whole core.
EDGE_SPACING = 0.0005


def run_loop(
    config: Config,
    pins: OpenPins,
    shared: SharedState,
    holds: LiveHolds,
    listener: socket.socket,
    ends: list[int],
    feed: SensorFeed | None,
) -> None:
    """Tick until one of the descriptors in `ends` is readable."""
    inbox = Inbox(listener)
    bell = holds.listen(LOOP_BELL)
    ticker = Ticker(config, pins, shared, holds, clock.now())
    edges, edge_writer = os.pipe()
    os.set_blocking(edge_writer, False)

    def wake() -> None:
        with suppress(BlockingIOError):
            os.write(edge_writer, b"!")

    pins.open_inputs(ticker.engine.readings, wake)
    always = [*ends, bell, feed.receiver.fileno()] if feed else [*ends, bell]
    reports, ticks = ticker.engine.readings.reports, ticker.engine.guards.ticks
    due = ticks.origin
    edge_due, last_edge_tick = NEVER, -NEVER
    while True:
        extra_due = min(edge_due, ticker.deadline)
        watched = [*always, inbox.socket.fileno()] if edge_due != NEVER else [*always, inbox.socket.fileno(), edges]
        timeout = min(max(min(due, extra_due, pins.due) - monotonic(), 0.0), PULSE_INTERVAL)
        ready = select(watched, [inbox.socket] if inbox.unsent else (), (), timeout)[0]
        now = clock.now()
        commands: list[object] = []
        for descriptor in ready:
            if descriptor in ends:
                return
            if descriptor == edges:
                os.read(edges, 65536)
                edge_due = last_edge_tick + EDGE_SPACING
            elif descriptor == bell:
                os.read(bell, 65536)
                ticker.follow_holds()
                extra_due = now
            elif feed and descriptor in always:
                reports.extend(feed.receive())
            elif commands := inbox.receive():
                for command in commands:
                    ticker.obey(command, now)
                now = clock.now()

        if now >= pins.due:
            pins.act(monotonic())
        if len(reports) > BACKLOG // 2:  # in a slow loop, a fast sensor would crowd out the others' readings
            edge_due = now
        if now >= due:
            ticker.missed += ticks.count(now) - ticks.count(due)  # late ticks are counted, never caught up
            ticker.tick(now, now - due)
            due = ticks.after(now)
        elif commands or now >= extra_due or now >= edge_due:
            ticker.tick(now, nan)
        else:
            shared.pulse(now)
        if now >= edge_due:
            edge_due, last_edge_tick = NEVER, now
        for _ in commands:
            inbox.tell(Done())
        if inbox.unsent:
            inbox.flush()
