import json
import os
import signal
import subprocess
import time

import psutil
import pytest

from pi_neuron.service.settings import WRITE_BURST
from tests.brokers import free_port
from tests.daemons import one_layer, program, wait_until

SHED = """
name = "shed"
[inputs.temp]
type = "remote"
topic = "zigbee2mqtt/shed"
field = "probe.temperature"
unit = "°C"
valid = [-20, 60]
[inputs.target]
type = "setting"
initial = 20
valid = [5, 30]
[outputs.heater]
type = "digital"
pin = 17
active_low = true
needs = []
override_on_fault = true
max_override = "2s"
[outputs.shortfall]
type = "value"
"""
MODEL = one_layer(["temp", "target"], ["heater", "shortfall"], [[-1, 1], [-1, 1]], [0, 0], "linear")
COMMANDS = 'commands = ["target", "heater"]'
BASE = "pi-neuron/shed-sim"
AVAILABILITY, HEATER, TARGET, TEMP, SHORTFALL = (
    f"{BASE}/{rest}" for rest in ("availability", "outputs/heater", "inputs/target", "inputs/temp", "outputs/shortfall")
)
DISCOVERY = "homeassistant/device/pi-neuron-shed-sim/config"


def measure(client, value, retain=False):
    client.send("zigbee2mqtt/shed", json.dumps({"probe": {"temperature": value}}), retain)


def catch_up(client, target):
    """Messages keep their order, so all earlier ones have been dealt with once this one has."""
    client.send(f"{TARGET}/set", str(target))
    client.expect(TARGET, str(target))


@pytest.fixture
def client(broker):
    return broker.listen()


@pytest.fixture
def shed(new_daemon, broker, client):
    daemon = new_daemon(SHED + broker.table(COMMANDS), MODEL).start()
    client.expect(AVAILABILITY, "online")
    return daemon


def test_values_are_logical_and_a_fault_is_never_a_number(shed, client):
    client.expect(SHORTFALL, "unavailable")
    client.expect(TEMP, "unavailable")
    measure(client, 12.5)
    client.expect(SHORTFALL, "7.5")
    client.expect(HEATER, "1")
    client.expect(f"{BASE}/fault", "0")
    assert shed.levels(17)[-1] == 0
    client.send("zigbee2mqtt/shed", "unavailable")
    client.expect(f"{BASE}/faults", "temp")
    for topic, text in ((TEMP, "unavailable"), (HEATER, "0"), (f"{HEATER}/reason", "fault")):
        client.expect(topic, text)
    measure(client, 15)
    client.expect(SHORTFALL, "5")
    shed.http.post("/api/stop")
    client.expect(f"{BASE}/stopped", "1")
    client.expect(SHORTFALL, "unavailable")
    assert set(client.heard(SHORTFALL)) == {"unavailable", "7.5", "5"}


def test_retained_messages_neither_command_nor_count_as_readings(new_daemon, broker, client):
    client.send(f"{HEATER}/set", "ON", retain=True)
    measure(client, 3, retain=True)
    shed = new_daemon(SHED + broker.table(COMMANDS), MODEL).start()
    client.expect(AVAILABILITY, "online")
    client.send(f"{HEATER}/set", "ON", retain=True)  # MQTT 3.1.1 would hand these two over as live
    measure(client, 4, retain=True)
    catch_up(client, 21)
    assert set(client.heard(HEATER)) == {"0"}
    assert shed.state()["inputs"]["temp"]["age"] is None
    assert "ignored a retained message on" in shed.journal()

    client.send(f"{HEATER}/set", "ON")
    client.expect(HEATER, "1")
    client.expect(f"{HEATER}/override", "1")
    client.expect(f"{HEATER}/override", "AUTO")  # by itself, after max_override
    assert {topic for topic, _, retained in broker_store(broker) if retained} == {AVAILABILITY, DISCOVERY}


def broker_store(broker):
    late = broker.listen()
    late.send("marker", "!")
    late.expect("marker", "!")
    return [each for each in late.messages if not each[0].endswith("/set") and not each[0].startswith("zigbee")]


def test_old_messages_that_a_bridge_hands_over_do_nothing(shed, broker, client, new_broker):
    far = new_broker(f"connection near\naddress 127.0.0.1:{broker.port}\ntopic # out 0")
    os.kill(broker.process.pid, signal.SIGSTOP)  # holds the bridge back until there is something old to hand over
    sender = far.start().listen("none")
    sender.send(f"{HEATER}/set", "ON", retain=True)
    measure(sender, 3, retain=True)
    os.kill(broker.process.pid, signal.SIGCONT)
    wait_until(lambda: client.heard(f"{HEATER}/set") and client.heard("zigbee2mqtt/shed"))
    catch_up(client, 21)
    assert set(client.heard(HEATER)) == {"0"}
    assert shed.state()["inputs"]["temp"]["age"] is None


def test_a_sender_that_retains_is_heard_live_but_never_from_the_store(new_daemon, broker, client):
    measure(client, 3, retain=True)
    config = SHED.replace('unit = "°C"', "sender_retains = true")
    new_daemon(config + broker.table(COMMANDS), MODEL).start()
    client.expect(AVAILABILITY, "online")
    catch_up(client, 21)
    measure(client, 4, retain=True)
    client.expect(TEMP, "4")
    assert "3" not in client.heard(TEMP)


def test_only_listed_names_and_sound_values_are_set(shed, client):
    api = shed.api_pid()
    for topic in (f"{TEMP}/set", f"{SHORTFALL}/set", f"{BASE}/inputs/heater/set", f"{BASE}/outputs/nobody/set"):
        client.send(topic, "1")
    for payload in (b"\xff\x00", "NaN", "1e999", "99", "0.5", "[" * 60_000, "9" * 100_000, "x" * 3_000_000, ""):
        for topic in (f"{TARGET}/set", f"{HEATER}/set", "zigbee2mqtt/shed", "homeassistant/status"):
            client.send(topic, payload)
    catch_up(client, 21)
    state = shed.state()
    assert [output["override"] for output in state["outputs"].values()] == [None, None]
    assert state["inputs"]["temp"]["age"] is None
    assert set(client.heard(TARGET)) == {"20", "21"}
    assert shed.api_pid() == api
    assert shed.journal().count("mqtt: connected") == 1


def test_a_broker_that_restarts_empty_is_told_everything_but_the_past(shed, broker):
    loop = shed.loop_pid()
    broker.kill()
    for value in (11, 12, 13):
        assert shed.set(temp=value)["outputs"]["shortfall"]["value"] == 20 - value
    client = broker.start().listen()
    client.expect(AVAILABILITY, "online")
    client.expect(TEMP, "13")
    assert set(client.heard(TEMP)) == {"13"}
    assert client.heard(DISCOVERY)
    catch_up(client, 22)
    measure(client, 14)
    client.expect(SHORTFALL, "8")
    assert shed.loop_pid() == loop


def test_a_frozen_broker_gets_no_backlog(shed, broker, client):
    os.kill(broker.process.pid, signal.SIGSTOP)
    for value in range(6, 21):
        assert shed.set(target=value)["inputs"]["target"]["value"] == value
        time.sleep(0.11)
    shed.set(target=25)
    os.kill(broker.process.pid, signal.SIGCONT)
    client.expect(TARGET, "25")
    assert len(set(client.heard(TARGET)) - {"20", "25"}) <= 1


def test_a_flood_takes_neither_memory_nor_many_writes(shed, broker, client):
    api = psutil.Process(shed.api_pid())
    before = api.memory_info().rss
    sender = broker.listen("none")
    for count in range(6000):
        sender.client.publish(f"{TARGET}/set", str(6 + count / 1000))
        sender.client.publish("zigbee2mqtt/shed", json.dumps({"probe": {"temperature": count % 50}, "pad": "x" * 2000}))
        if count % 100 == 0:
            sender.send("pause", "")
            time.sleep(0.03)
    wait_until(lambda: sender.send(f"{TARGET}/set", "29") or time.sleep(0.3) or client.heard(TARGET)[-1] == "29", 40)
    assert len(set(client.heard(TARGET))) < WRITE_BURST + 10
    assert api.memory_info().rss - before < 5_000_000


def test_a_short_pulse_is_published_and_a_drift_is_thinned(new_daemon, broker, client):
    shed = new_daemon(SHED + broker.table('min_interval = "1h"\nrefresh = "1h"\ndiscovery = false'), MODEL).start()
    client.expect(AVAILABILITY, "online")
    for value in range(21, 41):
        shed.set(temp=value)
        client.expect(f"{BASE}/fault", "0")
    for count in range(1, 6):
        shed.set(temp=1)
        shed.set(temp=30)
        wait_until(lambda count=count: client.heard(HEATER) == ["0"] + ["1", "0"] * count)
    assert client.heard(TEMP) == ["unavailable", "21"]
    assert not client.heard(DISCOVERY)


def test_a_fast_loop_gives_each_switch_once(new_daemon, broker, client):
    config = SHED + "[loop]\nrate = 5000" + broker.table(f'refresh = "1h"\ndiscovery = false\n{COMMANDS}')
    new_daemon(config, MODEL).start()
    client.expect(AVAILABILITY, "online")
    for state in "10" * 20:
        client.send(f"{HEATER}/set", state)
        client.expect(HEATER, state)
    catch_up(client, 21)
    assert client.heard(HEATER) == list("0" + "10" * 20)


def test_steady_values_are_repeated(new_daemon, broker, client):
    new_daemon(SHED + broker.table('refresh = "200ms"\ndiscovery = false'), MODEL).start()
    wait_until(lambda: client.heard(TARGET).count("20") >= 5)


@pytest.mark.parametrize("blow", [signal.SIGSTOP, signal.SIGKILL])
def test_offline_while_the_loop_is_down_and_after_the_end(shed, client, blow):
    os.kill(shed.loop_pid(), blow)
    wait_until(lambda: "offline" in client.heard(AVAILABILITY))
    client.expect(AVAILABILITY, "online")
    assert shed.stop() == 0
    client.expect(AVAILABILITY, "offline")
    client.expect(HEATER, "unavailable")


def test_an_entity_that_left_while_home_assistant_was_down_is_removed_at_its_birth(shed, client):
    def announced_after(action, count):
        start = len(client.heard(DISCOVERY))
        action()
        wait_until(lambda: len(client.heard(DISCOVERY)) == start + count)
        return [json.loads(text)["components"] for text in client.heard(DISCOVERY)[start:]]

    def birth():
        client.send("homeassistant/status", "online")

    gone = "select-mode-heater"
    [before] = announced_after(birth, 1)
    shed.config.write_text(shed.config.read_text().replace(COMMANDS, 'commands = ["target"]'))
    unheard = announced_after(shed.restart, 3)
    assert gone in announced_after(shed.restart, 3)[0]
    revival, removal, after = announced_after(birth, 3)
    assert unheard == [revival, removal, after]
    assert before.keys() - after.keys() == {gone}
    assert revival[gone]["unique_id"] == before[gone]["unique_id"]
    assert {"command_topic", "options"} <= revival[gone].keys()
    assert removal == after | {gone: {"platform": "select"}}
    catch_up(client, 21)  # the daemon forgets the entity only when it has the broker's receipt
    assert announced_after(birth, 1) == [after]


def use_up_the_burst(client):
    """Send new targets until one has to wait, and then 28."""
    for count in range(2 * WRITE_BURST):
        client.send(f"{TARGET}/set", value := f"{6 + count / 8:g}")
        try:
            client.expect(TARGET, value, timeout=20 if count < WRITE_BURST else 0.5)
        except AssertionError:
            break
    client.send(f"{TARGET}/set", "28")
    measure(client, 11)
    client.expect(TEMP, "11")


def test_a_setting_that_waits_for_its_write_is_kept_across_a_restart(shed, client):
    use_up_the_burst(client)
    assert shed.restart().state()["inputs"]["target"]["value"] == 28


def test_a_setting_that_waits_gives_way_to_a_newer_one_over_http(shed, client):
    use_up_the_burst(client)
    shed.set(target=5)
    assert shed.restart().state()["inputs"]["target"]["value"] == 5


FOLLOWER = f"""
name = "pump house"
[inputs.need]
type = "remote"
topic = "{SHORTFALL}"
max_age = "2s"
[outputs.pump]
type = "digital"
pin = 27
"""


@pytest.mark.parametrize("fate", ["killed", "cut off", "blind"])
def test_the_second_of_two_chained_daemons_goes_safe(new_daemon, broker, client, fate):
    first = new_daemon(SHED + broker.table('refresh = "300ms"'), MODEL).start()
    second = new_daemon(FOLLOWER + broker.table(), one_layer(["need"], ["pump"], [[1]], [0])).start()
    client.expect(AVAILABILITY, "online")
    measure(client, 10)
    wait_until(lambda: second.output("pump") == (1, "network"))
    if fate == "killed":
        first.kill_all()
    elif fate == "cut off":  # as in a power cut, the broker notices nothing at first
        os.killpg(first.process.pid, signal.SIGSTOP)
    else:
        measure(client, None)
    wait_until(lambda: second.output("pump") == (0, "fault"))
    assert second.levels(27)[-1] == 0
    cause = "no valid reading for 2s" if fate == "cut off" else "its source has no reading"
    wait_until(lambda: cause in second.journal().rpartition("mqtt: connected")[2])


def test_password_and_tls(new_daemon, new_broker, tmp_path):
    secret, port = "correct hörse", free_port()
    cert, key, logins = tmp_path / "cert.pem", tmp_path / "key.pem", tmp_path / "logins"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [program("openssl"), *request.split(), "-keyout", key, "-out", cert], check=True, capture_output=True
    )
    subprocess.run([program("mosquitto_passwd"), "-c", "-b", logins, "pi", secret], check=True, capture_output=True)
    broker = new_broker(f"listener {port} 127.0.0.1\ncertfile {cert}\nkeyfile {key}\npassword_file {logins}").start()
    client = broker.listen()
    table = f'{SHED}[mqtt]\nport = {port}\nusername = "pi"\n{COMMANDS}\n'

    for keys in ("tls = true", f'ca_file = "{cert}"\nhost = "localhost"'):  # an unknown signer; another name
        doubter = new_daemon(f'{table}password = "{secret}"\n{keys}', MODEL).start()
        wait_until(lambda doubter=doubter: "certificate verify failed" in doubter.journal())
        assert secret not in doubter.journal() + doubter.http.get("/api/config").text
        doubter.kill_all()

    (tmp_path / "secret").write_text("wrong guess")
    shed = new_daemon(f'{table}password_file = "../secret"\nca_file = "{cert}"', MODEL).start()
    wait_until(lambda: "check username and password" in shed.journal())
    assert not client.messages
    (tmp_path / "secret").write_bytes(f"\ufeff{secret}\r\n".encode())
    client.expect(AVAILABILITY, "online")
    catch_up(client, 23)
    assert secret not in shed.journal() and "wrong guess" not in shed.journal()
