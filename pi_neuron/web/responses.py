"""JSON answers, and errors in one shape."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from pi_neuron import errors
from pi_neuron.control.findings import UnprovedError
from pi_neuron.errors import PiNeuronError, shown
from pi_neuron.journal import log
from pi_neuron.validation import explain


class UnauthorizedError(PiNeuronError):
    pass


class ForbiddenError(PiNeuronError):
    pass


class PreconditionRequiredError(PiNeuronError):
    pass


STATUS: dict[type[PiNeuronError], int] = {
    UnauthorizedError: 401,
    ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.StaleError: 412,
    errors.TooLargeError: 413,
    errors.InvalidError: 422,
    PreconditionRequiredError: 428,
    errors.UnavailableError: 503,
    errors.StorageError: 507,
}


@dataclass
class Problem:
    error: str  # the other three as one sentence
    where: str
    found: str
    expected: str


@dataclass
class Refusal(Problem):
    """A model that fails a requirement. The readings and outputs are empty unless it is broken."""

    requirement: int
    verdict: str
    inputs: dict[str, float]
    outputs: dict[str, float]


# Stated in full, or FastAPI would give an error the media type of its route, such as text/csv.
_AS_JSON = {"application/json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"content": _AS_JSON, "description": "The request was refused, and nothing changed"},
    "5XX": {"content": _AS_JSON, "description": "The loop is restarting (503), or the store cannot be written (507)"},
}


class CsvResponse(Response):
    media_type = "text/csv"


def json_response(content: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """Encode with orjson, since FastAPI's own encoder costs more than the rest of a request."""
    return Response(orjson.dumps(content), status, headers, media_type="application/json")


def problem_response(error: PiNeuronError, status: int, headers: Mapping[str, str] | None = None) -> Response:
    parts = (str(error), error.where, error.found, error.expected)
    problem = Problem(*(part.encode(errors="replace").decode() for part in parts))
    if isinstance(error, UnprovedError):
        found = error.verdict
        problem = Refusal(
            **vars(problem), requirement=error.index, verdict=found.verdict, inputs=found.inputs, outputs=found.outputs
        )
    return json_response(problem, status, headers)


def answer_errors(app: FastAPI) -> None:
    @app.exception_handler(PiNeuronError)
    async def ours(_: Request, error: PiNeuronError) -> Response:
        status = next(STATUS[kind] for kind in type(error).__mro__ if kind in STATUS)
        if isinstance(error, errors.StorageError):
            log.error(str(error), extra={"topic": "store"})
        return problem_response(error, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)

    @app.exception_handler(RequestValidationError)
    async def bad_parameter(_: Request, error: RequestValidationError) -> Response:
        return problem_response(explain(error.errors()[0]), 422)

    @app.exception_handler(HTTPException)
    async def bad_route(request: Request, error: HTTPException) -> Response:
        where = f"{request.method} {shown(request.scope['path'])}"
        problem = PiNeuronError(where, error.detail.lower(), "/docs lists the requests")
        return problem_response(problem, error.status_code, error.headers)

    @app.exception_handler(ClientDisconnect)
    async def nobody_listens(*_: object) -> Response:
        return Response(status_code=400)
