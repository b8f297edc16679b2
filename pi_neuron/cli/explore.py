"""`pi-neuron explore`: start or rejoin the daemon's step test, follow it, and write its recording."""

import json
import sys
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from pi_neuron import files
from pi_neuron.cli.client import Client
from pi_neuron.cli.targets import require_writable_folder
from pi_neuron.errors import InvalidError, UnavailableError

ROUTE = "/api/exploring"
LOOK_INTERVAL = 0.5
# The recording ends with the daemon, so it is saved on the way: after this many seconds, and each quarter more.
FIRST_SAVE, SAVE_GROWTH = 60.0, 1.25
RUNS_ON = "Ctrl-C ends it. If this terminal closes, it goes on: run the same command to come back."


def explore(arguments: Namespace) -> int:
    target, client = arguments.output, Client.for_arguments(arguments)
    _require_writable(target)
    job = client.json("GET", ROUTE)
    if arguments.fetch:
        _save(client, target)
        print(f"Wrote {target}. The test's status: {job['status']}.")
        return 0
    if job["status"] == "running":
        print(f"A step test is running already. {RUNS_ON}", flush=True)
    elif job["status"] in ("done", "failed") and job["rows"] and not job["fetched"]:
        print("The last step test ended unwatched. Here is its result; run this again for a new one.")
    else:
        client.json("POST", ROUTE, json.dumps({"patience": arguments.patience}).encode())
        print(f"The step test has started. {RUNS_ON}", flush=True)
    try:
        job = _follow(client, target)
    except KeyboardInterrupt:
        job = client.json("DELETE", ROUTE)
        _finish(client, target, job)
        raise
    _finish(client, target, job)
    return 0 if job["status"] == "done" else 1


def _follow(client: Client, target: Path) -> dict[str, Any]:
    """Show progress until the test ends: a bar on a terminal, and a line for each step."""
    doing, save_at = None, FIRST_SAVE
    with tqdm(total=1, bar_format="{percentage:3.0f}%|{bar}| {desc}", leave=False, disable=None) as bar:
        while (job := client.json("GET", ROUTE))["status"] == "running":
            value = client.json("GET", "/api/state")["inputs"][job["hold"]]["value"]
            reading = "fault" if value is None else f"{value:.4g}"
            now = f"{tqdm.format_interval(job['seconds'])}  {job['hold']} {reading}"
            bar.n = job["progress"]
            bar.set_description_str(now)
            if job["doing"] != doing:
                doing = job["doing"]
                bar.write(f"{now}: {doing}", sys.stderr)
            if job["seconds"] > save_at and job["rows"]:
                _save(client, target)
                save_at = job["seconds"] * SAVE_GROWTH
            time.sleep(LOOK_INTERVAL)
    if job["status"] == "idle":
        raise UnavailableError("exploring", "the daemon's API restarted, which ended the test", "explore again")
    return dict(job)


def _finish(client: Client, target: Path, job: dict[str, Any]) -> None:
    if job["rows"]:
        _save(client, target)
        print(f"Wrote {job['rows']:,} rows, over {tqdm.format_interval(job['seconds'])}, to {target}.")
    if job["status"] == "done":
        print(f"Next: pi-neuron tune CONFIG {target} -o tuned.json")
    else:
        print(f"error: {job['error']}" if job["error"] else "The test was cancelled.", file=sys.stderr)


def _save(client: Client, target: Path) -> None:
    files.write_atomically(target, client.request("GET", f"{ROUTE}.csv"))


def _require_writable(target: Path) -> None:
    """Find out now, and not after a test of days."""
    if target.suffix.lower() in (".toml", ".json") or (target.exists() and not target.is_file()):
        raise InvalidError(str(target), "this is no name for a recording", "give -o one such as steps.csv")
    require_writable_folder(target, "-o")
