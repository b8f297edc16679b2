import subprocess
import sys

import pytest
from pydantic import SecretStr

from pi_neuron.config.load import load_config
from pi_neuron.errors import InvalidError
from pi_neuron.notify.delivery import Letter, deliver
from tests.daemons import XOR_CONFIG, cli
from tests.notify.inbox import SECRET, table

URL = f"json://127.0.0.1:1/{SECRET}"


def test_the_test_names_what_failed_by_number_alone(tmp_path, new_inbox):
    well, refusing = new_inbox(), new_inbox()
    refusing.status = 403
    lines = ["# the shed", well.url + " ", "", refusing.url, f"nosuch://127.0.0.1/{SECRET}"]
    (tmp_path / "urls").write_text("\r\n".join(lines), "utf-8-sig")
    (config := tmp_path / "config.toml").write_text(XOR_CONFIG + '[notify]\nurls_file = "urls"')
    checked = cli("check", config)
    assert "address 3: Apprise does not accept it" in checked.stderr
    assert not well.messages
    tested = cli("notify", config)
    assert tested.returncode == 1
    assert [line[:17] for line in tested.stdout.splitlines()] == [
        "address 1: sent",
        "address 2: FAILED",
        "address 3: FAILED",
    ]
    assert "This is a test" in well.text
    assert SECRET not in checked.stdout + checked.stderr + tested.stdout + tested.stderr


@pytest.mark.parametrize(
    "text",
    [
        f"[notify]\nurls = [{URL}]",
        f"[notify]\nurls = [“{URL}”]",
        f"[notify]\n{URL}",
        f'[notify]\nurls = ["json://127.0.0.1:1/",\n{SECRET}]',
        f'[notify]\nurls = ["{SECRET}"]',
        f'[notify]\nurls = [["{URL}"]]',
        f'[notify]\nurls = "{URL}, {URL}"',
        f'[notify]\nurl = "{URL}"',
        f'[notify]\nurls_file = "{URL}"',
        f'[notify]\nurls_file = ["{URL}"]',
        f'[notify]\n"{URL}" = true',
        f'[notify]\nurls = "{URL}"\nurls_file = "urls"',
        f'[[notify]]\nurls = "{URL}"',
        f'[inputs]\nurls = ["{URL}"]',
        f"[alerts]\nurls = {URL}",
    ],
)
def test_a_mistake_does_not_quote_the_address(tmp_path, text):
    (config := tmp_path / "config.toml").write_text(text + "\n" + XOR_CONFIG)
    with pytest.raises(InvalidError) as caught:
        load_config(config)
    assert SECRET not in str(caught.value)


def test_a_config_does_not_show_its_addresses(tmp_path):
    (path := tmp_path / "config.toml").write_text(XOR_CONFIG + table(URL))
    assert SECRET not in repr(load_config(path))


def test_the_daemon_imports_nothing_of_it_unasked():
    code = "import sys, pi_neuron.daemon.run, pi_neuron.daemon.supervisor, pi_neuron.web.server; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"apprise", "pi_neuron.notify", "pi_neuron.daemon.alerts"} & set(modules)


def test_a_message_that_is_too_long_keeps_its_newest_lines(inbox):
    body = "\n".join(["old " * 100] * 100 + ["newest"])
    assert list(deliver({1: Letter(SecretStr(inbox.url), "title", body)})) == [(1, None)]
    assert inbox.text.endswith("newest")
    assert 30_000 < len(inbox.text) <= 32_768  # Apprise's limit for json://
