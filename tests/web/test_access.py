import ssl
import subprocess

import httpx
import pytest

from tests.daemons import AND, XOR, XOR_CONFIG, cli, program
from tests.web.refusals import refusal

OPEN_TO_ALL = {"/health"}
ONLY_READS = {"/api/predict", "/api/preview", "/api/rules"}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def test_every_route_needs_the_token_and_every_write_the_full_one(new_daemon):
    daemon = new_daemon(XOR_CONFIG + "[api]\nread_only_token = true\n", XOR).start()
    read_only = daemon.cli("token", "--read-only").stdout.strip()
    with httpx.Client(base_url=daemon.url, trust_env=False) as anyone:
        assert anyone.get("/health").status_code == 200
        paths = anyone.get("/openapi.json").json()["paths"]
        requests = [(method, path) for path in paths.keys() - OPEN_TO_ALL for method in paths[path]]
        assert len(requests) > 15
        for method, path in requests:
            url = path.format(name="a", number=1)
            for headers in ({}, bearer("wrong"), {"Authorization": b"Bearer \xff"}, {"Authorization": "Bearer"}):
                refusal(anyone.request(method, url, headers=headers), 401)
            with anyone.stream(method, url, headers=bearer(read_only)) as response:
                assert (response.status_code == 403) == (method != "get" and path not in ONLY_READS), path


def test_the_token_is_private_and_stays_out_of_the_journal(xor):
    assert (xor.state_dir / "token").stat().st_mode & 0o777 == 0o600
    assert xor.state_dir.stat().st_mode & 0o777 == 0o700
    token = xor.token
    assert xor.restart().token == token
    assert token not in xor.journal()


def test_rotation_takes_effect_at_once_and_ends_open_streams(xor):
    with xor.http.stream("GET", "/api/stream") as stream:
        new = xor.cli("token", "--rotate").stdout.strip()
        assert b'data: {"version":1' in stream.read()
    refusal(xor.http.get("/api/state"), 401)
    assert xor.http.get("/api/state", headers=bearer(new)).status_code == 200


def test_a_token_from_the_environment_is_used_unless_empty(new_daemon, monkeypatch):
    daemon = new_daemon(XOR_CONFIG, XOR)
    monkeypatch.setenv("PI_NEURON_TOKEN", " ")
    result = cli(*daemon.arguments)
    assert (result.returncode, "the token is empty" in result.stderr) == (1, True)
    monkeypatch.setenv("PI_NEURON_TOKEN", "from-the-environment")
    assert daemon.start().state()["version"] == 1
    assert daemon.cli("token", "--rotate").returncode == 1
    assert not (daemon.state_dir / "token").exists()


def test_tls(new_daemon):
    daemon = new_daemon(XOR_CONFIG + '[api]\ntls_cert = "cert.pem"\ntls_key = "key.pem"\n', XOR)
    assert "api.tls_cert" in cli("check", daemon.config).stderr
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=pi"
    command = [program("openssl"), *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=daemon.folder, check=True, capture_output=True)
    daemon.start(verify=ssl.create_default_context(cafile=daemon.folder / "cert.pem"))
    assert daemon.url.startswith("https://")
    assert daemon.http.put("/api/model", json=AND).json()["version"] == 2
    assert "version 2" in daemon.cli("status").stdout
    with pytest.raises(httpx.TransportError):
        daemon.http.get(daemon.url.replace("https", "http") + "/health")
