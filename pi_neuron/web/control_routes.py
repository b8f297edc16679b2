"""Inputs, overrides, stop and resume. Each answers with the state after the change."""

from fastapi import APIRouter, Request, Response
from pydantic import Field, TypeAdapter
from starlette.concurrency import run_in_threadpool

from pi_neuron.service.state import State
from pi_neuron.validation import Number, PositiveDuration, Strict
from pi_neuron.web.access import Writer
from pi_neuron.web.bodies import described, read_json
from pi_neuron.web.responses import json_response

router = APIRouter(prefix="/api", tags=["control"])

Reading = Number | None


class InputValue(Strict):
    value: Reading


class OverrideRequest(Strict):
    value: Number
    duration: PositiveDuration | None = Field(None, alias="for", description="Default: the output's max_override")


INPUT_VALUE, INPUT_VALUES = TypeAdapter(InputValue), TypeAdapter(dict[str, Reading])
OVERRIDE = TypeAdapter(OverrideRequest)


@router.put("/inputs", response_model=State, openapi_extra=described("InputValues", dict[str, Reading]))
async def set_inputs(service: Writer, request: Request) -> Response:
    """Set several inputs in the same tick."""
    await run_in_threadpool(service.controls.set_inputs, await read_json(request, INPUT_VALUES))
    return json_response(service.monitor.state())


@router.delete("/inputs", response_model=State)
async def release_inputs(service: Writer) -> Response:
    """In a simulated demo, let the simulation drive every input again."""
    service.controls.touched.clear()
    return json_response(service.monitor.state())


@router.delete("/inputs/{name}", response_model=State)
def release_input(service: Writer, name: str) -> Response:
    """Under `--simulate`, plug one input back in with its last value, and let a demo's simulation drive it."""
    service.controls.release_input(name)
    return json_response(service.monitor.state())


@router.put("/inputs/{name}", response_model=State, openapi_extra=described("InputValue", InputValue))
async def set_input(service: Writer, request: Request, name: str) -> Response:
    """Set a `remote` or `setting` input; under `--simulate`, any input. `null` means no reading."""
    await run_in_threadpool(service.controls.set_inputs, {name: (await read_json(request, INPUT_VALUE)).value})
    return json_response(service.monitor.state())


@router.put(
    "/outputs/{name}/override",
    response_model=State,
    openapi_extra=described("OverrideRequest", OverrideRequest),
)
async def override(service: Writer, request: Request, name: str) -> Response:
    """Set one output by hand for a while, in place of the network. The guards still apply."""
    wanted = await read_json(request, OVERRIDE)
    await run_in_threadpool(service.controls.override, name, wanted.value, wanted.duration)
    return json_response(service.monitor.state())


@router.delete("/outputs/{name}/override", response_model=State)
def end_override(service: Writer, name: str) -> Response:
    """Give the output back to the network."""
    service.controls.end_override(name)
    return json_response(service.monitor.state())


@router.post("/stop", response_model=State)
async def stop(service: Writer) -> Response:
    """Hold every output safe, also across restarts, and end all overrides."""
    await service.stopping.stop()
    return json_response(service.monitor.state())


@router.post("/resume", response_model=State)
async def resume(service: Writer, request: Request) -> Response:
    """End a stop, and clear latched cut-offs. If it fails, or the client leaves first, nothing changes."""
    round_ = service.stopping.begin_resume(request.state.connection.last_heard_at())
    await run_in_threadpool(service.stopping.prepare_resume)
    if not await request.is_disconnected():
        service.stopping.finish_resume(round_)
        await run_in_threadpool(service.stopping.await_loop)
    return json_response(service.monitor.state())
