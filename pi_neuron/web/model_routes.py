"""The model, its trials and its versions."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header, Query, Request, Response
from pydantic import BaseModel, Field, TypeAdapter
from starlette.concurrency import run_in_threadpool

from pi_neuron.formats.model import model_json
from pi_neuron.formats.model.json_text import parse_json
from pi_neuron.formats.model.schema import ModelDocument
from pi_neuron.network.model import Network
from pi_neuron.service.models.predict import predict
from pi_neuron.service.models.running import Running
from pi_neuron.service.models.verdicts import Requirements, describe_requirements
from pi_neuron.service.state import ModelState, model_state
from pi_neuron.service.store import Version
from pi_neuron.validation import PositiveDuration, Strict
from pi_neuron.web.access import Reader, Writer
from pi_neuron.web.bodies import QueryOptions, described, read_json
from pi_neuron.web.responses import PreconditionRequiredError, json_response
from pi_neuron.web.turns import reading

router = APIRouter(prefix="/api", tags=["model"])

IfMatch = Annotated[str | None, Header(description="Act only if the running model has this digest")]
OWNER = Header(
    alias="Trial-Owner", min_length=1, max_length=64, description="Any name for the client, to own its trials"
)
Owner = Annotated[str | None, OWNER]


class PartialOption(QueryOptions):
    partial: bool = Field(False, description="Allow a model that omits outputs")


class WriteOptions(PartialOption):
    """Unknown keys are refused: a misspelt `trial` must not make a change permanent."""

    trial: PositiveDuration | None = Field(None, description="Run from memory for this long, then go back")


class PatchOperation(BaseModel):
    op: Literal["add", "remove", "replace", "move", "copy", "test"]
    path: str = Field(examples=["/layers/0/weights/1/0"])
    value: Any = None
    source: str | None = Field(None, alias="from")


class Rollback(Strict):
    version: int | None = Field(None, description="Default: one step further back")


class Question(Strict):
    inputs: dict[str, float]


@dataclass
class Prediction:
    outputs: dict[str, float]


ROLLBACK, QUESTION = TypeAdapter(Rollback), TypeAdapter(Question)


@router.get("/model", response_model=ModelDocument)
@reading
def get_model(service: Reader, readable: bool = False) -> Response:
    """The running model. Its digest is the `ETag`. With `readable` it is laid out as a model file is."""
    return _model_response(service.models.network(), readable)


@router.put("/model", response_model=ModelState, openapi_extra=described("ModelDocument", ModelDocument))
async def put_model(
    service: Writer,
    request: Request,
    options: Annotated[WriteOptions, Query()],
    if_match: IfMatch = None,
    owner: Owner = None,
) -> Response:
    """Replace the model. Answers once it is both on disk and running."""

    def put(body: bytes) -> Running:
        return service.models.put(model_json.loads(body), _digests(if_match), options.trial, options.partial, owner)

    return _changed(await request.app.state.changes.run(request, put))


@router.patch("/model", response_model=ModelState, openapi_extra=described("Patch", list[PatchOperation]))
async def patch_model(
    service: Writer,
    request: Request,
    options: Annotated[WriteOptions, Query()],
    if_match: IfMatch = None,
    owner: Owner = None,
) -> Response:
    """Change the model with a JSON Patch. Its `checks` are dropped unless the patch writes them."""

    def patch(body: bytes) -> Running:
        return service.models.patch(parse_json(body), _digests(if_match), options.trial, options.partial, owner)

    return _changed(await request.app.state.changes.run(request, patch))


@router.post("/trial/confirm", response_model=ModelState)
def confirm_trial(service: Writer, if_match: IfMatch = None, owner: Owner = None) -> Response:
    """Keep the trial as a version. `If-Match` is required."""
    digests = _digests(if_match)
    if digests is None:
        raise PreconditionRequiredError("If-Match", "missing", "send the digest of the trial that you mean to keep")
    return _changed(service.models.confirm_trial(digests, owner))


@router.delete("/trial", response_model=ModelState)
def end_trial(service: Writer, if_match: IfMatch = None, owner: Owner = None) -> Response:
    """End the trial now."""
    return _changed(service.models.end_trial(_digests(if_match), owner))


@router.post("/trial/take", response_model=ModelState)
def take_trial(service: Writer, owner: Annotated[str, OWNER], if_match: IfMatch = None) -> Response:
    """Become the owner of the trial."""
    return _changed(service.models.take_trial(owner, _digests(if_match)))


@router.get("/requirements", response_model=Requirements)
@reading
def get_requirements(service: Reader) -> Response:
    """The config's requirements with the running model's verdicts, and the range of each of its outputs."""
    return json_response(describe_requirements(service.config, service.models.proof()))


@router.get("/versions", response_model=list[Version])
@reading
def list_versions(service: Reader) -> Response:
    """The stored versions, newest first."""
    return json_response(service.store.versions())


@router.get("/versions/{number}", response_model=ModelDocument)
@reading
def get_version(service: Reader, number: int) -> Response:
    """One stored model."""
    return _model_response(service.store.network(number))


@router.post("/rollback", response_model=ModelState, openapi_extra=described("Rollback", Rollback, False))
async def roll_back(
    service: Writer, request: Request, options: Annotated[PartialOption, Query()], if_match: IfMatch = None
) -> Response:
    """Run an earlier version again, recorded as a new one."""
    wanted = await read_json(request, ROLLBACK, if_empty=b"{}")
    running = await run_in_threadpool(service.models.rollback, wanted.version, _digests(if_match), options.partial)
    return _changed(running)


@router.post("/predict", response_model=Prediction, openapi_extra=described("Question", Question))
async def post_predict(service: Reader, request: Request) -> Response:
    """What the running network proposes for these inputs. Touches no pin."""
    question = await read_json(request, QUESTION)
    return json_response(Prediction(predict(service.models.network(), question.inputs, service.config.inputs)))


def _digests(if_match: str | None) -> Collection[str] | None:
    return None if if_match is None else {tag.strip().strip('"') for tag in if_match.split(",")}


def _etag(digest: str | None) -> dict[str, str]:
    return {"ETag": f'"{digest}"'} if digest else {}


def _changed(running: Running) -> Response:
    return json_response(model_state(running), headers=_etag(running.digest))


def _model_response(network: Network, readable: bool = False) -> Response:
    content = model_json.file_content(network) if readable else model_json.dumps(network)
    return Response(content, headers=_etag(network.digest), media_type="application/json")
