"""Signing in, the live view, its alarms, and the controls for inputs and outputs."""

import os
import re
import signal
import subprocess
from itertools import pairwise

import numpy as np
import pytest
from playwright.sync_api import expect

from pi_neuron.demos.catalogue import demo_names
from tests.daemons import COMMAND, REMEMBERING, REMEMBERING_CONFIG, XOR, XOR_CONFIG, one_layer, wait_until
from tests.dashboard.parts import button, group, model_of, panel, slider

GREY = ("filter", "grayscale(1)")
LAMP = """
[inputs.light]
type = "mcp3008"
channel = 0
every = "50ms"
max_age = "1s"
[outputs.led]
type = "digital"
pin = 17
"""
HEATER = """
[inputs.temp]
type = "setting"
unit = "°C"
initial = 20
valid = [0, 50]
[outputs.heater]
type = "relay"
pin = 17
active_low = false
min_on = "0s"
min_off = "5m"
[[cutoffs]]
output = "heater"
input = "temp"
above = 40
latch = true
"""


def test_the_link_signs_in_without_showing_the_token_and_the_form_does_too(xor, dashboard, console):
    page, addresses = dashboard(xor), []
    assert page.url == f"{xor.url}/"
    page.on("request", lambda request: addresses.append(request.url))
    page.reload()
    button(page, "Sign out").click()

    page.get_by_label("Token").fill("wrong")
    button(page, "Sign in").click()
    expect(page.get_by_text("That token is not valid")).to_be_visible()
    assert all("401" in error for error in console)
    console.clear()

    page.get_by_label("Token").fill(f" {xor.token} ")
    button(page, "Sign in").click()
    expect(button(page, "Neuron n1.1")).to_be_visible()
    assert all(address.removeprefix("blob:").startswith(xor.url) and xor.token not in address for address in addresses)


def test_a_read_only_token_sees_everything_and_no_control(new_daemon, dashboard):
    daemon = new_daemon(f"{XOR_CONFIG}[api]\nread_only_token = true\n", XOR).start()
    daemon.http.put("/api/model", json=XOR | {"inputs": ["b", "a"]}).raise_for_status()
    daemon.http.put("/api/model?trial=1m", json=XOR).raise_for_status()
    daemon.http.post("/api/stop").raise_for_status()
    page = dashboard(daemon, daemon.cli("token", "--read-only").stdout.strip())
    expect(page.get_by_label("Sum", exact=True)).to_have_text("\N{MINUS SIGN}10")
    expect(panel(page, "Trial")).to_be_visible()
    expect(group(page, "Version 1")).to_be_visible()
    assert page.locator("button:visible").all_inner_texts() == [
        "1 min",
        "10 min",
        "Hour",
        "Day",
        "Week",
        "Show its neurons",
        "Download",
        "Sign out",
    ]
    expect(page.locator("input:visible")).to_have_count(0)


def test_an_unplugged_sensor_is_a_fault_until_it_is_plugged_in(new_daemon, dashboard):
    daemon = new_daemon(LAMP, one_layer(["light"], ["led"], [[-10]], [4])).start()
    page = dashboard(daemon)
    slider(panel(page, "Inputs"), "light").fill("0.1")
    expect(panel(page, "Outputs")).to_contain_text("wants 0.95")
    button(page, "Unplug").click()
    expect(page.get_by_text("Sensor fault: no valid reading from light.")).to_be_in_viewport()
    expect(panel(page, "Outputs")).to_contain_text("Held safe by a fault")
    expect(page.get_by_label("Result")).to_have_text("\N{EN DASH}")
    assert daemon.output("led") == (0, "fault")

    button(page, "Plug in").click()
    expect(page.get_by_text("Sensor fault")).to_be_hidden()
    wait_until(lambda: daemon.output("led") == (1, "network"))


def test_a_calibrated_remote_is_set_in_its_raw_units(new_daemon, dashboard):
    config = '[inputs.level]\ntype = "remote"\nmax_age = "1h"\nunit = "l"\ncalibration = [[0, 0], [10, 500]]\n'
    page = dashboard(new_daemon(config + '[outputs.pump]\ntype = "value"\n').start())
    slider(panel(page, "Inputs"), "level").fill("4")
    expect(panel(page, "Inputs")).to_contain_text("200 l")
    expect(slider(panel(page, "Inputs"), "level")).to_have_attribute("max", "10")


def test_override_stop_and_resume(xor, dashboard):
    page = dashboard(xor)
    outputs = panel(page, "Outputs")
    for name in ("Override", "On", "Apply"):
        button(outputs, name).click()
    expect(outputs).to_contain_text(re.compile(r"Overridden by hand, \d+ s more"))
    assert xor.output("led") == (1, "override")
    button(outputs, "End override").click()
    expect(outputs).to_contain_text("Follows the network")

    button(page, "Stop").click()
    expect(outputs).to_contain_text("Held safe by the stop")
    button(page, "Resume").click()
    wait_until(lambda: xor.output("led") == (0, "network"))


def test_it_tells_which_guard_holds_an_output_and_for_how_long(new_daemon, dashboard):
    page = dashboard(new_daemon(HEATER, one_layer(["temp"], ["heater"], [[-1]], [25])).start())
    expect(panel(page, "Outputs")).to_contain_text(re.compile(r"wants 0.99.*minimum off time of 5m, \d min"))
    slider(panel(page, "Inputs"), "temp").fill("45")
    expect(panel(page, "Outputs")).to_contain_text("Held by a cut-off: temp went above 40 °C")
    expect(page.get_by_text("Latched cut-off")).to_be_visible()


@pytest.mark.parametrize(("process", "alarm"), [("api_pid", "Connection lost"), ("loop_pid", "loop is not running")])
def test_silence_greys_every_value(new_daemon, dashboard, process, alarm):
    daemon = new_daemon(f'{XOR_CONFIG}[loop]\nwatchdog = "2s"\n', XOR).start()
    page, pid = dashboard(daemon), getattr(daemon, process)()
    # The supervisor is held too, or it would replace the loop before the page could be looked at.
    for each in (daemon.process.pid, pid):
        os.kill(each, signal.SIGSTOP)
    expect(page.get_by_text(alarm)).to_be_visible()
    expect(page.locator("main")).to_have_css(*GREY)
    for each in (pid, daemon.process.pid):
        os.kill(each, signal.SIGCONT)
    expect(page.locator("main")).not_to_have_css(*GREY)


def test_the_keyboard_reaches_each_neuron_and_live_values_leave_typing_alone(xor, dashboard):
    page = dashboard(xor)
    expect(button(page, "Neuron n1.1")).to_be_visible()
    button(page, "Week").focus()
    for key, name in (("Tab", "n1.1"), ("ArrowDown", "n1.2"), ("ArrowRight", "led")):
        page.keyboard.press(key)
        expect(button(page, f"Neuron {name}")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.type("-1")
    xor.set(a=1, b=0)
    expect(page.get_by_label("Sum", exact=True)).to_have_text("10.0")
    page.keyboard.type("25\n")
    wait_until(lambda: model_of(xor)["layers"][1]["weights"] == [[-125, 20]])


def test_a_large_network_is_drawn_as_heat_maps_and_can_be_edited(new_daemon, dashboard):
    random, inputs, outputs = np.random.default_rng(0), [f"x{n}" for n in range(64)], [f"y{n}" for n in range(16)]
    config = "[loop]\nrate = 10\n" + "".join(f'[inputs.{name}]\ntype = "setting"\ninitial = 1\n' for name in inputs)
    config += "".join(f'[outputs.{name}]\ntype = "value"\n' for name in outputs)
    layers = [
        {"weights": random.normal(0, 0.1, (after, before)).tolist(), "biases": [0] * after, "activation": "tanh"}
        for before, after in pairwise([64, 256, 256, 16])
    ]
    daemon = new_daemon(config, {"inputs": inputs, "layers": layers, "outputs": outputs}).start()
    page = dashboard(daemon)
    expect(panel(page, "Network").locator("canvas")).to_have_count(6)
    page.get_by_role("button", name="Layer 2").click(position={"x": 2, "y": 2})
    page.keyboard.press("ArrowDown")
    expect(panel(page, "Neuron")).to_contain_text("Neuron n2.2")
    slider(page, "Bias").fill("1")
    wait_until(lambda: model_of(daemon)["layers"][1]["biases"][1] == 1)
    assert page.locator("*").count() < 5000


@pytest.mark.parametrize("name", demo_names())
def test_each_demos_link_opens_a_moving_world_that_fits_a_phone(name, visit):
    with subprocess.Popen([*COMMAND, "demo", name, "--port", "0"], stdout=subprocess.PIPE, text=True) as demo:
        try:
            link = next(found[0] for line in demo.stdout if (found := re.search(r"http\S+#token=\S+", line)))
            page = visit(link, viewport={"width": 360, "height": 740}, reduced_motion="no-preference")
            world = panel(page, "Simulated world")
            expect(panel(page, "Outputs")).to_be_in_viewport()
            world.scroll_into_view_if_needed()
            first = world.inner_html()
            wait_until(lambda: world.inner_html() != first)
            panel(page, "Wiring").scroll_into_view_if_needed()
            expect(panel(page, "Wiring").get_by_role("img")).to_be_visible()
            assert page.evaluate("document.documentElement.scrollWidth") == 360
            page.close()
        finally:
            demo.send_signal(signal.SIGINT)
            demo.communicate()


def test_a_latched_condition_is_named(new_daemon, dashboard):
    cutoff = '[[cutoffs]]\noutput = "led"\nwhen = "a<1 and not b"\nlatch = true\n'
    page = dashboard(new_daemon(XOR_CONFIG + cutoff, XOR).start())
    expect(page.get_by_text("Latched cut-off: led, when a < 1 and not b.")).to_be_visible()
    expect(panel(page, "Outputs")).to_contain_text("now a is 0, b is 0; it is latched until a resume")


def test_a_model_with_memories_is_drawn_and_can_be_edited(new_daemon, dashboard):
    daemon = new_daemon(REMEMBERING_CONFIG, REMEMBERING).start()
    page = dashboard(daemon)
    expect(page.locator("g.terminal", has_text="temp_lately")).to_contain_text("20")
    page.get_by_label("Input across").select_option("heater_before")
    expect(page.locator("#map .dot:not(.breach)")).to_be_visible()
    page.locator("#neuron").get_by_role("slider").first.press("ArrowRight")
    wait_until(lambda: daemon.http.get("/api/model").json()["layers"][0]["weights"] != [[-0.1, 0.1, 1]])
    model = daemon.http.get("/api/model").json()
    assert (model["period"], model["inputs"]) == (0.1, REMEMBERING["inputs"])
