import json
import socket
import time
from contextlib import ExitStack
from math import exp, tanh
from urllib.parse import urlsplit

import psutil
import pytest

from tests.daemons import AND, XOR_CONFIG, wait_until
from tests.web.refusals import refusal

CONFIG = (
    '[inputs.x]\ntype = "remote"\nunit = "°C"\n[inputs.z]\ntype = "setting"\ninitial = 1\n[outputs.y]\ntype = "value"\n'
)
MODEL = {
    "inputs": ["z", {"name": "x", "offset": 20, "scale": 5}],
    "layers": [
        {"weights": [[0, 1], [30, 0]], "biases": [0, 0], "activation": ["tanh", "sigmoid"], "gain": 2},
        {"weights": [[3, 1]], "biases": [0.5], "activation": "linear"},
    ],
    "outputs": ["y"],
}


def test_the_inside_of_the_network_agrees_with_the_loop(new_daemon):
    daemon = new_daemon(CONFIG, MODEL).start()
    assert daemon.http.get("/api/neurons").json() is None
    proposal = daemon.set(x=21)["outputs"]["y"]["network"]
    neurons = daemon.http.get("/api/neurons").json()
    hidden, last = neurons["layers"]
    assert (neurons["scaled"], hidden["net"], hidden["saturated"]) == ([1, 0.2], [0.2, 30], [False, True])
    assert hidden["slope"][0] == pytest.approx(2 * (1 - tanh(0.4) ** 2))
    assert last["out"] == [pytest.approx(proposal)]
    assert neurons["influence"]["y"] == pytest.approx({"z": 0, "x": 3 * (tanh(1.4) - tanh(-0.6))}, abs=1e-9)
    assert daemon.http.get("/api/config").json()["inputs"]["x"]["unit"] == "°C"


def test_a_neuron_on_its_threshold_is_shown_as_the_loop_computes_it(new_daemon):
    # A fused multiply-add, as in a matrix product, leaves 0.1 * 3 - 0.1 * 3 just off zero.
    layer = {"weights": [[0.1, -0.1], [-0.1, 0.1]], "biases": [0, 0], "activation": "hardlim"}
    both = {"weights": [[1, 1]], "biases": [0], "activation": "linear"}
    daemon = new_daemon(CONFIG, {"inputs": ["x", "z"], "layers": [layer, both], "outputs": ["y"]}).start()
    assert daemon.set(x=3, z=3)["outputs"]["y"]["network"] == 2
    assert [each["out"] for each in daemon.http.get("/api/neurons").json()["layers"]] == [[1, 1], [2]]


def test_a_map_has_rows_by_y_and_needs_the_other_inputs(new_daemon):
    daemon = new_daemon(CONFIG, MODEL).start()
    query = {"output": "y", "x": "x", "x_from": 20, "x_to": 25, "y": "z", "y_from": -1, "size": 2}
    low, high = daemon.http.get("/api/map", params=query).json()["values"]
    assert low + high == pytest.approx([0.5, 0.5 + 3 * tanh(2), 1.5, 1.5 + 3 * tanh(2)])
    refusal(daemon.http.get("/api/map?output=y&x=z"), 409)
    refusal(daemon.http.get("/api/map?output=y&x=w"), 422)


def test_curves_changes_and_wiring(xor):
    for name in ("sigmoid", "softmax"):
        curve = xor.http.get("/api/curve", params={"name": name, "gain": 2, "reach": 1}).json()
        assert (curve["net"][-1], curve["out"][-1]) == pytest.approx((1, 1 / (1 + exp(-2))))
    digest = xor.http.put("/api/model?trial=1m", json=AND).json()["digest"]
    xor.http.post("/api/trial/confirm", headers={"If-Match": digest})
    changes = xor.http.get("/api/changes").json()
    assert [(change["version"], change["trial"]) for change in changes] == [(1, True), (2, False)]
    assert "GPIO17" in xor.http.get("/api/wiring.svg").text


def test_ten_streams_with_one_stalled_take_bounded_memory(new_daemon):
    wide = {"weights": [[0.1, 0.2]] * 1900, "biases": [0.3] * 1900}
    model = AND | {"layers": [wide, {"weights": [[0.01] * 1900], "biases": [0]}]}
    daemon = new_daemon(XOR_CONFIG, model).start()
    api, address = psutil.Process(daemon.api_pid()), urlsplit(daemon.url)
    request = f"GET /api/stream?detail=true HTTP/1.1\r\nHost: pi\r\nAuthorization: Bearer {daemon.token}\r\n\r\n"
    with ExitStack() as stack:
        stalled = stack.enter_context(socket.socket())
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        stalled.connect((address.hostname, address.port))
        stalled.sendall(request.encode())
        streams = [stack.enter_context(daemon.http.stream("GET", "/api/stream?detail=true")) for _ in range(9)]
        events = zip(*(filter(None, stream.iter_lines()) for stream in streams), strict=True)
        sizes = [len(next(events)[0]) for _ in range(45)]  # about 5 MB, which fills the kernel's buffers
        before = api.memory_info().rss
        for _ in range(40):
            latest = json.loads(next(events)[-1].removeprefix("data: "))
        assert api.memory_info().rss - before < 40 * sizes[-1] / 2
        assert latest["time"] == pytest.approx(time.time(), abs=5)
    wait_until(lambda: len(api.net_connections()) <= 2)
