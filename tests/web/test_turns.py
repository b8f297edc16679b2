"""A crowd of heavy requests, against the real routes and a service that stalls on demand."""

import asyncio
import threading
from unittest.mock import AsyncMock, Mock

import httpx
import pytest

from pi_neuron.errors import UnavailableError
from pi_neuron.web.app import create_app
from pi_neuron.web.turns import LARGE_BODIES_AT_ONCE
from tests.daemons import XOR


@pytest.fixture
def service():
    service = Mock(stopping=AsyncMock())
    service.tokens.access_of.return_value = "write"
    service.monitor.state.return_value = {}
    service.models.put.side_effect = UnavailableError("model", "it got through", "")
    return service


def client(service):
    transport = httpx.ASGITransport(create_app(service))
    return httpx.AsyncClient(transport=transport, base_url="http://test", headers={"Authorization": "Bearer any"})


async def stop_and_put(http):
    async with asyncio.timeout(20):
        assert (await http.post("/api/stop")).status_code == 200
        assert "it got through" in (await http.put("/api/model", json=XOR)).text


@pytest.mark.parametrize("path", ["history.csv", "changes", "neurons", "versions/1", "model", "preview"])
def test_no_crowd_of_readers_holds_up_a_stop_or_a_change(service, path, monkeypatch):
    release = threading.Event()

    def stall(*_):
        release.wait()
        raise UnavailableError("test", "it is over", "")

    service.past.read = service.history.changes = service.models.network = service.store.network = stall
    monkeypatch.setattr("pi_neuron.web.history_routes.preview", stall)

    async def scenario():
        async with client(service) as http:
            method = "POST" if path == "preview" else "GET"
            crowd = asyncio.gather(*(http.request(method, f"/api/{path}", json=XOR) for _ in range(60)))
            try:
                await asyncio.sleep(0.2)
                await stop_and_put(http)
            finally:
                release.set()
            assert {answer.status_code for answer in await crowd} == {503}

    asyncio.run(scenario())


def test_stalled_uploads_are_not_all_held_in_memory(service):
    async def scenario():
        release, begun = asyncio.Event(), []

        async def body():
            begun.append(True)
            yield b" " * 300_000
            await release.wait()

        async with client(service) as http:
            crowd = asyncio.gather(*(http.put("/api/model", content=body()) for _ in range(10)))
            await asyncio.sleep(0.2)
            await stop_and_put(http)
            assert len(begun) == LARGE_BODIES_AT_ONCE
            release.set()
            assert {answer.status_code for answer in await crowd} == {422}

    asyncio.run(scenario())


def test_query_options_give_no_warning(service):
    async def scenario():
        async with client(service) as http:
            assert (await http.get("/api/curve?name=tanh")).status_code == 200

    asyncio.run(scenario())
