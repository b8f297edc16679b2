"""The Tune, Rules and Requirements panels."""

import json

import pytest
from playwright.sync_api import expect

from tests.daemons import one_layer, wait_until
from tests.dashboard.parts import button, group, model_of, panel, slider, versions_of
from tests.tuning.exploring import Plant, follow_the_test, goal_text, job

GOAL = "[loop]\nrate = 50\n" + goal_text({"heater": 'type = "pwm"\npin = 17'})
RESTING = one_layer(["temp"], ["heater"], [[0]], [0.125], "linear")
ROOM = """
inputs.wind = {type = "setting", initial = 0, valid = [0, 10]}
inputs.temp = {type = "setting", initial = 10, valid = [0, 50]}
inputs.target = {type = "setting", initial = 20, valid = [15, 28]}
outputs.heater = {type = "pwm", pin = 17}
"""
REQUIREMENT = 'requirements = [{when = "temp > target + 1", then = "heater < 0.4"}]\n'


def forget_refusals(console):
    console[:] = [line for line in console if "422" not in line]


def test_a_test_shows_on_every_page_and_a_refused_tuning_says_what_to_do(new_daemon, dashboard):
    daemon = new_daemon(GOAL, RESTING).start()
    daemon.set(temp=40)
    first, second = dashboard(daemon), dashboard(daemon)
    expect(button(first, "Tune")).to_be_disabled()
    button(first, "Explore").dblclick()
    expect(group(first, "1. Explore")).to_contain_text("Exploring for")
    first.reload()
    expect(button(first, "Explore")).to_be_disabled()
    button(second, "End the test").scroll_into_view_if_needed()
    button(second, "End the test").click()
    expect(group(first, "1. Explore")).to_contain_text("ended by hand")
    assert daemon.output("heater") == (0.125, "network")

    button(first, "Tune").click()
    expect(group(second, "2. Tune")).to_contain_text("No model was made")
    expect(group(second, "2. Tune")).to_contain_text(job(daemon, "tuning")["error"].split("; ")[-1])


def test_explore_tune_try_and_keep(new_daemon, dashboard):
    daemon, plant = new_daemon(GOAL, RESTING).start(), Plant({"heater": 100}, 12, 0.6, 0.3, every=0.01, ambient=35)
    daemon.set(temp=plant.read())
    page = dashboard(daemon, viewport={"width": 360, "height": 740})
    tune = panel(page, "Tune")
    button(tune, "Explore").click()
    wait_until(lambda: job(daemon, "exploring")["status"] == "running")
    follow_the_test(daemon, plant)
    button(tune, "Tune").click()
    expect(tune).to_contain_text("Tuning: ")
    page.reload()
    expect(tune.get_by_role("table")).to_contain_text("thermostat", timeout=120_000)
    for curve in ("recorded", "twin", "network", "thermostat"):
        assert tune.locator(f"path.{curve}").first.get_attribute("d").count("L") > 20
    tuned = job(daemon, "tuning")
    overshoot = tune.get_by_role("row", name="Overshoot").get_by_role("cell").first.inner_text()
    predicted = tuned["figures"]["goals"][0]["predictions"]["network"]["overshoot"]
    assert float(overshoot.split()[0]) == pytest.approx(predicted, abs=0.06)
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    button(tune, "Try it on the pins").click()
    button(page, "Keep").click()
    wait_until(lambda: versions_of(daemon) == [2, 1])
    assert daemon.state()["digest"] == tuned["digest"]
    page.reload()
    expect(group(tune, "2. Tune")).to_contain_text("It runs as version 2.")
    expect(button(tune, "Try it on the pins")).to_be_disabled()
    daemon.set(temp=40)
    button(tune, "Explore").click()
    expect(tune).to_contain_text("from before the latest test")


def test_a_rule_is_the_first_offer_and_its_errors_point_at_the_place(new_daemon, dashboard, console):
    daemon = new_daemon(ROOM, None).start()
    page = dashboard(daemon)
    rules, box = panel(page, "Rules"), page.get_by_label("Rules, one to a line")
    expect(rules).to_contain_text("No model runs")
    assert rules.bounding_box()["y"] < panel(page, "Network").bounding_box()["y"]
    for text, marked in (("\nheater = temp < tagret", "tagret"), ("heater = 1 + temp * wind", "temp")):
        box.fill(text)
        button(rules, "Show its neurons").click()
        expect(rules.locator("mark")).to_have_text(marked)
    forget_refusals(console)

    box.fill("heater = temp < target - 0.5")
    box.press("Control+Enter")
    neurons = rules.get_by_label("Neurons", exact=True)
    expect(neurons).to_have_text("heater = 1 - hardlim(temp - (target - 0.5))".replace("-", "\u2212"))
    expect(button(rules, "Try it on the pins")).to_be_visible()
    box.fill("heater = sigmoid(2 * (target - temp))")
    expect(button(rules, "Try it on the pins")).to_have_count(0)
    button(rules, "Show its neurons").click()
    expect(neurons).to_have_text("heater = sigmoid(\u22122·temp + 2·target)")
    button(rules, "Try it on the pins").click()
    button(page, "Keep").click()
    wait_until(lambda: versions_of(daemon) == [1])
    assert model_of(daemon)["layers"][0]["weights"] == [[-2, 2]]
    fetched = page.evaluate("performance.getEntriesByType('resource').map((each) => each.name)")
    assert not [name for name in fetched if any(word in name for word in ("/tun", "/explor", "/requirements"))]


def test_a_refused_move_is_marked_on_the_slice_that_breaks_it(new_daemon, dashboard, console):
    model = one_layer(["wind", "temp", "target"], ["heater"], [[0.1, -2, 2]], [0])
    daemon = new_daemon(ROOM + REQUIREMENT, model).start()
    page = dashboard(daemon)
    requirements, response = panel(page, "Requirements"), panel(page, "Response map")
    expect(requirements.get_by_role("listitem")).to_have_text("When temp > target + 1: heater < 0.4holds")
    with page.expect_response(lambda answer: answer.status == 422) as refusal, page.expect_request("**/map?*at=*"):
        slider(page, "Bias").fill("1")
    readings = refusal.value.json()["inputs"]
    expect(requirements).to_contain_text("A change was refused")
    expect(page.get_by_text("The change was refused: at ")).to_be_visible()
    expect(response).to_contain_text("running model, at wind = ")
    expect(response.get_by_label("Input across")).to_have_value("temp")
    expect(response.get_by_label("Input upwards")).to_have_value("target")
    left = response.locator(".breach").evaluate("(mark) => parseFloat(mark.style.left)")
    assert left == pytest.approx(100 * readings["temp"] / 50, abs=0.1)
    button(requirements, "Clear").click()
    expect(response.locator(".breach")).to_be_hidden()
    forget_refusals(console)

    def map_at(at):
        query = {"output": "heater", "x": "wind", "size": 2, "at": json.dumps(at)}
        return daemon.http.get("/api/map", params=query)

    assert map_at({"temp": 20}).json()["values"][0][0] == 0.5
    assert [map_at(at).status_code for at in ({"tmp": 1}, {"temp": "warm"}, [1])] == [422] * 3
