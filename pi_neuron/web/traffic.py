"""Bounds the requests in progress and the answers that wait to be read, on every route. A stop passes at once."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from fastapi import FastAPI, Request
from starlette.types import Message, Receive, Scope, Send

from pi_neuron.errors import UnavailableError
from pi_neuron.web.access import access_of
from pi_neuron.web.bodies import is_large
from pi_neuron.web.connections import PATIENCE, POLL, ClientConnection
from pi_neuron.web.responses import problem_response

# Each kind of request has a queue of its own, so a crowd of one kind holds up no other.
# With the streams, these must leave about half of the connections free to be dropped for new ones.
AT_ONCE = {"pages": 8, "reads": 4, "predictions": 4, "previews": 4, "uploads": 4, "changes": 16}
MAX_STREAMS = 32
# These routes need no thread and no body, and their answers are small.
NEVER_QUEUED = {"/api/stop", "/api/state", "/health"}

PIECE = 64 * 1024
MAX_UNSENT = 16_000_000
STALLED_AFTER = 1.0


class Traffic:
    """ASGI middleware, outside the whole application."""

    def __init__(self, app: FastAPI) -> None:
        self._app = app
        self._queues = {kind: asyncio.Semaphore(count) for kind, count in AT_ONCE.items()}
        self._streams = asyncio.Semaphore(MAX_STREAMS)
        self._unsent: dict[ClientConnection, int] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection: ClientConnection = scope["state"]["connection"]
        connection.allow(None)
        kind = _kind_of(Request({**scope, "app": self._app}))
        if kind == "streams" and self._streams.locked():
            connection.allow(PATIENCE)
            error = UnavailableError("stream", f"{MAX_STREAMS} are open already", "close one, or poll /api/state")
            return await problem_response(error, 503)(scope, receive, send)

        with suppress(_AbandonedError), ExitStack() as turn, ExitStack() as answer:
            if queue := self._streams if kind == "streams" else self._queues.get(kind):
                await _wait_for_turn(queue, connection)
                turn.callback(queue.release)
            if kind != "pages":
                turn.enter_context(_protected(connection))

            async def send_in_pieces(message: Message) -> None:
                if kind in self._queues and kind != "pages" and (size := _stated_size(message)) > PIECE:
                    await self._make_room(size, connection)
                    self._unsent[connection] = size
                    answer.callback(self._unsent.pop, connection, None)
                # From here the client sets the pace, so it must not keep others waiting.
                if kind != "streams":
                    turn.close()
                for piece in _pieces(message):
                    connection.allow(PATIENCE)
                    await send(piece)
                if kind != "streams" and message.get("more_body") and connection.closed.done():
                    raise _AbandonedError  # or the rest of the file would be read for nobody

            await self._app(scope, receive, send_in_pieces)
        return None

    async def _make_room(self, size: int, connection: ClientConnection) -> None:
        """Wait until an answer of this size may be held, dropping clients that have stopped reading theirs."""
        while self._unsent and sum(self._unsent.values()) + size > MAX_UNSENT and not connection.closed.done():
            slowest = min(self._unsent, key=lambda each: each.active_at)
            if time.monotonic() - slowest.active_at > STALLED_AFTER:
                slowest.drop()
            await asyncio.sleep(POLL)


class _AbandonedError(Exception):
    """The client has left."""


def _kind_of(request: Request) -> str:
    path = request.scope["path"]
    if path in NEVER_QUEUED:
        return "immediate"
    if not (access := access_of(request)):
        return "pages"
    if kind := {"/api/stream": "streams", "/api/predict": "predictions", "/api/preview": "previews"}.get(path):
        return kind
    if request.method == "GET" or access != "write":
        return "reads"
    return "uploads" if is_large(request) else "changes"


async def _wait_for_turn(queue: asyncio.Semaphore, connection: ClientConnection) -> None:
    """A request leaves the queue with its client, so no queue is longer than the limit on connections."""
    if not queue.locked():
        await queue.acquire()
        return
    turn = asyncio.create_task(queue.acquire())
    await asyncio.wait([turn, connection.closed], return_when=asyncio.FIRST_COMPLETED)
    if turn.cancel():
        raise _AbandonedError


@contextmanager
def _protected(connection: ClientConnection) -> Iterator[None]:
    connection.protections += 1
    try:
        yield
    finally:
        connection.protections -= 1


def _stated_size(message: Message) -> int:
    return int(dict(message.get("headers", ())).get(b"content-length", 0))


def _pieces(message: Message) -> Iterator[Message]:
    """Given a large body whole, the transport would copy it, and hide whether the client reads."""
    body = message.get("body", b"")
    if len(body) <= PIECE:
        yield message
        return
    for start in range(0, len(body), PIECE):
        more = start + PIECE < len(body) or message.get("more_body", False)
        yield {**message, "body": body[start : start + PIECE], "more_body": more}
