"""uvicorn, on the socket that the supervisor holds."""

import asyncio
import gc
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from pi_neuron.service.service import Service
from pi_neuron.service.tls import tls_files
from pi_neuron.web.app import create_app
from pi_neuron.web.connections import ClientConnection, accept_connections
from pi_neuron.web.traffic import Traffic

_TICKS_PER_BEAT = 5  # uvicorn sleeps 0.1 s between ticks, on the monotonic clock


class _Protocol(H11Protocol):
    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self.app_state["connection"].closed.set_result(None)


class _Server(uvicorn.Server):
    def __init__(self, settings: uvicorn.Config, on_beat: Callable[[], None]) -> None:
        super().__init__(settings)
        self._on_beat = on_beat

    async def serve_on(self, listener: socket.socket) -> None:
        def new_protocol(connection: ClientConnection) -> _Protocol:
            return _Protocol(self.config, self.server_state, {"connection": connection})

        # uvicorn gets no socket of its own, since it would accept without limit.
        await asyncio.gather(self.serve([]), accept_connections(listener, new_protocol, self.config.ssl))

    async def on_tick(self, counter: int) -> bool:
        if counter % _TICKS_PER_BEAT == 0:
            self._on_beat()
        return await super().on_tick(counter)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # uvicorn must not replace this process's signal handlers


def serve(
    service: Service,
    listener: socket.socket,
    on_started: Callable[[], None],
    *,
    on_beat: Callable[[], None] = lambda: None,
) -> None:
    """Serve HTTP forever. The event loop calls `on_beat` twice a second, to show that it has not hung."""
    certificate, key = tls_files(service.config) or (None, None)
    settings = uvicorn.Config(
        Traffic(create_app(service)),
        ssl_certfile=certificate,
        ssl_keyfile=key,
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        lifespan="off",
        ws="none",
    )
    settings.load()
    gc.freeze()
    on_started()
    asyncio.run(_Server(settings, on_beat).serve_on(listener))
