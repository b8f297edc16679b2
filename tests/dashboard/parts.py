"""The parts of the page, found as a screen reader would find them."""

import json


def panel(page, name):
    return page.get_by_role("region", name=name, exact=True)


def button(place, name):
    return place.get_by_role("button", name=name, exact=True)


def slider(place, name):
    return place.get_by_role("slider", name=name, exact=True)


def group(place, name):
    return place.get_by_role("group", name=name, exact=True)


def upload(page, name, model):
    with page.expect_file_chooser() as chooser:
        button(page, "Upload and preview").click()
    chooser.value.set_files({"name": name, "mimeType": "application/json", "buffer": json.dumps(model).encode()})


def model_of(daemon):
    return daemon.http.get("/api/model").json()


def versions_of(daemon):
    return [entry["version"] for entry in daemon.http.get("/api/versions").json()]
