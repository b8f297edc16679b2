import json
import os
import re
import signal
import subprocess
from argparse import Namespace
from pathlib import Path

import pytest

from pi_neuron.cli import demo
from tests.daemons import AND, COMMAND, XOR, XOR_CONFIG, cli, follow_hints, wait_until


def test_init_gives_a_config_that_checks_and_overwrites_nothing(tmp_path):
    assert cli("init", "xor", tmp_path / "mine").returncode == 0
    config = tmp_path / "mine" / "config.toml"
    assert "2-2-1 network" in cli("check", config).stdout
    config.write_text("# mine")
    assert "exists already" in cli("init", "xor", tmp_path / "mine").stderr
    assert config.read_text() == "# mine"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("demo xro", "did you mean 'xor'"),
        ("check missing.toml", "missing.toml: No such file"),
        ("run missing.toml --simulate", "missing.toml: No such file"),
        ("run c.toml --trace t.csv", "add --simulate"),
        ("push missing.json", "missing.json: No such file"),
        ("status --url ftp://127.0.0.1", "write it like"),
        ("status --state-dir nowhere", "no daemon"),
    ],
)
def test_a_mistake_ends_in_one_line(tmp_path, arguments, words):
    result = cli(*arguments.split(), cwd=tmp_path)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert words in result.stderr


def test_check_names_a_model_that_does_not_fit(new_daemon):
    daemon = new_daemon(XOR_CONFIG, XOR | {"outputs": ["lde"]})
    assert re.search(r"model.json: outputs\[0\].*did you mean 'led'", cli("check", daemon.config).stderr)


def test_a_taken_port_is_named(xor, new_daemon):
    port = xor.url.rpartition(":")[2]
    result = cli(*new_daemon(XOR_CONFIG, XOR).arguments, "--port", port)
    assert f"port {port} on 127.0.0.1: Address already in use" in result.stderr


def test_push_pull_rollback_and_stop(xor, tmp_path):
    model, pulled = tmp_path / "and.json", tmp_path / "pulled.json"
    model.write_text(json.dumps(AND))
    pushed = xor.cli("push", model).stdout
    assert pushed.startswith("version 2") and xor.truth_table() == [0, 0, 0, 1]
    xor.cli("pull", pulled)
    assert xor.cli("rollback").stdout.startswith("version 3") and xor.truth_table() == [0, 1, 1, 0]
    assert xor.cli("push", pulled).stdout == pushed.replace("version 2", "version 4")
    assert "rollback to 1" in xor.cli("versions").stdout
    xor.cli("stop")
    assert "STOPPED" in xor.cli("status").stdout
    xor.cli("resume")
    assert json.loads(xor.cli("status", "--json").stdout)["stopped"] is False


def test_a_pushed_trial_is_confirmed_or_rolled_back(xor, tmp_path):
    model = tmp_path / "and.json"
    model.write_text(json.dumps(AND))
    xor.cli("push", model, "--trial", "1h")
    assert xor.cli("rollback").stdout.startswith("version 1")
    digest = xor.cli("push", model, "--trial", "1h").stdout.split()[-1]
    assert xor.cli("confirm", "0000").returncode == 1
    assert xor.cli("confirm", digest).stdout.startswith("version 2")


def test_commands_find_the_daemon_and_send_its_token_nowhere_else(xor, new_daemon):
    assert "version 1" in cli("status", "--url", xor.url).stdout
    assert cli("token", xor.config).stdout.strip() == xor.token
    other = new_daemon(XOR_CONFIG).start()
    assert "there are several" in cli("status").stderr
    other.stop()
    assert "no token for it" in cli("status", "--url", other.url).stderr


def test_the_demo_plays_itself_until_the_user_does_and_its_hints_work(tmp_path):
    screen = tmp_path / "screen.txt"
    with screen.open("w") as file:
        demo = subprocess.Popen([*COMMAND, "demo", "--port", "0"], stdout=file, cwd=tmp_path)
    try:
        wait_until(lambda: "a 1  b 0  ->  led 1" in screen.read_text())
        follow_hints(screen.read_text())
        url = re.search(r"http://[\d.:]+", screen.read_text())[0]
        subprocess.run([*COMMAND, "status", "--url", url], check=True, capture_output=True)
        wait_until(lambda: re.search(r"a 1  b (0  ->  led 0|1  ->  led 1)  \[version 2\]\n$", screen.read_text()))
    finally:
        demo.send_signal(signal.SIGINT)
        assert demo.wait(10) == 0
    assert list(Path(os.environ["TMPDIR"]).iterdir()) == []


def test_init_into_the_services_folder_says_how_to_start_the_service(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(demo, "SYSTEM_CONFIG", tmp_path / "config.toml")
    demo.init(Namespace(name="robot", folder=tmp_path))
    printed = capsys.readouterr().out
    assert "sudo systemctl enable --now pi-neuron" in printed and "sudo pi-neuron resume" in printed
    assert "--simulate" not in printed
