"""Sliders, trials, versions, model files and teaching."""

import json
import re

from playwright.sync_api import expect

from tests.daemons import AND, XOR, wait_until
from tests.dashboard.parts import button, group, model_of, panel, slider, upload, versions_of


def test_the_sliders_turn_xor_into_and_which_is_kept_and_rolled_back(xor, dashboard):
    page = dashboard(xor)
    slider(page, "Bias").fill("-30")
    button(page, "Neuron n1.2").click()
    slider(page, "Bias").fill("50")
    wait_until(lambda: model_of(xor)["layers"][0]["biases"] == [-30, 50])
    assert xor.truth_table() == [0, 0, 0, 1]
    assert versions_of(xor) == [1]
    expect(page.get_by_label("Sum", exact=True)).to_have_text("10")

    button(page, "Keep").click()
    group(page, "Version 2").locator("summary").click()
    expect(group(page, "Version 2").get_by_role("listitem")).to_have_text(
        ["n1.1 bias: \N{MINUS SIGN}10 to \N{MINUS SIGN}30", "n1.2 bias: 30 to 50"]
    )
    assert xor.state()["trial"] is None

    button(group(page, "Version 1"), "Roll back").click()
    expect(slider(page, "Bias")).to_have_value("30")
    assert xor.truth_table() == [0, 1, 1, 0]


def test_a_trial_counts_down_and_expires(xor, dashboard):
    page = dashboard(xor)
    slider(page, "Bias").fill("-30")
    page.get_by_label("Length of a trial").select_option("10")
    expect(page.get_by_role("timer")).to_have_text("Back to version 1 in 9 s")
    assert xor.truth_table() == [0, 0, 0, 0]
    expect(panel(page, "Trial")).to_be_hidden()
    expect(slider(page, "Bias")).to_have_value("-10")
    assert (xor.truth_table(), versions_of(xor)) == ([0, 1, 1, 0], [1])
    expect(page.locator(".strip path.change").first).to_have_attribute("d", re.compile("M"))


def test_a_drag_is_coalesced_writes_nothing_and_can_be_reverted(xor, dashboard):
    page, patches = dashboard(xor), []
    page.on("request", lambda request: request.method == "PATCH" and patches.append(request))
    stored = {path: path.stat().st_mtime_ns for path in xor.state_dir.rglob("*") if path.is_file()}
    slider(page, "Bias").evaluate(
        """async (track) => {
            for (let value = -49; value <= 50; value++) {
                track.value = value;
                track.dispatchEvent(new Event("input"));
                await null;
            }
        }"""
    )
    wait_until(lambda: model_of(xor)["layers"][0]["biases"][0] == 50)
    expect(panel(page, "Trial")).to_contain_text("Your change")
    assert 1 <= len(patches) <= 2
    assert stored == {path: path.stat().st_mtime_ns for path in xor.state_dir.rglob("*") if path.is_file()}

    page.reload()
    button(page, "Revert").click()
    expect(slider(page, "Bias")).to_have_value("-10")


def test_the_function_and_its_parameter_are_one_neurons(xor, dashboard):
    page = dashboard(xor)
    page.get_by_label("Function", exact=True).select_option("leaky_relu")
    slider(page, "Parameter of the function").fill("0.5")
    wait_until(lambda: model_of(xor)["layers"][0]["activation"] == [{"name": "leaky_relu", "alpha": 0.5}, "sigmoid"])
    expect(page.get_by_label("Result")).to_have_text("\N{MINUS SIGN}5")
    page.get_by_label("Function", exact=True).select_option("softmax")
    wait_until(lambda: model_of(xor)["layers"][0]["activation"] == "softmax")
    page.get_by_label("Function", exact=True).select_option("silu")
    wait_until(lambda: model_of(xor)["layers"][0]["activation"] == "silu")
    expect(page.locator("figure.curve")).to_be_visible()
    page.get_by_label("Function", exact=True).select_option("compet")
    wait_until(lambda: model_of(xor)["layers"][0]["activation"] == "compet")
    expect(page.locator("figure.curve")).to_be_hidden()


def test_someone_elses_trial_must_be_taken_over_first(xor, dashboard):
    first, second = dashboard(xor), dashboard(xor)
    slider(first, "Bias").fill("-30")
    expect(panel(second, "Trial")).to_contain_text("Someone else")
    expect(slider(second, "Bias")).to_be_disabled()
    expect(button(second, "Keep")).to_be_hidden()

    button(second, "Take over").click()
    slider(second, "Weight from a").fill("5")
    expect(panel(first, "Trial")).to_contain_text("Someone else")
    expect(slider(first, "Weight from a")).to_have_value("5")
    assert model_of(xor)["layers"][0]["biases"][0] == -30


def test_a_move_that_loses_a_race_is_reported_and_overwrites_nothing(xor, dashboard, console):
    page = dashboard(xor)

    def overtake(route):
        xor.http.put("/api/model", json=AND).raise_for_status()
        route.continue_()

    page.route("**/api/model?trial=*", overtake)
    slider(page, "Bias").fill("7")
    expect(page.get_by_text("Your change was not made")).to_be_visible()
    expect(slider(page, "Bias")).to_have_value("-30")
    assert xor.state()["trial"] is None
    assert "412" in console.pop()


def test_a_model_is_downloaded_and_another_previewed_before_it_is_tried(xor, dashboard):
    xor.set(a=1, b=0)
    page = dashboard(xor)
    with page.expect_download() as download:
        button(panel(page, "Model file"), "Download").click()
    assert json.loads(download.value.path().read_text())["layers"][0]["weights"] == XOR["layers"][0]["weights"]

    upload(page, "and.json", AND)
    expect(panel(page, "Model file")).to_contain_text("led: differs for")
    assert xor.state()["trial"] is None
    button(page, "Try it on the pins").click()
    expect(panel(page, "Trial")).to_contain_text("Your change")
    assert xor.truth_table() == [0, 0, 0, 1]


def test_names_with_markup_stay_text(xor, dashboard, console):
    page = dashboard(xor)
    upload(page, "<i>file.json", AND | {"inputs": ["a", "<i>b</i>"]})
    expect(panel(page, "Model file").get_by_role("alert")).to_contain_text("<i>b</i>")
    expect(page.locator("i")).to_have_count(0)
    assert "422" in console.pop()


def test_or_is_taught_by_examples_to_a_daemon_without_a_model(new_daemon, dashboard):
    daemon = new_daemon().start()
    page = dashboard(daemon)
    expect(panel(page, "Network")).to_contain_text("No model runs")
    teach = panel(page, "Teach")
    for count, (a, b) in enumerate([(0, 0), (0, 1), (1, 0), (1, 1)], start=1):
        for name, value in {"a": a, "b": b, "Right value of led": a or b}.items():
            choice = button(group(teach, name), "On" if value else "Off")
            choice.click()
            expect(choice).to_have_attribute("aria-pressed", "true")
        button(teach, "Add example").click()
        expect(teach).to_contain_text(f"{count} example")
    button(teach, "Train").click()
    button(teach, "Try it on the pins").click()
    expect(teach.get_by_role("img", name="Loss")).to_be_visible()
    button(page, "Keep").click()
    expect(group(page, "Version 1")).to_be_visible()
    assert daemon.truth_table() == [0, 1, 1, 1]
