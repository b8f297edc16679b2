"""Checks the bearer token. Routes get the service through `Reader` or `Writer`, so none can skip the check."""

from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPBearer

from pi_neuron.service.service import Service
from pi_neuron.service.tokens import Access
from pi_neuron.web.responses import ForbiddenError, UnauthorizedError


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


def access_of(request: Request) -> Access | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return service_of(request).tokens.access_of(token.strip()) if scheme.lower() == "bearer" else None


class _Bearer(HTTPBearer):
    def __init__(self, needs: Access) -> None:
        super().__init__(scheme_name="token", description="`pi-neuron token` prints it")
        self._needs = needs

    async def __call__(self, request: Request) -> Service:  # type: ignore[override]
        access = access_of(request)
        if access is None:
            found = "the token is wrong" if "authorization" in request.headers else "missing"
            raise UnauthorizedError("Authorization", found, "send `Bearer TOKEN`; `pi-neuron token` prints it")
        if self._needs == "write" and access != "write":
            raise ForbiddenError("Authorization", "this token is read-only", "use the full token")
        return service_of(request)


Reader = Annotated[Service, Depends(_Bearer("read"))]
Writer = Annotated[Service, Depends(_Bearer("write"))]
