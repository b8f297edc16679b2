"""The FastAPI application."""

from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter

import pi_neuron
from pi_neuron.service.service import Service
from pi_neuron.web import (
    control_routes,
    history_routes,
    metrics,
    model_routes,
    rule_routes,
    state_routes,
    teaching_routes,
    tuning_routes,
    view_routes,
)
from pi_neuron.web.bodies import DESCRIBED
from pi_neuron.web.feed import Feed
from pi_neuron.web.pages import add_pages
from pi_neuron.web.responses import PROBLEMS, Problem, answer_errors
from pi_neuron.web.turns import ModelQueue


class App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """FastAPI's schema, plus the bodies that routes read themselves."""
        if self.openapi_schema is None:
            schemas = super().openapi()["components"]["schemas"]
            for name, kind in (DESCRIBED | {"Problem": Problem}).items():
                schema = TypeAdapter(kind).json_schema(ref_template="#/components/schemas/{model}")
                schemas.update(schema.pop("$defs", {}))
                schemas[name] = schema
        return self.openapi_schema or {}


def create_app(service: Service) -> FastAPI:
    app = App(
        title="pi-neuron",
        version=pi_neuron.__version__,
        summary="The network proposes; the guards decide.",
        responses=PROBLEMS,
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    app.state.changes, app.state.previews = ModelQueue(), ModelQueue()  # so that no preview delays a change
    app.state.feed = Feed(service)
    answer_errors(app)
    for routes in (
        state_routes,
        model_routes,
        control_routes,
        history_routes,
        rule_routes,
        teaching_routes,
        tuning_routes,
        view_routes,
        metrics,
    ):
        app.include_router(routes.router)
    add_pages(app)
    return app
