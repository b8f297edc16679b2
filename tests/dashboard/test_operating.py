"""What an operator does in a hurry: teaching, unplugging, resuming, overriding and looking back."""

import re
import signal
import subprocess
import time
import tomllib

import numpy as np
import pytest
from playwright.sync_api import expect

from pi_neuron.config.load import parse_config
from pi_neuron.service.history.summary import Summary
from pi_neuron.service.history.summary_files import header, packed, summary_path
from tests.daemons import COMMAND, one_layer, wait_until
from tests.dashboard.parts import button, group, panel

ROOM = """
[inputs.temp]
type = "ds18b20"
every = "1s"
max_age = "3s"
[inputs.target]
type = "setting"
initial = 20
valid = [5, 30]
[outputs.heater]
type = "digital"
pin = 17
[[goals]]
hold = "temp"
at = "target"
with = "heater"
[[cutoffs]]
output = "heater"
input = "temp"
above = 40
latch = true
"""
THERMOSTAT = one_layer(["temp", "target"], ["heater"], [[-1, 1]], [0])


@pytest.fixture
def room(new_daemon):
    daemon = new_daemon(ROOM, THERMOSTAT).start()
    daemon.set(temp=18)
    return daemon


def box(place, name):
    return place.get_by_label(f"{name}, as a number", exact=True)


def examples_of(daemon):
    return [(each["inputs"], each["outputs"]["heater"]) for each in daemon.http.get("/api/examples").json()]


def test_an_example_holds_what_its_boxes_show_and_leaves_the_plant_alone(room, dashboard):
    teach = panel(dashboard(room), "Teach")
    teach.scroll_into_view_if_needed()
    expect(box(teach, "temp")).to_have_value("18")
    for count, temp, answer in ((1, "12.5", "On"), (2, "27", "On"), (2, "27", "Off")):
        button(teach, answer).click()
        box(teach, "target").fill("25")
        box(teach, "temp").fill(temp)
        button(teach, "Add example").click()
        expect(teach.locator("tbody tr").first).to_contain_text(f"{temp[:2]}")
        expect(teach).to_contain_text(f"{count} example")
    wait_until(lambda: examples_of(room) == [({"temp": 12.5, "target": 25}, 1), ({"temp": 27, "target": 25}, 0)])
    assert [now["value"] for now in room.state()["inputs"].values()] == [18, 20]

    button(teach, "Use the live readings").click()
    expect(box(teach, "target")).to_have_value("20")


def test_a_mistyped_number_adds_no_example(room, dashboard):
    page = dashboard(room)
    teach = panel(page, "Teach")
    box(teach, "temp").fill("1o")
    button(teach, "Add example").click()
    expect(page.get_by_text("is not a clear number")).to_be_visible()
    box(teach, "temp").fill("10")
    button(teach, "Add example").click()
    wait_until(lambda: any(inputs["temp"] == 10 for inputs, _ in examples_of(room)))
    assert len(examples_of(room)) == 1


def test_a_double_click_removes_one_example(room, dashboard):
    for temp in (1, 2, 3):
        room.http.post("/api/examples", json={"inputs": {"temp": temp}, "outputs": {}}).raise_for_status()
    teach = panel(dashboard(room), "Teach")
    button(teach, "Remove").first.dblclick(delay=80)
    expect(teach).to_contain_text("2 examples")
    expect(button(teach, "Remove").first).to_be_enabled()
    assert [inputs["temp"] for inputs, _ in examples_of(room)] == [1, 2]


def test_teach_says_whether_its_result_runs(room, dashboard):
    for temp, heater in ((10, 1), (30, 0)):
        room.http.post("/api/examples", json={"inputs": {"temp": temp}, "outputs": {"heater": heater}})
    page = dashboard(room)
    teach = panel(page, "Teach")
    button(teach, "Train").click()
    expect(teach).to_contain_text("does not run unless you try it")
    button(teach, "Try it on the pins").click()
    expect(teach).to_contain_text("The result is on trial")
    button(page, "Keep").click()
    expect(teach).to_contain_text("kept as version 2")


def test_a_sensor_that_is_plugged_in_after_a_reload_has_its_last_reading(room, dashboard):
    page = dashboard(room)
    button(page, "Unplug").click()
    expect(page.get_by_text("Sensor fault")).to_be_visible()
    page.reload()
    button(page, "Plug in").click()
    wait_until(lambda: room.state()["inputs"]["temp"]["value"] == 18)


def test_a_sensor_that_is_plugged_in_is_back_in_the_demos_world(visit):
    with subprocess.Popen([*COMMAND, "demo", "greenhouse", "--port", "0"], stdout=subprocess.PIPE, text=True) as demo:
        try:
            page = visit(next(found[0] for line in demo.stdout if (found := re.search(r"http\S+#token=\S+", line))))
            temp = group(page, "Input temp")
            button(temp, "Unplug").click()
            expect(temp).to_contain_text("Held by hand")
            button(temp, "Plug in").click()
            expect(temp).not_to_contain_text(re.compile("Held by hand|Fault"))
            expect(box(temp, "temp")).not_to_have_value(box(temp, "temp").input_value())
            page.close()
        finally:
            demo.send_signal(signal.SIGINT)
            demo.communicate()


def test_one_button_ends_a_stop_and_a_latch_and_says_what_came_of_it(room, dashboard):
    room.set(temp=45)
    wait_until(lambda: room.state()["latched"])
    room.http.post("/api/stop").raise_for_status()
    alarms = dashboard(room).locator("#alarms")
    expect(alarms.get_by_role("button")).to_have_text(["Resume and clear the latch"])
    alarms.get_by_role("button").click()
    expect(alarms).to_contain_text("It latched again")
    expect(alarms).not_to_contain_text("Stopped")
    room.set(temp=18)
    wait_until(lambda: room.state()["inputs"]["temp"]["value"] == 18)
    button(alarms, "Clear the latch").click()
    expect(alarms).to_be_hidden()


def test_an_override_is_shown_while_a_guard_outranks_it(room, dashboard):
    outputs = panel(dashboard(room), "Outputs")
    expect(outputs).to_contain_text("on until it asks for less than")
    room.set(temp=45)
    room.http.put("/api/outputs/heater/override", json={"value": 1, "for": "5m"}).raise_for_status()
    expect(outputs).to_contain_text("temp went above 40")
    expect(outputs).to_contain_text(re.compile(r"Override to on, for [45] min.* more\. The guards come first"))


def test_a_set_point_is_drawn_with_what_it_holds_and_a_week_says_that_recording_is_off(room, dashboard):
    history = panel(dashboard(room), "History")
    target = history.get_by_role("img", name="History of temp").locator(".target")
    expect(target).to_have_attribute("d", re.compile("^M"))
    expect(history.get_by_role("img")).to_have_count(2)
    button(history, "Week").click()
    expect(history).to_contain_text("Recording is off")


def test_a_setting_shows_its_schedule_and_that_a_hand_holds_it(new_daemon, dashboard):
    points = 'schedule = [{at = "06:30", value = 21}, {at = "22:00", value = 16}]'
    daemon = new_daemon(ROOM.replace("initial = 20", f"initial = 20\n{points}"), THERMOSTAT)
    daemon.start({"TZ": f"NOON{time.gmtime().tm_hour - 12:+d}"})  # hours from either point, which would end the hold
    target = group(dashboard(daemon), "Input target")
    expect(target).to_contain_text(re.compile(r"Scheduled: (21 from \w+ 06:30|16 from \w+ 22:00)"))
    daemon.set(target=25)
    expect(target).to_contain_text("Held by hand until")


def test_a_week_is_drawn_from_the_files_with_a_gap_where_nothing_ran(new_daemon, dashboard):
    config = f"{ROOM}[history]\nrecord = true\n"
    daemon, names = new_daemon(config, THERMOSTAT), Summary(parse_config(tomllib.loads(config))).names
    daemon.state_dir.mkdir(exist_ok=True)
    for run, days_ago in enumerate((5, 3), start=1):
        steps = np.full((1440, len(names)), 20.0)
        steps[:, 0], steps[:, 1] = time.time() - 86_400 * days_ago + 60 * np.arange(1440), 60
        steps[700, names.index("temp.high")] = 77
        summary_path(daemon.state_dir, run).write_bytes(header(names, run, 0.0) + packed(steps))
    history = panel(dashboard(daemon.start()), "History")
    button(history, "Week").click()
    expect(history).to_contain_text("The recording is shorter than this")
    expect(history.locator(".held .scale")).to_contain_text("77")
    line = history.get_by_role("img", name="History of temp").locator(".input:not(.area)").get_attribute("d")
    starts = [float(x) for x in re.findall(r"M([\d.]+)", line)]
    assert starts[:2] == pytest.approx([2000 / 7, 4000 / 7], abs=3)
