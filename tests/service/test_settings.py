from tests.daemons import one_layer

CONFIG = """
[inputs.target]
type = "setting"
initial = 8
valid = [2, 30]
[outputs.heater]
type = "value"
"""


def test_a_setting_stays_as_it_last_ran_when_its_range_widens_again(new_daemon):
    daemon = new_daemon(CONFIG, one_layer(["target"], ["heater"], [[1]], [0])).start()
    daemon.set(target=28)
    wide = daemon.config.read_text()
    for text in (wide.replace("[2, 30]", "[2, 20]"), wide):
        daemon.kill_all()
        daemon.config.write_text(text)
        assert daemon.start().state()["inputs"]["target"]["value"] == 8
    assert daemon.journal().count("the stored 28 is no longer valid") == 1
