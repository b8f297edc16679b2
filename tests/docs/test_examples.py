"""The manual's shell and Python examples run, each page's in one folder and against one simulated daemon."""

import ast
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from onnx import TensorProto, helper, save

from pi_neuron.demos.kettle.world import KettleWorld
from tests.daemons import AND, COMMAND, XOR, XOR_CONFIG, cli, program
from tests.docs.pages import PAGES, Page, commands_in, script_of

START = Page("docs/start.md")
USUAL_URL = "http://127.0.0.1:8080"
PROGRAMS = {"cd", "curl", "printf"}
# Not `safe` or `doctor`, which reach real pins, nor `demo` or `bench`, which are long and have their own tests.
COMMANDS = {"init", "check", "wiring", "convert", "rule", "train", "predict", "replay", "token"}
COMMANDS |= {"status", "push", "confirm", "pull", "versions", "rollback", "stop", "resume"}
SET_UP_ALREADY = re.compile(r"^(\. \.venv/bin/activate|pip install onnx\b.*)\n", re.MULTILINE)


def starts_a_daemon(words):
    return words[:2] == ["pi-neuron", "run"] and "--simulate" in words


def may_run(words, commands=COMMANDS):
    """Only what is known to stay inside the test's folder and daemon."""
    if any(re.search(r"(^|[>=])[/~]|\.\.|://|^--url", word.replace(USUAL_URL, "URL")) for word in words):
        return False
    if "DIGEST" in words:  # the reader fills it in
        return False
    return words[0] in PROGRAMS or starts_a_daemon(words) or (words[0] == "pi-neuron" and words[1] in commands)


def imports_only_ours(source):
    nodes = list(ast.walk(ast.parse(source)))
    names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return {name.partition(".")[0] for name in names} <= {"pi_neuron", "numpy", *sys.stdlib_module_names}


def examples_of(page):
    """Each (language, source, output shown) that needs no Pi, no other machine and no outside software."""
    for language, block in page.blocks("sh", "console", "python"):
        if language == "python":
            if imports_only_ours(block):
                yield language, block, None
            continue
        script, shown = script_of(language, block)
        script = SET_UP_ALREADY.sub("", script)
        if all(map(may_run, commands_in(script))):
            yield "sh", script, shown


class Reader:
    """Has the files that pages speak of: an XOR config.toml and model.json, a candidate.json and a model.onnx."""

    def __init__(self, page, new_daemon, monkeypatch):
        self.daemon = new_daemon(XOR_CONFIG, XOR)
        folder = self.daemon.folder
        monkeypatch.chdir(folder)
        shutil.copy(new_daemon(XOR_CONFIG, AND).model, "candidate.json")
        if "model.onnx" in page.code():
            self._bring_an_onnx_model(page)
        elif page.name in ("docs/model-format.md", "docs/tables.md"):  # both work on the model that the first shows
            self.daemon.model.write_text(Page("docs/model-format.md").blocks("json")[0][1], "utf-8")

        launcher = folder / "bin" / "pi-neuron"
        launcher.parent.mkdir()
        launcher.write_text(f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n')
        launcher.chmod(0o755)
        monkeypatch.setenv("PATH", f"{launcher.parent}:{os.environ['PATH']}")
        # Named, so that no command looks for a daemon and finds an installed one.
        monkeypatch.setenv("STATE_DIRECTORY", str(self.daemon.state_dir))
        monkeypatch.setenv("no_proxy", "*")

    def _bring_an_onnx_model(self, page):
        """With a config that has the page's names for its columns."""
        inputs, outputs = (
            re.search(rf"--{side} ([\w,]+)", page.code())[1].split(",") for side in ("inputs", "outputs")
        )
        tables = [f'[inputs.{name}]\ntype = "remote"\n' for name in inputs]
        self.daemon.config.write_text("".join(tables + [f'[outputs.{name}]\ntype = "value"\n' for name in outputs]))
        x, y = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, len(columns)])
            for name, columns in (("x", inputs), ("action", outputs))
        )
        shape = [len(inputs), len(outputs)]
        weights = helper.make_tensor("w", TensorProto.FLOAT, shape, [0.5] * shape[0] * shape[1])
        graph = helper.make_graph([helper.make_node("MatMul", ["x", "w"], [y.name])], "model", [x], [y], [weights])
        save(helper.make_model(graph), "model.onnx")

    def follow(self, page):
        for language, source, shown in examples_of(page):
            if language == "python":
                exec(source, {})
            else:
                printed = self.type(source)
                assert shown in (None, printed)
            if self.daemon.process:
                self.daemon.http.delete("/api/trial")  # a reader would watch it run out

    def type(self, script):
        commands = commands_in(script)
        if starts_a_daemon(commands[-1]):
            self.type(script[: script.rindex("pi-neuron run")] + "true")
            self.daemon.arguments = [*commands[-1][1:], "--port", "0"]
            self.daemon.start()
            return ""
        needs_daemon = re.search(r"curl|pi-neuron (?!init|check|wiring|convert|rule|train|tune|prove|predict)", script)
        if needs_daemon and not self.daemon.process:
            self.daemon.start()
        if "curl" in script:
            script = f'curl() {{ {shlex.quote(program("curl"))} --disable --fail "$@"; }}\n{script}'
        if self.daemon.process:
            script = script.replace(USUAL_URL, self.daemon.url)
        done = subprocess.run(["bash", "-eo", "pipefail", "-c", script], capture_output=True, text=True, timeout=100)
        assert done.returncode == 0, f"{script}\n{done.stderr}"
        return done.stdout


@pytest.fixture
def follow(new_daemon, monkeypatch):
    def follow(page):
        reader = Reader(page, new_daemon, monkeypatch)
        reader.follow(page)
        return reader

    return follow


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.name != START.name and any(examples_of(page))], ids=lambda page: page.name
)
def test_the_examples_run(page, follow):
    follow(page)


def record_the_simulated_kettle(path):
    """Write a step test of the demo's kettle. `explore` would record one in real time, which takes a minute."""
    kettle, rows = KettleWorld(), ["time,temp,heater"]
    for tick in range(1200):
        heater = float(tick % 400 in range(50, 200))
        rows.append(f"{tick / 10},{kettle.measure()['temp']},{heater}")
        kettle.move(0.1, {"heater": heater})
    Path(path).write_text("\n".join(rows), "utf-8")


def test_the_start_page_leads_from_an_empty_folder_to_a_trial_of_proved_weights(new_daemon, monkeypatch):
    reader = Reader(START, new_daemon, monkeypatch)
    reader.daemon.model.unlink()
    configs = iter(START.configs())
    for language, block in START.blocks("toml", "sh", "console"):
        script, shown = script_of(language, block)
        if language == "toml":
            reader.daemon.config.write_text(next(configs), "utf-8")
        elif script.startswith("pi-neuron explore"):
            record_the_simulated_kettle(script.split()[-1])
        elif all(may_run(words, COMMANDS | {"tune", "prove", "set"}) for words in commands_in(script)):
            assert shown in (None, reader.type(script))
    assert reader.daemon.state()["trial"]


@pytest.mark.parametrize(
    ("block", "failure"),
    [
        ("sh\npi-neuron check absent.toml\nprintf done", "absent.toml"),
        (f"sh\ncurl {USUAL_URL}/api/state", "401"),
        ("console\n$ printf '1\\n'\n2", "assert"),
        ("python\nfrom pi_neuron import absent", "absent"),
    ],
)
def test_a_wrong_example_fails(block, failure, follow):
    with pytest.raises((AssertionError, ImportError), match=failure):
        follow(Page("README.md", f"```{block}\n```"))


@pytest.mark.parametrize(
    "line",
    [
        "sudo pi-neuron status",
        "pi-neuron run config.toml",
        "pi-neuron demo xor --hardware",
        "pi-neuron check config.toml && pi-neuron safe config.toml",
        "pi-neuron init xor /etc/pi-neuron",
        "curl https://shed.local:8080/api/state",
        'printf "$(ssh shed.local true)"',
    ],
)
def test_what_would_reach_pins_or_the_system_is_not_run(line):
    assert not any(examples_of(Page("README.md", f"```sh\n{line}\n```")))


def test_a_copy_of_the_state_folder_restores_weights_token_and_stop(xor, tmp_path):
    """The steps under "Backup and restore", without systemd."""
    xor.http.put("/api/model", json=AND).raise_for_status()
    assert xor.cli("stop").returncode == 0
    before = xor.token, xor.state()["digest"], True
    assert xor.stop() == 0
    shutil.copytree(xor.state_dir, tmp_path / "backup")

    Path(xor.state_dir, "store.sqlite3").write_text("damaged")
    assert "the store is damaged" in cli(*xor.arguments).stderr
    xor.state_dir.rename(tmp_path / "damaged")
    shutil.copytree(tmp_path / "backup", xor.state_dir)
    state = xor.start().state()
    assert (xor.token, state["digest"], state["stopped"]) == before
