"""Keeps the loop, the API and the sensors' process running, and makes the pins safe whenever the loop is not."""

import os
import time
from select import select

from pi_neuron.daemon import api_process, loop_process, sensor_process, systemd
from pi_neuron.daemon.children import DAMAGED_STORE_EXIT, Child, describe_exit
from pi_neuron.daemon.hold_saver import HoldSaver
from pi_neuron.daemon.launch import Launch
from pi_neuron.daemon.safe import make_safe
from pi_neuron.holds.live import SUPERVISOR_BELL
from pi_neuron.journal import log
from pi_neuron.loop.pins import safe_plan
from pi_neuron.loop.sensor_feed import SensorFeed
from pi_neuron.timing import NEVER

# A loop may be slow to start, since the outputs are safe until its first tick.
LOOP_START_PATIENCE = 30.0
SAFE_RETRY_INTERVAL = 1.0
# A loop that takes longer than this over a stop is killed, whatever its watchdog allows.
STOP_PATIENCE = 0.15
# A slow Pi can spend seconds on one large model, and much longer on its imports.
API_PATIENCE, API_START_PATIENCE = 10.0, 120.0


class Supervisor:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        # Nobody writes to the lifeline: the children see its end when this process has gone.
        self._lifeline, self._lifeline_holder = os.pipe()
        self._ready_reader, self._ready_writer = os.pipe()
        self._ready = False
        self._loop = Child("loop", self._be_loop, longest_pause=30.0)
        self._api = Child("API", self._be_api, longest_pause=2.0)
        # Simulated sensors never block, so the loop reads those itself.
        needed = not launch.board.simulated and sensor_process.sampled_inputs(launch.config)
        self._feed = SensorFeed() if needed else None
        only_files = [self._lifeline, self._feed.sender.fileno()] if self._feed else []
        self._sensors = Child("sensors", self._be_sensors, longest_pause=2.0, only_files=only_files)
        self._sensors.start_at = NEVER  # it restarts with each loop, to give that fresh readings at once
        self._alerts = None
        if launch.config.notify:
            from pi_neuron.daemon.alerts import Alerts

            self._alerts = Alerts(launch, self._lifeline)
        self._others = [self._sensors, self._api, *([self._alerts.child] if self._alerts else [])]
        self._saver = HoldSaver(launch.holds, launch.folder)
        self._bell = launch.holds.listen(SUPERVISOR_BELL)
        self._stop_due = NEVER
        self.outputs_safe = True
        self._retry_safe_at = NEVER

    def run(self, stop: int) -> bool:
        """Supervise until `stop` is readable. False if the daemon cannot start or go on; the cause is then logged."""
        went_on = self._supervise(stop)
        if self._alerts:
            self._alerts.end(failed=not went_on)
        return went_on

    def _supervise(self, stop: int) -> bool:
        try:
            while True:
                self._see_to_stop()
                self._start_due()
                self._saver.tend()
                children = (self._loop, *self._others)
                running = {child.process.sentinel: child for child in children if child.process}
                saving = [self._saver.process.sentinel] if self._saver.process else []
                ready = select([stop, self._ready_reader, self._bell, *running, *saving], [], [], self._timeout())[0]
                if self._bell in ready:
                    os.read(self._bell, 65536)
                if stop in ready:
                    return True
                if self._ready_reader in ready:
                    self._announce()
                for sentinel, child in running.items():
                    if sentinel in ready and child.process and not self._bury(child):
                        return False
                if time.monotonic() >= self._frozen_at():
                    self._bury(self._loop, frozen=True)
                if time.monotonic() >= self._api_frozen_at():
                    self._bury(self._api, frozen=True)
                systemd.notify("WATCHDOG=1")
        finally:
            systemd.notify("STOPPING=1")
            self._end_loop(grace=0.2)
            self._api.end(grace=2.0)
            self._saver.end()

    def _be_loop(self) -> None:
        os.close(self._lifeline_holder)
        loop_process.main(self._launch, self._lifeline, self._feed)

    def _be_sensors(self) -> None:
        if self._feed:
            sensor_process.main(self._launch.config, self._feed, self._lifeline)

    def _be_api(self) -> None:
        os.close(self._lifeline_holder)
        api_process.main(self._launch, self._lifeline, self._ready_writer, not self._ready, self._alerts)

    def _see_to_stop(self) -> None:
        """Kill a loop that does not obey a stop in time. If no loop runs, the pins are safe already."""
        holds = self._launch.holds
        stamp = holds.stop_stamp
        if not holds.stop_is_pending:
            self._stop_due = NEVER
        elif self._stop_due == NEVER:
            self._stop_due = time.monotonic() + STOP_PATIENCE
        elif time.monotonic() >= self._stop_due:
            self._stop_due = time.monotonic() + STOP_PATIENCE
            if self._loop.process and self._launch.shared.latest().ticks:
                self._bury(self._loop, frozen=True)
        # A loop that has not ticked yet will see the stop before it drives anything.
        if holds.stop_is_pending and self.outputs_safe and not self._launch.shared.latest().ticks:
            holds.note_obeyed(stamp)

    def _start_due(self) -> None:
        if time.monotonic() >= self._retry_safe_at:
            self._make_safe()
            if self.outputs_safe:
                log.info("outputs are safe now")
        if time.monotonic() >= self._loop_due():
            if self._feed:
                self._feed.clear()
            self._loop.start()
            if self._loop.process:
                self._launch.shared.loop_started(self._loop.process.pid)
                self._sensors.start_at = 0.0 if self._feed else NEVER
        for child in self._others:
            if time.monotonic() >= child.start_at:
                child.start()

    def _loop_due(self) -> float:
        """When to start the loop. It waits until the outputs are safe, as its timers and interlocks assume."""
        return self._loop.start_at if self.outputs_safe else NEVER

    def _timeout(self) -> float:
        now = time.monotonic()
        due = min(self._frozen_at(), self._retry_safe_at, self._loop_due(), *(child.start_at for child in self._others))
        due = min(due, self._stop_due, self._saver.due, self._api_frozen_at())
        wake = min(due, now + systemd.ping_interval())
        # A new loop's first tick brings `_frozen_at` forward, so sleep no longer than the watchdog's timeout.
        return max(min(wake - now, self._launch.config.loop.watchdog), 0.0)

    def _frozen_at(self) -> float:
        if self._loop.process is None:
            return NEVER
        row = self._launch.shared.latest()
        return self._launch.shared.overdue_at(row) if row.ticks else self._loop.started_at + LOOP_START_PATIENCE

    def _api_frozen_at(self) -> float:
        if self._api.process is None:
            return NEVER
        beat, started = self._launch.shared.api_beat_at, self._api.started_at
        return beat + API_PATIENCE if beat > started else started + API_START_PATIENCE

    def _announce(self) -> None:
        os.read(self._ready_reader, 64)
        if not self._ready:
            self._ready = True
            launch = self._launch
            pins = "simulated" if launch.board.simulated else "real"
            log.info(f"running on {pins} pins at {launch.url}, with state in {launch.folder}")
            systemd.notify(f"READY=1\nSTATUS={launch.url}")

    def _bury(self, child: Child, frozen: bool = False) -> bool:
        """Clean up after a child and schedule its restart. Return False if a restart cannot help."""
        status = self._end_loop() if child is self._loop else child.end()
        is_vital = not (self._alerts and child is self._alerts.child)
        if (is_vital and not self._ready and not frozen and status > 0) or (
            child is self._api and status == DAMAGED_STORE_EXIT
        ):
            return False
        cause = "missed its watchdog and was killed" if frozen else describe_exit(status)
        pins = "" if child is not self._loop else "outputs are safe; " if self.outputs_safe else "OUTPUTS MAY BE ON; "
        news = f"the {child.name} process {cause}: {pins}restarting in {child.plan_restart():g}s"
        log.error(news, extra={"topic": f"{child.name} process"})
        if self._alerts:
            self._alerts.crashed(child.name, news)
        return True

    def _end_loop(self, grace: float = 0.0) -> int:
        ran = self._loop.process is not None
        status = self._loop.end(grace)
        if ran or not self.outputs_safe:
            self._make_safe()
            self._launch.shared.loop_ended()
        self._sensors.end()  # only now, since it may be stuck
        self._sensors.start_at = NEVER
        return status

    def _make_safe(self) -> None:
        launch = self._launch
        self.outputs_safe = make_safe(safe_plan(launch.config), launch.board, launch.scratch, feed_watchdog=True)
        self._retry_safe_at = NEVER if self.outputs_safe else time.monotonic() + SAFE_RETRY_INTERVAL
