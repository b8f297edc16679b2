"""The history, and a candidate model run over it."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from pi_neuron.formats.model import model_json
from pi_neuron.formats.model.schema import ModelDocument
from pi_neuron.service.history.preview import Preview, preview
from pi_neuron.validation import PositiveDuration
from pi_neuron.web.access import Reader
from pi_neuron.web.bodies import QueryOptions, described
from pi_neuron.web.responses import CsvResponse, json_response
from pi_neuron.web.turns import reading

router = APIRouter(prefix="/api", tags=["history"])


class PastOptions(QueryOptions):
    last: PositiveDuration | None = Field(None, description="Only this much of the past")


class Window(PastOptions):
    every: PositiveDuration | None = Field(None, description="At most one row in this time; reaches further back")


@router.get("/history.csv", response_class=CsvResponse)
@reading
def get_history(service: Reader, window: Annotated[Window, Query()]) -> Response:
    """The history as CSV, with `time`, each input, each output and `<output>.network`. `pi-neuron replay` reads it."""
    return CsvResponse(b"".join(service.past.read(window.last, window.every).to_csv(service.config)))


@router.post("/preview", response_model=Preview, openapi_extra=described("ModelDocument", ModelDocument))
async def post_preview(service: Reader, request: Request, stretch: Annotated[PastOptions, Query()]) -> Response:
    """What a model would have done over the recent history, beside what happened. Touches no pin."""

    def run(body: bytes) -> Preview:
        return preview(model_json.loads(body), service.config, service.past.read(stretch.last))

    return json_response(await request.app.state.previews.run(request, run))
