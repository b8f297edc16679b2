"""Teaching by example: the examples, and the training job."""

from fastapi import APIRouter, Request, Response
from pydantic import Field, TypeAdapter
from starlette.concurrency import run_in_threadpool

from pi_neuron.service.teaching.examples import StoredExample
from pi_neuron.service.teaching.teacher import Job, Lesson
from pi_neuron.validation import Number, Strict
from pi_neuron.web.access import Reader, Writer
from pi_neuron.web.bodies import described, read_json
from pi_neuron.web.responses import CsvResponse, json_response
from pi_neuron.web.turns import reading

router = APIRouter(prefix="/api", tags=["teaching"])


class NewExample(Strict):
    outputs: dict[str, Number] = Field(description="Those left out take their present values")
    inputs: dict[str, Number] = Field({}, description="Those left out take their present readings")


NEW_EXAMPLE, LESSON = TypeAdapter(NewExample), TypeAdapter(Lesson)


@router.get("/examples", response_model=list[StoredExample])
@reading
def list_examples(service: Reader) -> Response:
    """The examples, oldest first."""
    return json_response(service.examples.all())


@router.get("/examples.csv", response_class=CsvResponse)
@reading
def get_examples_table(service: Reader) -> Response:
    """The examples as a table for `pi-neuron train`."""
    return CsvResponse(service.examples.to_csv())


@router.post(
    "/examples", response_model=StoredExample, status_code=201, openapi_extra=described("NewExample", NewExample)
)
async def add_example(service: Writer, request: Request) -> Response:
    """Store the outputs that are right for these inputs, in place of any example with the same inputs."""
    new = await read_json(request, NEW_EXAMPLE)
    return json_response(await run_in_threadpool(service.examples.add, new.inputs, new.outputs), 201)


@router.delete("/examples", status_code=204)
def clear_examples(service: Writer) -> None:
    """Delete every example."""
    service.examples.clear()


@router.delete("/examples/{number}", status_code=204)
def remove_example(service: Writer, number: int) -> None:
    """Delete one example, by its `id`."""
    service.examples.remove(number)


@router.post("/training", response_model=Job, status_code=202, openapi_extra=described("Lesson", Lesson, False))
async def start_training(service: Writer, request: Request) -> Response:
    """Train a candidate on the examples or on the recent history. It does not run until it is PUT."""
    lesson = await read_json(request, LESSON, if_empty=b"{}")
    return json_response(await run_in_threadpool(service.teacher.start, lesson), 202)


@router.get("/training", response_model=Job)
async def get_training(service: Reader) -> Response:
    """The job's progress and, once it is done, its candidate."""
    return json_response(service.teacher.job)


@router.delete("/training", response_model=Job)
def cancel_training(service: Writer) -> Response:
    """Cancel the job, if it runs."""
    return json_response(service.teacher.cancel())
