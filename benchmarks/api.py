"""HTTP requests and commands against a daemon at 50 Hz: python -m benchmarks.api"""

import http.client
import sqlite3
import subprocess
from collections.abc import Callable
from contextlib import closing
from functools import partial

from benchmarks import rig
from benchmarks.networks import random_network
from benchmarks.timing import duration, print_table, race
from pi_neuron.formats.model.model_json import dumps
from tests.daemons import COMMAND, Daemon

SHAPES = ("8-16-4", "8-217-217-4", "8-690-690-4")
PATCH = b'[{"op": "replace", "path": "/layers/0/weights/1/0", "value": 2.5}]'
QUESTION = b'{"inputs": {%s}}' % b", ".join(b'"x%d": 1' % index for index in range(8))


def requests_to(daemon: Daemon, connection: http.client.HTTPConnection, model: bytes) -> dict[str, Callable[[], None]]:
    def request(method: str, path: str, body: bytes | None = None) -> None:
        connection.request(method, path, body, {"Authorization": f"Bearer {daemon.token}"})
        response = connection.getresponse()
        content = response.read()
        assert response.status == 200, content

    bodies = {
        "PUT /api/model": model,
        "PATCH /api/model": PATCH,
        "GET /api/model": None,
        "GET /api/state": None,
        "PUT /api/inputs/x0": b'{"value": 1}',
        "POST /api/predict": QUESTION,
        "GET /api/neurons": None,
        "GET /api/map?output=y0&x=x0&y=x1": None,
        "GET /metrics": None,
        "PATCH /api/model?trial=1m": PATCH,  # last, since a trial shuts out the other writes
    }
    return {name: partial(request, *name.split(), body) for name, body in bodies.items()}


def commit_of(database: sqlite3.Connection, model: bytes) -> None:
    with database:
        database.execute("INSERT INTO models VALUES (?)", (model,))


def measure(shape: str) -> dict[str, float]:
    model = dumps(random_network(shape))
    with rig.daemon_for(rig.config_text(), shape) as daemon:
        rig.without_trace(daemon).start()
        connection = http.client.HTTPConnection(daemon.url.removeprefix("http://"))
        with closing(sqlite3.connect(daemon.folder / "peer.sqlite3")) as database, closing(connection):
            database.execute("CREATE TABLE models (json)")
            requests = requests_to(daemon, connection, model)
            first = {
                "one SQLite commit": partial(commit_of, database, model),
                "PUT /api/model": requests.pop("PUT /api/model"),
            }
            times = race(first, 1.0)
            for name, request in requests.items():
                times |= race({name: request}, 0.3)
        daemon.http.delete("/api/trial")
        for words in (["status"], ["pull"], ["push", daemon.model], ["check", daemon.config]):
            where = [] if words[0] == "check" else ["--state-dir", daemon.state_dir]
            run = partial(subprocess.run, [*COMMAND, *words, *where], check=True, stdout=subprocess.DEVNULL)
            times |= race({f"pi-neuron {words[0]}": run}, 0)
    return times


def main() -> None:
    results = [measure(shape) for shape in SHAPES]
    rows = [[name, *(duration(result[name]) for result in results)] for name in results[0]]
    print_table("Requests, until the answer (a change then runs), and whole commands", ["", *SHAPES], rows)


if __name__ == "__main__":
    main()
