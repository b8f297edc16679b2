"""Request bodies: read within a limit and after the token is checked, whatever their Content-Type."""

import asyncio
from typing import Any, TypeVar

from fastapi import Request
from pydantic import TypeAdapter, ValidationError

from pi_neuron.errors import InvalidError, TooLargeError
from pi_neuron.formats.model.json_text import parse_json
from pi_neuron.validation import Strict, explain

T = TypeVar("T")

SMALL_BODY = 256 * 1024
SILENCE = 30.0
SLOWEST_RATE = 10_000  # bytes a second

# The bodies that routes have described, for the OpenAPI schema.
DESCRIBED: dict[str, Any] = {}


class QueryOptions(Strict, strict=False, defer_build=False):
    """The base of query parameters. Its schema is built at once, since a deferred build warns of FastAPI's alias."""


def described(name: str, kind: Any, required: bool = True) -> dict[str, Any]:
    """The `openapi_extra` of a route that reads its own body."""
    DESCRIBED[name] = kind
    content = {"application/json": {"schema": {"$ref": f"#/components/schemas/{name}"}}}
    return {"requestBody": {"required": required, "content": content}}


def is_large(request: Request) -> bool:
    """Whether the body is past the small limit, or of a length that is not stated."""
    return int(request.headers.get("content-length", 0)) > SMALL_BODY or "transfer-encoding" in request.headers


async def read_body(request: Request, limit: int = SMALL_BODY) -> bytes:
    too_large = TooLargeError("body", "it is too large", f"the limit is {limit:,} bytes")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    pieces, size, now = [], 0, asyncio.get_running_loop().time
    started = now()
    try:
        async with asyncio.timeout(SILENCE) as patience:
            async for piece in request.stream():
                size += len(piece)
                if size > limit:
                    raise too_large
                pieces.append(piece)
                patience.reschedule(min(now(), started + size / SLOWEST_RATE) + SILENCE)
    except TimeoutError:
        found = f"only {size:,} bytes arrived in {now() - started:.0f}s"
        raise InvalidError("body", found, f"send it whole, at {SLOWEST_RATE:,} bytes a second or more") from None
    return b"".join(pieces)


async def read_json(request: Request, kind: TypeAdapter[T], if_empty: bytes = b"") -> T:
    try:
        return kind.validate_python(parse_json(await read_body(request) or if_empty))
    except ValidationError as error:
        raise explain(error.errors()[0]) from None
