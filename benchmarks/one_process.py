"""The peers for lateness: a bare sleeping loop, and the same loop as a thread beside FastAPI.

Run as `python -m benchmarks.one_process [SOCKET]`. Measures between two lines on its input, and prints the result.
"""

import asyncio
import json
import os
import socket
import sys
import threading
import time
from collections.abc import AsyncIterator, Callable

from pi_neuron.daemon.loop_process import ask_for_real_time

PERIOD = 0.001


class Loop:
    def __init__(self) -> None:
        self.work: Callable[[], object] = lambda: None
        self.lateness: list[float] = []
        self.missed = 0

    def run(self) -> None:
        ask_for_real_time()
        due = time.monotonic()
        while True:
            time.sleep(max(due - time.monotonic(), 0))
            late = max(time.monotonic() - due, 0)
            self.work()
            self.lateness.append(late)
            skipped = int(late / PERIOD)
            due += (skipped + 1) * PERIOD
            self.missed += skipped


def serve(loop: Loop, listener: socket.socket) -> None:
    """Uploads and a stream, with no checks and no store: less work than the daemon's API does."""
    import numpy as np
    import uvicorn
    from fastapi import FastAPI, Request
    from fastapi.responses import StreamingResponse

    app = FastAPI()

    @app.put("/api/model")
    async def put_model(request: Request) -> None:
        layers = [(np.array(layer["weights"]), np.array(layer["biases"])) for layer in (await request.json())["layers"]]

        def forward() -> None:
            signal = np.zeros(layers[0][0].shape[1])
            for weights, biases in layers:
                signal = 1 / (1 + np.exp(-(weights @ signal + biases)))

        loop.work = forward

    @app.get("/api/stream")
    async def stream() -> StreamingResponse:
        async def events() -> AsyncIterator[str]:
            while True:
                yield f"data: {json.dumps({'missed': loop.missed})}\n\n"
                await asyncio.sleep(0.1)

        return StreamingResponse(events())

    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])


if __name__ == "__main__":
    loop = Loop()
    if sys.argv[1:]:
        threading.Thread(target=serve, args=(loop, socket.socket(fileno=int(sys.argv[1]))), daemon=True).start()
    threading.Thread(target=loop.run, daemon=True).start()
    input()
    loop.lateness, loop.missed = [], 0
    input()
    lateness = sorted(loop.lateness)
    print(json.dumps([lateness[int(0.99 * len(lateness))], loop.missed / (loop.missed + len(lateness))]), flush=True)
    os._exit(0)
