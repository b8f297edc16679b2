"""What the dashboard needs besides the state: the config, the neurons, curves, maps and the wiring."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query, Request, Response
from pydantic import Field, FiniteFloat, TypeAdapter, ValidationError

from pi_neuron.errors import InvalidError, shown, suggest
from pi_neuron.network.transfer import FUNCTIONS, Activation
from pi_neuron.service.description import Description, describe
from pi_neuron.service.history.recent import Change
from pi_neuron.service.models.given import present_inputs
from pi_neuron.service.models.neurons import Neurons, look_inside
from pi_neuron.service.models.response_map import Axis, response_map
from pi_neuron.validation import explain
from pi_neuron.web.access import Reader, access_of
from pi_neuron.web.bodies import QueryOptions
from pi_neuron.web.responses import json_response
from pi_neuron.web.turns import reading

router = APIRouter(prefix="/api", tags=["view"])

CURVE_POINTS = 241
READINGS = TypeAdapter(dict[str, FiniteFloat])


class CurveOptions(QueryOptions):
    name: str = Field(examples=["sigmoid"])
    parameter: float | None = None
    gain: float = 1.0
    reach: float = Field(6.0, gt=0, le=1e300, description="The net input goes from -reach to reach")


class MapOptions(QueryOptions):
    output: str
    x: str
    x_from: float = 0.0
    x_to: float = 1.0
    y: str | None = None
    y_from: float = 0.0
    y_to: float = 1.0
    size: int = Field(48, ge=2, le=128)
    at: str = Field("{}", description='Values for the other inputs, as JSON: {"target": 20}')


@dataclass
class Function:
    parameter: str | None
    default: float | None
    whole_layer: bool


@dataclass
class Curve:
    net: list[float]
    out: list[float | None]


@dataclass
class ResponseMap:
    digest: str
    values: list[list[float | None]]


class SvgResponse(Response):
    media_type = "image/svg+xml"


@router.get("/config", response_model=Description)
async def get_config(service: Reader, request: Request) -> Response:
    """The inputs, outputs and guards, and what this token may do."""
    return json_response(describe(service.config, service.simulated, access_of(request) or "read"))


@router.get("/neurons", response_model=Neurons | None)
@reading
def get_neurons(service: Reader) -> Response:
    """Each neuron's net input, output and slope, and each input's influence. `null` while an input is faulted."""
    network = service.models.network()
    return json_response(look_inside(network, service.config, present_inputs(network, service.config, service.shared)))


@router.get("/functions", response_model=dict[str, Function])
async def list_functions(_: Reader) -> Response:
    """The transfer functions."""
    return json_response(
        {name: Function(each.parameter, each.default, each.whole_layer) for name, each in FUNCTIONS.items()}
    )


@router.get("/curve", response_model=Curve)
async def get_curve(_: Reader, options: Annotated[CurveOptions, Query()]) -> Response:
    """A transfer function's curve. For softmax and compet, that of one neuron beside one other at 0."""
    net = np.linspace(-options.reach, options.reach, CURVE_POINTS)
    with np.errstate(all="ignore"):
        out = Activation(options.name, options.parameter)(np.outer(options.gain * net, [1, 0]))[:, 0]
    return json_response(Curve(net.tolist(), out.tolist()))


@router.get("/map", response_model=ResponseMap)
@reading
def get_map(service: Reader, options: Annotated[MapOptions, Query()]) -> Response:
    """What the network proposes for one output over one or two inputs, with the others as now, or as in `at`."""
    network, axes = service.models.network(), [Axis(options.x, options.x_from, options.x_to)]
    if options.y is not None:
        axes.append(Axis(options.y, options.y_from, options.y_to))
    present = present_inputs(network, service.config, service.shared)
    inputs = dict(zip(network.input_names, present, strict=True))
    try:
        given = READINGS.validate_json(options.at)
    except ValidationError as error:
        raise explain(error.errors()[0], "at") from None
    for name in given.keys() - inputs.keys():
        raise InvalidError("at", f"the model has no {shown(name)}", suggest(name, inputs))
    values = response_map(network, list((inputs | given).values()), options.output, axes, options.size)
    return json_response({"digest": network.digest, "values": values})


@router.get("/changes", response_model=list[Change])
@reading
def list_changes(service: Reader) -> Response:
    """When the weights changed, within the history that is in memory."""
    return json_response(service.history.changes())


@router.get("/wiring.svg", response_class=SvgResponse)
@reading
def get_wiring(service: Reader) -> Response:
    """The picture that `pi-neuron wiring` draws."""
    from pi_neuron.wiring.svg import draw

    return SvgResponse(draw(service.config))
