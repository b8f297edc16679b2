"""The wall clock of a Pi jumps when it finds the network."""

import time

from tests.daemons import one_layer, under_faketime

CONFIG = """
[inputs.x]
type = "remote"
max_age = "1h"
[outputs.heater]
type = "relay"
pin = 17
active_low = false
min_off = "1h"
[outputs.led]
type = "digital"
pin = 18
"""


def test_a_step_of_three_hours_changes_no_timer_age_or_count(new_daemon, tmp_path):
    offset = tmp_path / "offset"
    offset.write_text("+0")
    model = one_layer(["x"], ["heater", "led"], [[1], [0]], [0, 0], "linear")
    daemon = new_daemon(CONFIG, model).start(under_faketime(offset))
    started = time.monotonic()
    first = daemon.set(x=1)["loop"]
    daemon.http.put("/api/outputs/led/override", json={"value": 1, "for": "1h"}).raise_for_status()
    for step in ("+3h", "-3h"):
        offset.with_suffix(".new").write_text(step)
        offset.with_suffix(".new").replace(offset)
        time.sleep(0.3)
        daemon.http.put("/api/model", json=model).raise_for_status()
        state = daemon.state()
        assert state["inputs"]["x"]["ok"] and state["inputs"]["x"]["age"] < 60
        assert (daemon.output("heater"), daemon.output("led")) == ((0, "min_off"), (1, "override"))
        assert state["loop"]["pid"] == first["pid"]
    counted = state["loop"]["ticks"] + state["loop"]["missed"] - first["ticks"] - first["missed"]
    assert 0.6 * 50 <= counted <= (time.monotonic() - started) * 50 + 10
    # The daemon really saw the steps.
    back, forward, true = (entry["created"] for entry in daemon.http.get("/api/versions").json())
    assert back < true < forward and forward[11:13] != true[11:13]
