"""Lateness at 1 kHz during nonstop uploads, with ten streams open: python -m benchmarks.lateness"""

import json
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import httpx

from benchmarks import rig
from benchmarks.networks import random_network
from benchmarks.timing import duration, print_table
from pi_neuron.formats.model.model_json import dumps

SHAPE, SECONDS, STREAMS = "8-217-217-4", 10.0, 10  # 50,131 weights and biases
Result = tuple[float, float]  # p99, and the share of ticks missed


@contextmanager
def under_load(http: httpx.Client) -> Iterator[list[int]]:
    """Yields a list that gains an entry with each upload."""
    body, uploads, done = dumps(random_network(SHAPE)), list[int](), threading.Event()

    def upload() -> None:
        while not done.is_set():
            uploads.append(http.put("/api/model", content=body).raise_for_status().status_code)

    def follow() -> None:
        with http.stream("GET", "/api/stream") as response:
            for _ in response.iter_raw():
                if done.is_set():
                    return

    threads = [threading.Thread(target=job) for job in (upload, *[follow] * STREAMS)]
    for thread in threads:
        thread.start()
    try:
        while len(uploads) < 3 and threads[0].is_alive():
            time.sleep(0.1)
        uploads.clear()
        yield uploads
    finally:
        done.set()
        for thread in threads:
            thread.join()


class Peer:
    def __init__(self, stack: ExitStack, *descriptors: int) -> None:
        command = [sys.executable, "-m", "benchmarks.one_process", *map(str, descriptors)]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, pass_fds=descriptors, bufsize=0)
        stack.enter_context(self._process)
        stack.callback(self._process.kill)

    def begin(self) -> None:
        self._process.stdin.write(b"\n")

    def end(self) -> Result:
        with suppress(BrokenPipeError):
            self._process.stdin.write(b"\n")
        return tuple(json.loads(self._process.stdout.readline()))


def daemon_and_bare_loop() -> tuple[Result, Result, int]:
    """Both at once, under the same load."""
    with rig.daemon_for(rig.config_text(rate=1000), SHAPE) as daemon, ExitStack() as stack:
        bare = Peer(stack)
        rig.without_trace(daemon).start()
        with under_load(daemon.http) as uploads:
            first = daemon.state()["loop"]
            bare.begin()
            time.sleep(SECONDS)
            last = daemon.state()["loop"]
            missed, ran = last["missed"] - first["missed"], last["ticks"] - first["ticks"]
            return (last["late_p99_us"] / 1e6, missed / (missed + ran)), bare.end(), len(uploads)


def one_process() -> tuple[Result, int]:
    with socket.create_server(("127.0.0.1", 0)) as listener, ExitStack() as stack:
        peer = Peer(stack, listener.fileno())
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with httpx.Client(base_url=url, timeout=30, trust_env=False) as http, under_load(http) as uploads:
            peer.begin()
            time.sleep(SECONDS)
        return peer.end(), len(uploads)


def main() -> None:
    ours, bare, our_uploads = daemon_and_bare_loop()
    threaded, their_uploads = one_process()
    rows = [
        [name, f"{duration(p99)} ({p99 / ours[0]:.2f}x)", f"{missed:.2%}", uploads]
        for name, (p99, missed), uploads in (
            ("pi-neuron", ours, str(our_uploads)),
            ("a bare sleeping loop, same priority", bare, ""),
            ("FastAPI with a loop thread, same priority", threaded, str(their_uploads)),
        )
    ]
    title = f"{SECONDS:g} s at 1 kHz, with nonstop uploads of {SHAPE} and {STREAMS} streams open"
    print_table(title, ["", "p99 lateness", "ticks missed", "uploads"], rows)


if __name__ == "__main__":
    main()
