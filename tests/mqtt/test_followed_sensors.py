"""Tasmota's and Zigbee2MQTT's messages, through a real broker to a real daemon."""

import json
import os
import signal
import time
from datetime import UTC, datetime
from itertools import count

import psutil
import pytest

from tests.daemons import one_layer, wait_until

CONFIG = """
name = "brewery"
[inputs]
pot = {type = "remote", topic = "tele/brew/SENSOR", field = "DS18B20-1.Temperature"}
cellar = {type = "remote", topic = "tele/brew/SENSOR", field = "DS18B20-2.Temperature"}
by_id = {type = "remote", topic = "tele/brew/SENSOR", field = "0316a279b2ff.Temperature"}
room = {type = "remote", topic = "home/z2m/attic/room", field = "temperature", max_age = "1h"}
bridge = {type = "remote", topic = "home/z2m/bridge/state", field = "state", sender_retains = true}
door = {type = "remote", topic = "door"}
plain = {type = "remote", topic = "zigbee2mqtt/yard/temperature", unit = "°C"}
neighbour = {type = "remote", topic = "pi-neuron/shed/outputs/heater"}
marker = {type = "remote", topic = "marker"}
[outputs.heater]
type = "digital"
pin = 17
needs = ["pot"]
"""
POT, CELLAR, SPARE = "01144A0CB2AA", "0316A279B2FF", "0417C1D2E3FF"
ROOM, BRIDGE = "home/z2m/attic/room", "home/z2m/bridge/state"


class Brewery:
    def __init__(self, new_daemon, broker):
        self.client, self._markers = broker.listen(), count(2)
        model = one_layer(["pot"], ["heater"], [[-1]], [50])
        self.daemon = new_daemon(CONFIG + broker.table("discovery = false"), model)

    def connected_after(self, action):
        topic = "pi-neuron/brewery-sim/availability"
        before = self.client.heard(topic).count("online")
        action()
        wait_until(lambda: self.client.heard(topic).count("online") > before, 60)
        wait_until(lambda: self.daemon.http.get("/api/state").is_success)
        return self

    def values(self, *names):
        """The inputs' values, once every earlier message has been dealt with."""
        marker = next(self._markers)
        self.client.send("marker", str(marker))
        wait_until(lambda: self.daemon.state()["inputs"]["marker"]["value"] == marker)
        inputs = self.daemon.state()["inputs"]
        return [inputs[name]["value"] for name in names]

    def probes(self, *readings):
        """Report as Tasmota does: numbered from 1, and with no number if there is only one."""
        names = [f"DS18B20-{n + 1}" for n in range(len(readings))] if len(readings) > 1 else ["DS18B20"]
        probes = {name: {"Id": id_, "Temperature": value} for name, (id_, value) in zip(names, readings, strict=True)}
        self.client.send("tele/brew/SENSOR", json.dumps({"Time": "2024-05-01T12:00:00", **probes, "TempUnit": "C"}))
        return self.values("pot", "cellar", "by_id")

    def room(self, value, **more):
        self.client.send(ROOM, json.dumps({"temperature": value, **more}))
        return self.values("room")[0]


@pytest.fixture
def unstarted(new_daemon, broker):
    return Brewery(new_daemon, broker)


@pytest.fixture
def brewery(unstarted):
    return unstarted.connected_after(unstarted.daemon.start)


def test_an_input_stays_with_its_probe_through_renumbering_and_restarts(brewery):
    daemon = brewery.daemon
    assert brewery.probes((POT, 60), (CELLAR, 8), (SPARE, 9)) == [60, 8, 8]
    assert brewery.probes((CELLAR, 7), (SPARE, 9)) == [None, 7, 7]
    assert f'its probe {POT} is missing. If you replaced it, set `field` to "{CELLAR}.Temperature"' in daemon.journal()
    for restart in (lambda: os.kill(daemon.api_pid(), signal.SIGKILL), daemon.restart):
        brewery.connected_after(restart)
        assert brewery.probes((CELLAR, 6), (SPARE, 9)) == [None, 6, 6]
    assert brewery.probes((POT, 61)) == [61, None, None]
    assert brewery.probes((CELLAR, 5)) == [None, 5, 5]
    assert brewery.probes((POT, 62), (CELLAR, 8)) == [62, 8, 8]
    assert set(daemon.levels(17)) == {0}


def test_a_reading_is_as_old_as_its_last_seen(brewery):
    def iso(ago):
        return datetime.fromtimestamp(time.time() - ago, UTC).isoformat(timespec="milliseconds")

    ahead = iso(-86_400)  # as it looks to a Pi whose clock is not set
    assert [brewery.room(23, last_seen=stamp) for stamp in (ahead, ahead, iso(-86_401))] == [None, None, 23]
    assert brewery.room(20, last_seen=iso(0)) == 20
    assert brewery.room(20, last_seen=iso(7200)) is None
    assert brewery.room(21, last_seen=int(time.time() * 1000)) == 21
    assert brewery.room(22, last_seen=iso(3597)) == 22
    wait_until(lambda: brewery.values("room") == [None])


def test_a_restart_of_the_api_process_neither_renews_an_old_reading_nor_drops_a_fresh_one(brewery):
    brewery.client.send("door", "open")
    api = brewery.daemon.api_pid()
    assert brewery.room(22, last_seen=time.time() - 3595) == 22
    brewery.connected_after(lambda: os.kill(api, signal.SIGKILL))
    wait_until(lambda: brewery.values("room", "door") == [None, 1])


def test_an_old_reading_expires_while_the_api_process_is_frozen(brewery):
    daemon, api = brewery.daemon, brewery.daemon.api_pid()
    assert brewery.room(22, last_seen=time.time() - 3595) == 22
    os.kill(api, signal.SIGSTOP)
    wait_until(lambda: "input room fault" in daemon.journal())
    assert "the API process" not in daemon.journal().partition("input room fault")[0]


def test_a_fresh_reading_outlasts_the_old_one_before_it(brewery):
    stale_at = time.time() + 3
    brewery.room(22, last_seen=stale_at - 3600)
    assert brewery.room(23, last_seen=time.time()) == 23
    wait_until(lambda: time.time() > stale_at + 0.2)
    assert brewery.values("room") == [23]


def test_a_restarted_api_process_takes_no_stored_reading_and_learns_who_went_offline(brewery):
    client, api = brewery.client, brewery.daemon.api_pid()
    client.send("pi-neuron/shed/outputs/heater", "1")
    assert brewery.values("neighbour") == [1]

    def publish_unheard():
        os.kill(api, signal.SIGSTOP)
        wait_until(lambda: psutil.Process(api).status() == psutil.STATUS_STOPPED)
        client.send("pi-neuron/shed/availability", "offline", retain=True)
        client.send(BRIDGE, '{"state":"online"}', retain=True)
        client.send("door", "open", retain=True)
        os.kill(api, signal.SIGKILL)

    brewery.connected_after(publish_unheard)
    assert brewery.values("neighbour", "bridge", "door") == [None, None, None]


def test_a_device_or_bridge_that_is_offline_has_no_readings(brewery):
    assert brewery.room(20) == 20
    value = count(21)
    for topic in (f"{ROOM}/availability", BRIDGE):
        for form in ("%s", '{"state":"%s"}'):
            brewery.client.send(topic, form % "offline", retain=True)
            assert brewery.values("room") == [None]
            assert brewery.room(20) is None
            brewery.client.send(topic, form % "online", retain=True)
            assert brewery.room(fresh := next(value)) == fresh
    brewery.client.send("zigbee2mqtt/yard/temperature", "4")
    assert brewery.values("plain") == [4]
    brewery.client.send("zigbee2mqtt/yard/availability", "offline")
    assert brewery.values("plain") == [None]


def test_what_was_offline_before_the_start_counts_and_a_cached_reading_does_not(unstarted):
    brewery, client = unstarted, unstarted.client
    client.send(f"{ROOM}/availability", "offline", retain=True)
    client.send(BRIDGE, '{"state":"online"}', retain=True)
    brewery.connected_after(brewery.daemon.start)
    assert brewery.room(20) is None
    assert brewery.values("bridge") == [None]
    client.send(f"{ROOM}/availability", "", retain=True)
    assert brewery.room(20) == 20

    brewery.connected_after(brewery.daemon.restart)
    client.send(BRIDGE, '{"state":"offline"}', retain=True)
    assert brewery.values("bridge") == [0]
    client.send(BRIDGE, '{"state":"online"}', retain=True)
    assert [brewery.room(20), brewery.room(20)] == [None, 20]


def test_states_are_1_and_0_but_offline_is_never_a_measurement(brewery):
    for word, value in (("online", 1), ("offline", 0), ("open", 1), ("closed", 0), ("21.5", 21.5), ("offline", None)):
        brewery.client.send("door", word)
        assert brewery.values("door") == [value]
    brewery.client.send("zigbee2mqtt/yard/temperature", "offline")
    assert brewery.values("plain") == [None]
    brewery.connected_after(brewery.daemon.restart)
    brewery.client.send("door", "offline")
    assert brewery.values("door") == [None]
