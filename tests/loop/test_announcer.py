from tests.daemons import one_layer, wait_until

CONFIG = """
[inputs.temp]
type = "remote"
[outputs.heater]
type = "digital"
pin = 17
[[cutoffs]]
output = "heater"
input = "temp"
above = 45
latch = true
"""


def test_a_latched_output_is_not_called_released_when_a_fault_or_a_stop_takes_over(new_daemon):
    daemon = new_daemon(CONFIG, one_layer(["temp"], ["heater"], [[0]], [5])).start()
    for temp in (50, None, 50):
        daemon.set(temp=temp)
    daemon.http.post("/api/stop").raise_for_status()
    wait_until(lambda: "heater held at 0 by stopped" in daemon.journal())
    assert "temp went above 45 and is 50; it is latched until a resume" in daemon.journal()
    assert "released" not in daemon.journal()
