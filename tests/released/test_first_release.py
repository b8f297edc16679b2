"""A state folder and a recording that the first release wrote. Never change the files beside this one."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.daemons import cli

HERE = Path(__file__).parent


def test_its_state_folder_opens_whole(new_daemon):
    daemon = new_daemon("")
    for name in ("config.toml", "model.json"):
        shutil.copy(HERE / name, daemon.folder)
    (daemon.state_dir / "history").mkdir(parents=True)
    recording = shutil.copy(HERE / "history.csv", daemon.state_dir / "history" / "000001-20270102T143500Z.csv")
    with closing(sqlite3.connect(daemon.state_dir / "store.sqlite3")) as db:
        db.executescript((HERE / "store.sql").read_text())

    state = daemon.start().set(temp=15)
    assert (state["version"], state["stopped"], state["latched"]) == (1, True, ["heater:temp:above"])
    assert state["inputs"]["target"]["value"] == 22
    assert daemon.stop() == 0
    assert Path(recording).read_bytes() == (HERE / "history.csv").read_bytes()
    assert cli("replay", daemon.config, *sorted(daemon.state_dir.glob("history/*.csv"))).returncode == 0


def test_its_recording_replays_exactly():
    heater = json.loads(cli("replay", HERE / "config.toml", HERE / "history.csv", "--json").stdout)["outputs"]["heater"]
    assert (heater["differing_rows"], heater["replayed"]) == (0, heater["recorded"])
    assert heater["recorded"]["switches"] == 6
