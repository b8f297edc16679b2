"""Silent, slow and many clients, against a real daemon with systemd's usual limit of 1,024 files."""

import resource
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import psutil
import pytest

from pi_neuron.web.connections import MAX_CONNECTIONS
from pi_neuron.web.traffic import AT_ONCE, MAX_STREAMS
from tests.daemons import AND, XOR, XOR_CONFIG, program, wait_until
from tests.web.crowds import connect, crowd, has_answer, is_dropped, request
from tests.web.refusals import refusal


def start(new_daemon, with_tls=False):
    daemon = new_daemon(XOR_CONFIG + '[api]\ntls_cert = "cert.pem"\ntls_key = "key.pem"\n' * with_tls, XOR)
    daemon.tls = None
    if with_tls:
        make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=pi"
        command = [program("openssl"), *make.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run(command, cwd=daemon.folder, check=True, capture_output=True)
        daemon.tls = ssl.create_default_context(cafile=daemon.folder / "cert.pem")
    daemon.api = psutil.Process(daemon.start(verify=daemon.tls or True).api_pid())
    daemon.api.rlimit(resource.RLIMIT_NOFILE, (1024, 1024))
    return daemon


def newcomer(daemon):
    options = {"headers": daemon.http.headers, "verify": daemon.tls or True, "trust_env": False, "timeout": 20}
    return httpx.Client(base_url=daemon.url, **options)


def assert_a_stop_gets_in(daemon):
    with newcomer(daemon) as http:
        assert http.post("/api/stop").json()["stopped"]
    assert daemon.api.num_fds() < 4 * MAX_CONNECTIONS


def put_large_model(daemon):
    """About 2 MB of JSON."""
    random, sizes = np.random.default_rng(0), [(300, 2), (300, 300), (1, 300)]
    layers = [{"weights": random.normal(size=size).tolist(), "biases": [0] * size[0]} for size in sizes]
    daemon.http.put("/api/model", json=XOR | {"layers": layers}).raise_for_status()


@pytest.mark.parametrize("with_tls", [False, True])
def test_silent_clients_that_reconnect_keep_out_neither_a_stop_nor_the_store(new_daemon, with_tls):
    daemon = start(new_daemon, with_tls)
    with connect(daemon, request(daemon, "GET /api/stream"), daemon.tls) as stream:
        stream.recv(1)
        with crowd(daemon, 1100, reconnect=True):
            assert_a_stop_gets_in(daemon)
            with newcomer(daemon) as http:
                assert http.put("/api/model", json=AND).json()["version"] == 2
            assert not is_dropped(stream)
    assert "Traceback" not in daemon.journal()


@pytest.mark.parametrize("with_tls", [False, True])
def test_no_kind_of_slow_client_keeps_out_a_stop(new_daemon, with_tls):
    daemon = start(new_daemon, with_tls)
    for sends in (
        b"GET /health HTTP/1.1\r\nHost: te",
        request(daemon, "GET /health", token=False),
        request(daemon, "GET /swagger/swagger-ui-bundle.js", token=False),
        request(daemon, "POST /api/stop", "Content-Length: 100", token=False),
        request(daemon, "PUT /api/inputs", "Content-Length: 100") + b"{",
        request(daemon, "PUT /api/model", "Content-Length: 1000000") + b"{",
        request(daemon, "GET /api/stream"),
    ):
        with crowd(daemon, MAX_CONNECTIONS + 30, sends, daemon.tls, reconnect=True):
            assert_a_stop_gets_in(daemon)
    with newcomer(daemon) as http:
        assert not http.post("/api/resume").json()["stopped"]
    wait_until(lambda: daemon.api.num_fds() < 30)
    assert "Traceback" not in daemon.journal()


def test_clients_that_never_read_a_large_answer_take_bounded_memory(new_daemon):
    daemon = start(new_daemon)
    put_large_model(daemon)
    before = daemon.api.memory_info().rss
    with crowd(daemon, 100, request(daemon, "GET /api/model")) as clients:
        wait_until(lambda: sum(map(has_answer, clients)) >= 40, 60)
        assert daemon.api.memory_info().rss < before + 60e6
        assert_a_stop_gets_in(daemon)


def test_many_clients_that_do_read_all_get_the_whole_answer(new_daemon):
    daemon = start(new_daemon)
    put_large_model(daemon)
    whole = daemon.http.get("/api/model").content
    with ThreadPoolExecutor(20) as pool:
        assert all(pool.map(lambda _: daemon.http.get("/api/model").content == whole, range(20)))


def test_a_stream_past_the_limit_is_told_so(new_daemon):
    daemon = start(new_daemon)
    with crowd(daemon, MAX_STREAMS, request(daemon, "GET /api/stream")) as clients:
        assert {client.recv(12) for client in clients} == {b"HTTP/1.1 200"}
        assert "open already" in refusal(daemon.http.get("/api/stream"), 503)


def test_a_change_whose_client_leaves_the_queue_never_runs(new_daemon):
    daemon = start(new_daemon)
    daemon.http.post("/api/stop")
    unfinished = request(daemon, "PUT /api/inputs", "Content-Length: 100", "Expect: 100-continue")
    with crowd(daemon, AT_ONCE["changes"], unfinished) as clients:
        # The daemon asks for a body only once the request has its turn, so now the queue is full.
        assert {client.recv(12) for client in clients} == {b"HTTP/1.1 100"}
        with connect(daemon, request(daemon, "POST /api/resume")) as leaver:
            leaver.shutdown(socket.SHUT_WR)
            assert leaver.recv(1) == b""
    assert daemon.set(a=1)["stopped"]
