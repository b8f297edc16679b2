"""What all demos share: their files, their pages, their worlds, and the real command."""

import csv
import json
import re
import signal
import subprocess
import sys
from types import SimpleNamespace

import httpx
import pytest

from pi_neuron.config.advice import advice_on
from pi_neuron.demos.catalogue import demo_folder, demo_names, new_world
from pi_neuron.demos.show import Player, show
from pi_neuron.wiring.svg import draw
from tests.daemons import COMMAND, cli, follow_hints, wait_until
from tests.demos.closed_loop import DOCS, config_of, shipped

every_demo = pytest.mark.parametrize("name", demo_names())


@every_demo
def test_a_copy_passes_its_check_and_no_pin_is_on_while_the_pi_starts(name, tmp_path):
    assert cli("init", name, tmp_path).returncode == 0
    assert cli("check", tmp_path / "config.toml").returncode == 0
    assert list(advice_on(config_of(name))) == []


@every_demo
def test_the_wiring_picture_is_current(name):
    command = f"pi-neuron wiring pi_neuron/demos/{name}/config.toml -o docs/demos/{name}.svg"
    assert (DOCS / f"{name}.svg").read_text(encoding="utf-8") == draw(config_of(name)), f"run: {command}"


@pytest.mark.parametrize("name", ["greenhouse", "robot"])
def test_the_examples_are_the_teachers(name):
    printed = subprocess.check_output([sys.executable, "-m", f"pi_neuron.demos.{name}.teacher"], text=True)
    assert printed == (demo_folder(name) / "examples.csv").read_text()


@pytest.mark.parametrize(
    ("file", "table"), [("model", [0, 1, 1, 0]), ("and", [0, 0, 0, 1]), ("or", [0, 1, 1, 1]), ("nand", [1, 1, 1, 0])]
)
def test_each_gate_has_its_truth_table(file, table):
    led = shipped("xor", f"{file}.json").predict([[0, 0], [0, 1], [1, 0], [1, 1]])
    assert led[:, 0] == pytest.approx(table, abs=0.001)


def test_the_nightlight_fades_from_bright_to_off():
    lamp = shipped("nightlight").predict([[0.03], [0.4], [0.9]])[:, 0]
    assert lamp == pytest.approx([0.98, 0.5, 0.01], abs=0.005)
    assert lamp[2] < config_of("nightlight").outputs["lamp"].deadband


@every_demo
def test_a_world_leaves_a_touched_input_alone_until_it_is_given_back(name):
    config, sent, touched = config_of(name), [], set()
    outputs = {output: SimpleNamespace(value=0.0) for output in config.outputs}
    service = SimpleNamespace(
        config=config,
        store=SimpleNamespace(recall=lambda *_: True),
        monitor=SimpleNamespace(state=lambda: SimpleNamespace(outputs=outputs, loop=SimpleNamespace(pid=1))),
        controls=SimpleNamespace(touched=touched, simulate_inputs=sent.extend),
    )
    player, first = Player(new_world(name), service), next(iter(config.inputs))
    for held in (False, True, False):
        (touched.add if held else touched.discard)(first)
        sent.clear()
        player.play()
        assert (first in sent) != held
    scene = service.scene()
    assert json.loads(json.dumps(scene, allow_nan=False)) == scene
    assert scene["kind"] == {"xor": "none"}.get(name, name)


def test_on_real_pins_the_robot_is_neither_resumed_nor_fed_readings(capsys):
    def end_of_the_first_turn():
        raise KeyboardInterrupt

    service = SimpleNamespace(  # it has no `controls`
        config=config_of("robot"),
        simulated=False,
        tokens=SimpleNamespace(token=lambda _: "TOKEN"),
        monitor=SimpleNamespace(state=end_of_the_first_turn),
    )
    with pytest.raises(KeyboardInterrupt):
        show("robot", service, "URL")
    hints = capsys.readouterr().out
    assert re.findall(r"-X (\w+ \S+)", hints) == ["PATCH URL/api/model"]
    assert re.findall(r"pi.neuron'? (resume|set)\b", hints) == ["resume"]


@every_demo
def test_the_real_demo_is_alive_and_its_hints_work(name, tmp_path):
    screen = tmp_path / "screen.txt"
    with screen.open("w") as file:
        demo = subprocess.Popen([*COMMAND, "demo", name, "--port", "0"], stdout=file, stderr=file, cwd=tmp_path)
    try:
        wait_until(lambda: "->" in screen.read_text() or demo.poll() is not None, 60)
        welcome = screen.read_text()
        url, token = re.search(r"http://[\d.:]+", welcome)[0], re.search(r"Bearer (\S+)'", welcome)[1]
        with httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, trust_env=False) as http:
            seen = set()

            def state():
                return http.get("/api/state").json()

            def outputs_move():
                outputs = state()["outputs"].values()
                seen.update(round(output["value"], 1) for output in outputs if output["reason"] in ("network", "slew"))
                return len(seen) > 1

            wait_until(outputs_move, 60)  # the kettle heats flat out for 13 s, and its time is slower on a busy machine
            if "temp" in (first := new_world(name).measure()):  # the history begins in the world, not at a default
                rows = csv.DictReader(http.get("/api/history.csv").text.splitlines())
                assert next(float(row["temp"]) for row in rows if row["temp"]) == pytest.approx(first["temp"], abs=1)
            follow_hints(welcome)
            _, touched, value = new_world(name).suggestion
            wait_until(lambda: state()["inputs"][touched]["value"] == pytest.approx(value, abs=0.005))
            assert state()["version"] == 2
    finally:
        demo.send_signal(signal.SIGINT)
        assert demo.wait(10) == 0
    assert "Traceback" not in screen.read_text()
