"""The events of the stream. Each is made once, however many clients follow it."""

import asyncio
import time

import orjson
from starlette.concurrency import run_in_threadpool

from pi_neuron.loop import clock
from pi_neuron.service.history.recent import wall_clock_offset
from pi_neuron.service.models.given import present_inputs
from pi_neuron.service.models.neurons import Neurons, look_inside
from pi_neuron.service.service import Service

INTERVAL = 0.1
# Computing the neurons' values for a large network may take at most this share of a core.
LOOKING_SHARE = 0.1


class Feed:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._making = asyncio.Lock()
        self._events: dict[bool, tuple[int, bytes]] = {}
        self._neurons: Neurons | None = None
        self._look_again_at = 0.0

    async def event(self, detail: bool) -> bytes:
        async with self._making:
            beat = int(time.monotonic() / INTERVAL)
            if self._events.get(detail, (None,))[0] != beat:
                extras = await self._detail() if detail else {}
                content = orjson.dumps(vars(self._service.monitor.state()) | extras, option=orjson.OPT_SERIALIZE_NUMPY)
                self._events[detail] = beat, b"data: " + content + b"\n\n"
            return self._events[detail][1]

    async def next_beat(self) -> None:
        await asyncio.sleep(INTERVAL - time.monotonic() % INTERVAL + 0.001)

    async def _detail(self) -> dict[str, object]:
        service = self._service
        return {
            "neurons": await self._recent_neurons(),
            "scene": service.scene() if service.scene else None,
            "hand_set": sorted(service.controls.touched),
            "time": clock.now() + wall_clock_offset(),
        }

    async def _recent_neurons(self) -> Neurons | None:
        service, known = self._service, self._neurons
        if (network := service.models.running().network) is None:
            return None
        inputs, started = present_inputs(network, service.config, service.shared), time.monotonic()
        if not (known and known.digest == network.digest and (known.inputs == inputs or started < self._look_again_at)):
            self._neurons = await run_in_threadpool(look_inside, network, service.config, inputs)
            self._look_again_at = started + (time.monotonic() - started) / LOOKING_SHARE
        return self._neurons
