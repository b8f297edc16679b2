"""Changing the model with double clicks, scrolls, reloads, a second person and a slow link."""

import json

from playwright.sync_api import expect

from pi_neuron.formats.model import model_json
from tests.daemons import AND, XOR, XOR_CONFIG, wait_until
from tests.dashboard.parts import button, group, model_of, panel, slider, upload, versions_of

PHONE = {"viewport": {"width": 390, "height": 700}, "has_touch": True, "is_mobile": True}


def bias_of(daemon):
    return model_of(daemon)["layers"][0]["biases"][0]


def type_into(page, label, text):
    box = page.get_by_label(f"{label}, as a number", exact=True)
    box.fill(text)
    box.press("Enter")


def swipe(page, track, across, down):
    """Lands a finger near the right end of a slider, and moves it."""
    track.evaluate("node => node.scrollIntoView({block: 'center'})")
    box, touch = track.bounding_box(), page.context.new_cdp_session(page)
    x, y = box["x"] + 0.9 * box["width"], box["y"] + box["height"] / 2
    for step in range(7):
        point = {"x": x + across * step / 6, "y": y + down * step / 6}
        touch.send("Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": [point]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def hold_first(page, pattern):
    """Holds back the first matching request. Returns a function that lets it go on."""
    held = []
    page.route(pattern, lambda route: route.continue_() if held else held.append(route))
    # Playwright reports requests only while it is being called.
    return lambda: wait_until(lambda: page.title() and held)[0].continue_()


def dense(*sizes, heavy=0):
    """A model for the XOR config, in which each neuron's heaviest weight is the one from `heavy`."""
    layers = [
        {
            "weights": [[0.5 if source == heavy else 0.01 for source in range(before)]] * size,
            "biases": [0] * size,
            "activation": "tanh",
        }
        for before, size in zip((2, *sizes), (*sizes, 1), strict=True)
    ]
    return XOR | {"layers": layers}


def test_a_scroll_that_begins_on_a_slider_changes_nothing_and_a_drag_does(xor, dashboard):
    page, writes = dashboard(xor, **PHONE), []
    page.on("request", lambda request: request.method == "PATCH" and writes.append(request))
    top = "node => node.getBoundingClientRect().top"
    swipe(page, slider(page, "Bias"), 6, 150)
    wait_until(lambda: slider(page, "Bias").evaluate(top) > 400)
    expect(slider(page, "Bias")).to_have_value("-10")
    assert (writes, xor.state()["trial"]) == ([], None)

    page.wait_for_timeout(1000)  # for the page to stop gliding
    swipe(page, slider(page, "Bias"), -60, 4)
    wait_until(lambda: 10 < bias_of(xor) < 30)


def test_double_clicks_on_keep_and_roll_back_act_once(xor, dashboard):
    xor.http.put("/api/model", json=AND).raise_for_status()
    page = dashboard(xor)
    slider(page, "Bias").fill("7")
    button(page, "Keep").dblclick(delay=60)
    expect(group(page, "Version 3")).to_be_visible()
    button(group(page, "Version 1"), "Roll back").dblclick(delay=200)
    expect(slider(page, "Bias")).to_have_value("-10")
    expect(group(page, "Version 4")).to_contain_text("current")
    assert versions_of(xor) == [4, 3, 2, 1]
    expect(page.locator("#notice")).to_be_empty()


def test_a_trial_has_one_owner_and_one_length_through_reloads_and_sign_ins(xor, dashboard):
    first, second = dashboard(xor), dashboard(xor)
    slider(first, "Bias").fill("-30")
    first.get_by_label("Length of a trial").select_option("3600")
    slider(first, "Bias").fill("-20")
    expect(slider(second, "Bias")).to_have_value("-20")
    button(second, "Take over").click()
    slider(second, "Bias").fill("-30")
    wait_until(lambda: bias_of(xor) == -30)
    expect(first.get_by_text("Someone else took over")).to_be_visible()
    expect(button(first, "Revert")).to_be_hidden()

    button(second, "Sign out").click()
    second.get_by_label("Token").fill(xor.token)
    button(second, "Sign in").click()
    expect(panel(second, "Trial")).to_contain_text("Your change")
    slider(second, "Bias").fill("5")
    wait_until(lambda: bias_of(xor) == 5)
    assert xor.state()["trial"]["remaining"] > 3000

    xor.http.post("/api/stop").raise_for_status()
    expect(panel(second, "Trial")).to_contain_text("the outputs are stopped")
    xor.http.delete("/api/trial").raise_for_status()
    expect(second.get_by_text("Your trial was ended early")).to_be_visible()
    expect(first.locator("#notice")).to_be_empty()


def test_an_upload_does_not_undo_what_was_kept_after_its_preview(xor, dashboard):
    page = dashboard(xor)
    upload(page, "and.json", AND)
    expect(button(page, "Try it on the pins")).to_be_visible()
    xor.http.patch("/api/model", json=[{"op": "replace", "path": "/layers/0/biases/0", "value": 3}])
    expect(slider(page, "Bias")).to_have_value("3")
    button(page, "Try it on the pins").click()
    expect(page.get_by_text("The model changed meanwhile")).to_be_visible()
    assert xor.state()["trial"] is None
    button(page, "Try it in that one's place").click()
    button(page, "Keep").click()
    expect(panel(page, "Model file")).to_contain_text("It runs as version 3")


def test_a_candidate_offered_while_the_page_loads_can_be_tried(xor, dashboard):
    page = dashboard(xor)
    release_read = hold_first(page, "**/api/model")
    page.reload()
    upload(page, "and.json", AND)
    expect(button(page, "Try it on the pins")).to_be_visible()
    release_read()
    button(page, "Try it on the pins").click()
    expect(panel(page, "Trial")).to_contain_text("Your change")


def test_a_download_is_laid_out_as_a_file_and_once_edited_goes_on_without_its_checks(xor, dashboard, console, tmp_path):
    result = model_json.from_document(XOR).predict([[0, 0]])[0].tolist()
    checked = XOR | {"checks": [{"inputs": [0, 0], "outputs": result}]}
    xor.http.put("/api/model", json=checked).raise_for_status()
    page = dashboard(xor)
    with page.expect_download() as download:
        button(panel(page, "Model file"), "Download").click()
    model_json.save(model_json.from_document(checked), tmp_path / "saved.json")
    assert download.value.path().read_text() == (tmp_path / "saved.json").read_text()

    edited = json.loads(download.value.path().read_text())
    edited["layers"][0]["biases"][0] = 25
    upload(page, "edited.json", edited)
    button(page, "Go on without the checks").click()
    button(page, "Try it on the pins").click()
    wait_until(lambda: bias_of(xor) == 25)
    assert "422" in console.pop()


def test_changes_and_uploads_keep_their_order_on_a_slow_link(xor, dashboard):
    page = dashboard(xor)
    release_patch = hold_first(page, "**/api/model?trial=*")
    page.get_by_label("Function", exact=True).select_option("relu")
    button(page, "Neuron n1.2").click()
    page.get_by_label("Function", exact=True).select_option("tanh")
    release_patch()
    expect(panel(page, "Trial")).to_be_visible()
    # Held requests go on only while Playwright is being called.
    wait_until(lambda: page.title() and model_of(xor)["layers"][0]["activation"] == ["relu", "tanh"])

    release_preview = hold_first(page, "**/api/preview")
    upload(page, "older.json", XOR)
    upload(page, "newer.json", AND)
    expect(panel(page, "Model file")).to_contain_text("newer.json would have")
    with page.expect_response("**/api/preview") as late:
        release_preview()
    late.value.finished()
    button(page, "Try it on the pins").click()
    expect(panel(page, "Network")).to_contain_text("3 parameters")


def test_typed_numbers_and_a_rollback_during_a_trial(xor, dashboard, console):
    xor.http.put("/api/model", json=AND).raise_for_status()
    page = dashboard(xor)
    reach = slider(page, "Bias").get_attribute("max")
    type_into(page, "Bias", "0,5")
    wait_until(lambda: bias_of(xor) == 0.5)
    type_into(page, "Bias", "1,000")
    expect(page.get_by_text("is not a clear number")).to_be_visible()
    assert bias_of(xor) == 0.5
    type_into(page, "Bias", "3000")
    expect(slider(page, "Bias")).to_have_attribute("max", "3000")
    button(page, "Revert").click()
    expect(slider(page, "Bias")).to_have_attribute("max", reach)

    slider(page, "Bias").fill("7")
    button(group(page, "Version 1"), "Roll back").click()
    button(page, "Revert it and roll back").click()
    expect(group(page, "Version 3")).to_contain_text("back to 1")
    expect(page.locator("#notice")).to_be_empty()
    assert "409" in console.pop()


def test_an_output_is_omitted_only_when_the_person_says_so(new_daemon, dashboard, console):
    daemon = new_daemon(XOR_CONFIG + '\n[outputs.spare]\ntype = "digital"\npin = 27\n').start()
    page = dashboard(daemon)
    upload(page, "xor.json", XOR)
    button(page, "Try it on the pins").click()
    expect(page.locator("#notice")).to_contain_text("the model omits spare")
    button(page, "Try it all the same").click()
    button(page, "Keep").click()
    expect(group(page, "Version 1")).to_be_visible()

    last = XOR["layers"][-1]
    doubled = last | {"weights": last["weights"] * 2, "biases": last["biases"] * 2}
    both = XOR | {"outputs": ["led", "spare"], "layers": [XOR["layers"][0], doubled]}
    daemon.http.put("/api/model", json=both).raise_for_status()
    expect(button(page, "Neuron spare")).to_be_visible()
    button(group(page, "Version 1"), "Roll back").click()
    button(page, "Roll back all the same").click()
    expect(group(page, "Version 3")).to_contain_text("back to 1")
    assert ["422" in console.pop() for _ in range(2)] == [True, True]


def test_a_large_network_is_searched_by_name_and_a_deep_one_stays_short(xor, dashboard):
    xor.http.put("/api/model", json=dense(20, 20, heavy=4)).raise_for_status()
    page = dashboard(xor)
    page.get_by_label("Layer", exact=True).select_option("1")
    page.get_by_label("Neuron of the layer").select_option(label="n2.7")
    neuron = panel(page, "Neuron")
    expect(neuron).to_contain_text("Neuron n2.7")
    expect(neuron.get_by_role("slider").first).to_have_accessible_name("Weight from n1.5")
    xor.http.put("/api/model", json=dense(20, 20, heavy=11)).raise_for_status()
    expect(neuron.get_by_role("slider").first).to_have_accessible_name("Weight from n1.12")
    page.get_by_label("Find a weight").fill("n1.19")
    type_into(page, "Weight from n1.19", "2")
    wait_until(lambda: model_of(xor)["layers"][1]["weights"][6][18] == 2)
    button(page, "Revert").click()
    expect(panel(page, "Trial")).to_be_hidden()

    xor.http.put("/api/model", json=dense(*[2] * 39)).raise_for_status()
    page.get_by_label("Layer", exact=True).select_option("39")
    expect(neuron).to_contain_text("Neuron led")
    assert panel(page, "Network").bounding_box()["height"] < 900


def test_a_memory_is_drawn_and_named(xor, dashboard):
    inputs = ["a", {"name": "b_slow", "of": "b", "smoothing": 90}]
    xor.http.put("/api/model", json=XOR | {"format": 2, "inputs": inputs}).raise_for_status()
    network = panel(dashboard(xor), "Network")
    expect(network.locator(".terminal.memory .name")).to_have_text("b_slow")
    expect(network.get_by_role("listitem")).to_have_text("b_slow remembers b, smoothed over 1 min 30 s")
