"""Queues for costly requests. They limit the memory in use, and leave threads free for commands."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial, wraps
from typing import ParamSpec, TypeVar

from fastapi import Request
from starlette.concurrency import run_in_threadpool

from pi_neuron.formats.model.json_text import MAX_BYTES
from pi_neuron.web.bodies import is_large, read_body

P = ParamSpec("P")
T = TypeVar("T")

LARGE_BODIES_AT_ONCE = 2

_READING = ThreadPoolExecutor(2, "reading")


def reading(route: Callable[P, T]) -> Callable[P, Awaitable[T]]:
    """Run a read-only route in a thread pool of its own, so that it cannot hold up a command."""

    @wraps(route)
    async def in_turn(*arguments: P.args, **options: P.kwargs) -> T:
        return await asyncio.wrap_future(_READING.submit(partial(route, *arguments, **options)))

    return in_turn


class ModelQueue:
    """Runs requests one at a time, for routes whose body may be as large as a model."""

    def __init__(self) -> None:
        self._room = asyncio.Semaphore(LARGE_BODIES_AT_ONCE)
        self._turn = asyncio.Lock()  # parsing takes many times the body's memory

    async def run(self, request: Request, work: Callable[[bytes], T]) -> T:
        """Read the body, and run `work` on it. Only a few large bodies are held at once; the others wait unread."""
        needs_room = is_large(request) and int(request.headers.get("content-length", 0)) <= MAX_BYTES
        async with self._room if needs_room else nullcontext():
            content = await read_body(request, MAX_BYTES)
            async with self._turn:
                return await run_in_threadpool(work, content)
