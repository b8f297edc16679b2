"""Accepts connections, and drops those that are silent, slow or in the way of a new one.

uvicorn's own limits do not do this. Its `limit_concurrency` answers 503 to everyone, a stop included, and still
accepts every connection. Its only timeout is for the pause after an answer, and a single byte cancels that.
"""

import asyncio
import socket
import ssl
import struct
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

MAX_CONNECTIONS = 128
BACKLOG = 2048
FIRST_REQUEST_WITHIN = 10.0
PATIENCE = 30.0
GRACE = 0.25  # seconds for which a new connection is never dropped, so that it can send its request
GRACE_STEPS = 5
POLL = 0.02
UNSENT_IN_KERNEL = 64 * 1024
_LAST_DATA_RECEIVED = struct.Struct("52xI")  # tcpi_last_data_recv of Linux's struct tcp_info, in milliseconds ago
KERNEL_TICK = 0.02  # more than the error of that figure


class ClientConnection:
    """One client's connection, from before its TLS handshake until it is closed."""

    def __init__(self, address: str) -> None:
        self.address = address
        self.is_new = True
        self.protections = 0  # how many requests in progress keep it from being dropped for a new one
        self.active_at = time.monotonic()
        self.closed = asyncio.get_running_loop().create_future()
        self._deadline = asyncio.timeout(FIRST_REQUEST_WITHIN)
        self._is_open = False
        self._client: socket.socket | None = None

    def allow(self, seconds: float | None) -> None:
        """Note progress, and drop the connection unless there is more within this time."""
        self.active_at = time.monotonic()
        if self._is_open and not self._deadline.expired():
            self._deadline.reschedule(None if seconds is None else asyncio.get_running_loop().time() + seconds)

    def last_heard_at(self) -> float:
        """Return the monotonic time by which the client's latest bytes had reached the kernel, read or not."""
        if self._client:
            with suppress(OSError):
                info = self._client.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _LAST_DATA_RECEIVED.size)
                return time.monotonic() - int(_LAST_DATA_RECEIVED.unpack(info)[0]) / 1000 + KERNEL_TICK
        return time.monotonic()

    def drop(self) -> None:
        self.allow(0)
        self._is_open = False

    async def run(self, client: socket.socket, protocol: asyncio.Protocol, tls: ssl.SSLContext | None) -> None:
        """Serve the client until it leaves or is dropped."""
        transport, ageing = None, asyncio.create_task(self._age())
        with suppress(OSError):  # a failed handshake, or the deadline
            async with self._deadline:
                self._is_open, self._client = True, client
                # Without this limit, the kernel would buffer megabytes for each client that does not read.
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, UNSENT_IN_KERNEL)
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, int(PATIENCE * 1000))
                loop = asyncio.get_running_loop()
                transport, _ = await loop.connect_accepted_socket(lambda: protocol, client, ssl=tls)
                await asyncio.shield(self.closed)
        self._is_open = False
        ageing.cancel()
        if transport and not self.closed.done():
            transport.abort()

    async def _age(self) -> None:
        # In steps, so that a stall of the event loop does not use up the grace before the request is read.
        for _ in range(GRACE_STEPS):
            await asyncio.sleep(GRACE / GRACE_STEPS)
        self.is_new = False


async def accept_connections(
    listener: socket.socket, new_protocol: Callable[[ClientConnection], asyncio.Protocol], tls: ssl.SSLContext | None
) -> NoReturn:
    """Accept every connection in turn. At the limit, an older one makes room for it."""
    listener.setblocking(False)
    listener.listen(BACKLOG)
    loop, connections = asyncio.get_running_loop(), dict[asyncio.Task[None], ClientConnection]()
    while True:
        try:
            client, address = await loop.sock_accept(listener)
        except OSError:  # the client has left, or the system is out of files
            await asyncio.sleep(POLL)
            continue
        while len(connections) >= MAX_CONNECTIONS:
            if task := _least_needed(connections):
                connections.pop(task).drop()
            else:
                await asyncio.sleep(POLL)
        connection = ClientConnection(address[0])
        task = asyncio.create_task(connection.run(client, new_protocol(connection), tls))
        connections[task] = connection
        task.add_done_callback(lambda done: connections.pop(done, None))


def _least_needed(connections: dict[asyncio.Task[None], ClientConnection]) -> asyncio.Task[None] | None:
    """Choose the connection to drop: the longest idle, among the addresses with at least the mean number open."""
    unprotected = {task: each for task, each in connections.items() if not each.protections}
    counts = Counter(each.address for each in unprotected.values())
    candidates = (
        task
        for task, each in unprotected.items()
        if not each.is_new and counts[each.address] * len(counts) >= len(unprotected)
    )
    return min(candidates, key=lambda task: connections[task].active_at, default=None)
