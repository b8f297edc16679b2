from tests.daemons import one_layer

CONFIG = """
name = "shed"
[inputs.temp]
type = "remote"
[inputs.flow]
type = "remote"
fallback = 0
[outputs.demand]
type = "value"
[[cutoffs]]
output = "demand"
when = "temp > 30 and flow < 1"
hold = "1h"
"""
BASE = "pi-neuron/shed-sim"
CAUSE = f"{BASE}/outputs/demand/cause"
HELD = 'Held by a cut-off: "temp > 30 and flow < 1" was true, and now temp is {}, flow is 0; it holds until 1h after '


def test_the_cause_reaches_the_broker_and_status_and_drifting_readings_add_no_message(new_daemon, broker):
    client = broker.listen()
    # A refresh sends every cause again, and one follows two seconds after a discovery message.
    config = CONFIG + broker.table('min_interval = "10ms"\nrefresh = "1h"\ndiscovery = false')
    daemon = new_daemon(config, one_layer(["temp"], ["demand"], [[1]], [0], "linear")).start()
    daemon.set(temp=35, flow=0)
    client.expect(CAUSE, HELD.format(35) + "that ends")
    count = len(client.heard(CAUSE))
    for temp in (36, 37.5, 39):
        daemon.set(temp=temp)
        client.expect(f"{BASE}/inputs/temp", str(temp))
    assert 3590 < daemon.set(temp=20)["outputs"]["demand"]["remaining"] <= 3600
    client.expect(CAUSE, HELD.format(20) + "that ended")
    assert len(client.heard(CAUSE)) == count + 1
    assert HELD.format(20) in daemon.cli("status").stdout

    daemon.set(flow=None)
    client.expect(CAUSE, "Held by a cut-off: no valid reading of flow")
    client.expect(f"{BASE}/outputs/demand", "unavailable")
