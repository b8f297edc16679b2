"""Exploring the plant with a step test, and the tuning job."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field, TypeAdapter
from starlette.concurrency import run_in_threadpool

from pi_neuron.service.tuning.explorer import Exploration, ExploreOptions
from pi_neuron.service.tuning.tuner import TuneOptions, Tuning
from pi_neuron.web.access import Reader, Writer
from pi_neuron.web.bodies import QueryOptions, described, read_json
from pi_neuron.web.responses import CsvResponse, json_response
from pi_neuron.web.turns import reading

router = APIRouter(prefix="/api", tags=["tuning"])

EXPLORE_OPTIONS, TUNE_OPTIONS = TypeAdapter(ExploreOptions), TypeAdapter(TuneOptions)


class TuningQuery(QueryOptions):
    brief: bool = Field(False, description="Leave out the candidate, the report and its figures")


@router.post(
    "/exploring",
    response_model=Exploration,
    status_code=202,
    openapi_extra=described("ExploreOptions", ExploreOptions, False),
)
async def start_exploring(service: Writer, request: Request) -> Response:
    """Start a step test on each goal's outputs. The guards still apply. It ends once the plant's response is clear."""
    options = await read_json(request, EXPLORE_OPTIONS, if_empty=b"{}")
    return json_response(await run_in_threadpool(service.explorer.start, options), 202)


@router.get("/exploring", response_model=Exploration)
async def get_exploring(service: Reader) -> Response:
    """The step test's progress, or why it ended."""
    return json_response(service.explorer.job)


@router.delete("/exploring", response_model=Exploration)
def cancel_exploring(service: Writer) -> Response:
    """End the step test, if it runs, and give the outputs back to the network. Its recording stays."""
    return json_response(service.explorer.cancel())


@router.get("/exploring.csv", response_class=CsvResponse)
@reading
def get_explored_table(service: Reader) -> Response:
    """What the running or the last step test has recorded, as a table for `pi-neuron tune`."""
    return CsvResponse(b"".join(service.explorer.recording().to_csv(service.config)))


@router.post(
    "/tuning", response_model=Tuning, status_code=202, openapi_extra=described("TuneOptions", TuneOptions, False)
)
async def start_tuning(service: Writer, request: Request) -> Response:
    """Tune a candidate on the step test or on the recent history. It does not run until it is PUT."""
    options = await read_json(request, TUNE_OPTIONS, if_empty=b"{}")
    return json_response(await run_in_threadpool(service.tuner.start, options), 202)


@router.get("/tuning", response_model=Tuning)
async def get_tuning(service: Reader, options: Annotated[TuningQuery, Query()]) -> Response:
    """The job's progress and, once it is done, its report and its candidate."""
    job = service.tuner.job
    return json_response(replace(job, candidate=None, report=None, figures=None) if options.brief else job)


@router.delete("/tuning", response_model=Tuning)
def cancel_tuning(service: Writer) -> Response:
    """Cancel the job, if it runs."""
    return json_response(service.tuner.cancel())
