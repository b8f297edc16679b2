"""Connections and bodies that take too long, with the limits cut to a moment."""

import asyncio
import socket

import pytest
from fastapi import Request

from pi_neuron.errors import InvalidError
from pi_neuron.web import bodies, connections


def test_a_connection_that_sends_no_request_is_dropped(monkeypatch):
    monkeypatch.setattr(connections, "FIRST_REQUEST_WITHIN", 0.05)

    async def scenario():
        with socket.create_server(("127.0.0.1", 0)) as listener:
            server = asyncio.create_task(connections.accept_connections(listener, lambda _: asyncio.Protocol(), None))
            reader, writer = await asyncio.open_connection(*listener.getsockname())
            assert await asyncio.wait_for(reader.read(), 5) == b""
            writer.close()
            server.cancel()
            await asyncio.wait([server])

    asyncio.run(scenario())


def test_a_body_that_trickles_is_refused(monkeypatch):
    monkeypatch.setattr(bodies, "SILENCE", 0.2)

    async def trickle():
        await asyncio.sleep(0.01)
        return {"type": "http.request", "body": b" ", "more_body": True}

    with pytest.raises(InvalidError, match="bytes arrived"):
        asyncio.run(asyncio.wait_for(bodies.read_body(Request({"type": "http", "headers": []}, trickle)), 5))
