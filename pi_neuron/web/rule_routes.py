"""Compiling rules to a model."""

from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import Field, TypeAdapter

from pi_neuron.formats.model.model_json import to_document
from pi_neuron.service.service import Service
from pi_neuron.validation import Strict
from pi_neuron.web.access import Reader
from pi_neuron.web.bodies import described, read_json
from pi_neuron.web.responses import json_response
from pi_neuron.web.turns import reading

router = APIRouter(prefix="/api", tags=["model"])


class Rules(Strict):
    rules: list[str] = Field(examples=[["heater = sigmoid(2 * (target - temp))"]])


@dataclass
class CompiledRules:
    candidate: dict[str, Any]
    shape: str
    digest: str
    kept: list[str]
    idle: list[str]


RULES = TypeAdapter(Rules)


@router.post("/rules", response_model=CompiledRules, openapi_extra=described("Rules", Rules))
async def compile_rules(service: Reader, request: Request) -> Response:
    """The model for these rules. Other outputs keep what the running model does. It does not run until it is PUT."""
    return await _compiled(service, (await read_json(request, RULES)).rules)


@reading
def _compiled(service: Service, rules: list[str]) -> Response:
    # Imported on first use, since the compiler takes memory that most daemons never need.
    from pi_neuron.control.from_rules import model_from_rules

    result = model_from_rules(service.config, rules, service.models.running().network)
    network = result.network
    return json_response(CompiledRules(to_document(network), network.shape, network.digest, result.kept, result.idle))
