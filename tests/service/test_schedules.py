"""Weekly programmes on a fake clock with a real store, and then in a real daemon."""

import time
import tomllib
from contextlib import closing
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from pi_neuron.config.load import parse_config
from pi_neuron.devices.board.kernel import SimulatedKernel
from pi_neuron.devices.inputs.time_of_day import TIMESYNC
from pi_neuron.errors import InvalidError, StorageError
from pi_neuron.loop import clock
from pi_neuron.service.link import Link
from pi_neuron.service.settings import Settings
from pi_neuron.service.store import FILE_NAME, Store
from tests.daemons import one_layer, under_faketime, wait_until

BERLIN = "CET-1CEST,M3.5.0,M10.5.0/3"
WEEK = '[{days = "weekdays", at = "06:30", value = 21}, {at = 22:00:00, value = 17}]'
NIGHT = '[{at = "01:00", value = 11}, {at = "02:30", value = 12}, {at = "03:15", value = 13}]'


def config_text(schedule):
    return f"""
inputs.target = {{type = "setting", initial = 8, valid = [5, 25], schedule = {schedule}}}
outputs.heater = {{type = "value"}}
"""


def config(schedule):
    return parse_config(tomllib.loads(config_text(schedule)))


class Thermostat:
    """In 2026, 5 January is a Monday, and the clocks change on 29 March and 25 October."""

    def __init__(self, store, folder):
        self.store, self.kernel, self.uptime = store, SimulatedKernel(), 20.0
        self.kernel.files[f"{TIMESYNC}/synchronized"] = ""
        self.link = Link(folder / "link")
        self.link.restored.set()

    def start(self, when, schedule=WEEK):
        self.settings = Settings(config(schedule), self.store, self.link, self.kernel, simulated=False)
        return self.at(when)

    def at(self, when, seconds_later=10):
        self.uptime += seconds_later
        self.kernel.stopped_clock = datetime.fromisoformat(f"2026-{when}").timestamp()
        self.settings.follow_schedules()
        return self.settings.values["target"]

    def set(self, value):
        self.settings.change({"target": value}, {})

    @property
    def state(self):
        return self.settings.schedules.state()["target"]


@pytest.fixture
def room(tmp_path):
    with closing(Store(tmp_path)) as store, pytest.MonkeyPatch.context() as patch:
        thermostat = Thermostat(store, tmp_path)
        patch.setenv("TZ", BERLIN)
        patch.setattr(clock, "now", lambda: thermostat.uptime)
        time.tzset()
        yield thermostat
    time.tzset()


def test_a_week_is_followed_and_nothing_is_written_between_points(room, tmp_path):
    assert room.start("01-05 06:29:59") == 17
    assert room.at("01-05 06:30") == 21
    stored = (tmp_path / FILE_NAME).read_bytes()
    assert room.at("01-05 21:59") == room.start("01-05 21:59") == 21
    assert (tmp_path / FILE_NAME).read_bytes() == stored
    assert room.at("01-10 12:00") == room.at("01-11 23:00") == 17
    assert (room.state.next_at, room.state.next_value) == ("2026-01-12T06:30:00", 21)


@pytest.mark.parametrize("offered", [False, True])
def test_a_value_set_by_hand_holds_until_the_next_point_across_restarts(room, offered):
    room.start("01-05 12:00")
    if offered:
        room.settings.offer("target", 19)
        room.settings.flush()
    else:
        room.set(19)
    assert room.at("01-05 13:00") == room.start("01-05 21:59") == 19 and room.state.held
    assert room.start("01-06 12:00") == 21 and not room.state.held


def test_offering_the_programmes_own_value_starts_a_hold(room):
    assert room.start("01-05 12:00") == 21
    room.settings.offer("target", 21)
    room.settings.flush()
    assert room.state.held


def test_a_point_in_the_skipped_hour_acts_as_the_clocks_go_forward(room):
    assert room.start("03-29 01:59:59", NIGHT) == 11
    assert [room.at(f"03-29 {when}") for when in ("03:00", "03:15", "03:45")] == [12, 13, 13]


def test_a_point_in_the_repeated_hour_acts_once(room):
    assert room.start("10-25 02:29+02:00", NIGHT) == 11
    assert room.at("10-25 02:30+02:00") == room.start("10-25 02:10+01:00", NIGHT) == 12
    room.set(19)
    assert room.state.next_at == "2026-10-25T03:15:00"
    assert [room.at(f"10-25 {when}") for when in ("02:31+01:00", "03:15")] == [19, 13]


def test_steps_back_neither_end_a_hold_nor_prolong_it(room):
    room.start("12-07 06:31")
    room.set(19)
    assert room.at("12-07 06:20") == room.at("12-07 06:31") == room.at("01-05 12:00") == 19
    assert room.at("01-05 22:00") == 17
    assert room.at("01-05 20:00") == 21


def test_an_edited_programme_applies_at_once_but_respects_a_hold(room):
    room.start("01-05 12:00")
    assert room.start("01-05 12:01", WEEK.replace("21", "20")) == 20
    room.set(19)
    assert room.start("01-05 14:00") == 19
    assert room.start("01-05 14:00", WEEK.replace("06:30", "13:00")) == 21


def test_an_unset_clock_is_waited_for_and_then_followed_with_one_warning(room, caplog):
    room.kernel.files.clear()
    assert (room.start("01-05 12:00"), room.state.clock) == (8, "waiting")
    assert (room.at("01-05 12:05", 300), room.state.clock) == (21, "unset")
    assert room.at("01-05 22:00", 35_700) == 17
    assert caplog.text.count("the clock has not been set") == 1


def test_a_value_set_before_the_clock_was_holds_until_the_next_true_point(room):
    files, room.kernel.files = room.kernel.files, {}
    room.start("01-05 05:00")
    room.set(19)
    room.kernel.files = files
    assert (room.at("01-08 12:00"), room.state.clock) == (19, "set")
    assert room.start("01-08 21:00") == 19
    assert room.at("01-08 22:00") == 17


def test_points_act_on_a_disk_that_takes_no_writes(room, caplog):
    room.start("01-05 12:00")
    room.set(19)
    with room.store.transaction() as db:
        db.execute("PRAGMA query_only = ON")
    assert room.at("01-05 22:00") == room.at("01-05 22:01") == 17
    assert caplog.text.count("goes on unsaved") == 1
    with pytest.raises(StorageError):
        room.set(23)
    assert not room.state.held and room.start("01-05 23:00") == 17


@pytest.mark.parametrize(
    ("days", "expected"),
    [
        ('"Mon - Wed"', {0, 1, 2}),
        ('"fri to mon"', {4, 5, 6, 0}),
        ('["Tues", "weekend"]', {1, 5, 6}),
        ('"sa su"', {5, 6}),
    ],
)
def test_days_are_read_as_people_write_them(days, expected):
    (point,) = config(f'[{{days = {days}, at = "6:30 PM", value = 9}}]').inputs["target"].schedule
    assert (point.days, str(point.at)) == (expected, "18:30:00")


@pytest.mark.parametrize(
    ("schedule", "message"),
    [
        ("[{at = 6.30, value = 9}]", r"schedule\[0\].at: found 6.3; write a time of day"),
        ('[{at = "24:00", value = 9}]', 'from "00:00"'),
        ('[{days = "mon-fry", at = "6:30", value = 9}]', "days: 'fry' is not a day"),
        ('[{days = [], at = "6:30", value = 9}]', "is not a day"),
        ('[{at = "6:30", value = 210}]', r"schedule\[0\].value: found 210; the valid range"),
        ('[{at = "6:30", value = 9}, {days = "sun", at = "6:30", value = 10}]', "Sunday at 06:30 already has"),
        ('{"06:30" = 21}', "write a list of points"),
    ],
)
def test_a_mistake_is_named(schedule, message):
    with pytest.raises(InvalidError, match=message):
        config(schedule)


def test_a_real_daemon_follows_its_programme(new_daemon, tmp_path):
    offset = tmp_path / "offset"

    def set_clock(when):
        wanted = datetime.fromisoformat(when).replace(tzinfo=ZoneInfo("Europe/Berlin"))
        offset.with_suffix(".new").write_text(f"{wanted.timestamp() - time.time():+.0f}")
        offset.with_suffix(".new").replace(offset)

    environment = under_faketime(offset) | {"TZ": BERLIN}
    set_clock("2026-01-05 06:31")
    daemon = new_daemon(config_text(WEEK), one_layer(["target"], ["heater"], [[1]], [0], "linear")).start(environment)
    assert daemon.output("heater") == (21, "network")
    assert "19.5 (set by hand until Mon 22:00, then 17)" in daemon.cli("set", "target=19,5").stdout
    daemon.kill_all()
    assert daemon.start(environment).output("heater") == (19.5, "network")
    set_clock("2026-01-05 21:59:59")
    wait_until(lambda: daemon.output("heater") == (17, "network"))
    assert "17 (schedule until Tue 06:30, then 21)" in daemon.cli("status").stdout
