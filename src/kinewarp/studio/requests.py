"""Python functions as POST routes, with their arguments checked against their annotations."""

import inspect
import json
from collections.abc import Callable
from typing import Any, get_type_hints

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from kinewarp.core.errors import KinewarpError

_LARGEST_REQUEST = 32_000_000  # bytes; the ids of a million segments take a quarter of that


def public_methods(owner: object) -> dict[str, Callable[..., Any]]:
    """An object's methods by name, without those that start with an underscore."""
    methods = inspect.getmembers(owner, inspect.ismethod)
    return {name: method for name, method in methods if not name.startswith("_")}


def api_route(name: str, function: Callable[..., Any]) -> Route:
    """``POST /api/NAME`` calls ``function`` in a thread, and answers with its result as JSON.

    The body is a JSON list of all the positional arguments. A function whose one argument is
    ``bytes`` gets the body as it is. A ``Response`` is passed on, and a ``KinewarpError`` becomes
    ``{"error": message}`` with status 400.
    """
    types = argument_types(function)

    def answer(body: bytes) -> Response:
        try:
            result = function(*([body] if types == tuple[bytes] else checked(body, types)))
        except KinewarpError as error:
            return _json({"error": str(error)}, 400)
        return result if isinstance(result, Response) else _json(result)

    async def endpoint(request: Request) -> Response:
        body = bytearray()
        async for part in request.stream():
            body += part
            if len(body) > _LARGEST_REQUEST:
                return _json({"error": "The request is too large."}, 413)
        return await run_in_threadpool(answer, bytes(body))

    return Route(f"/api/{name}", endpoint, methods=["POST"])


def argument_types(function: Callable[..., Any]) -> Any:
    """The tuple type of a function's positional arguments."""
    hints = get_type_hints(function, include_extras=True)
    parameters = inspect.signature(function).parameters.values()
    positional = (each for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD)
    return tuple.__class_getitem__(tuple(hints[each.name] for each in positional))


def checked(text: bytes | msgspec.Raw, types: Any) -> Any:
    """Decode JSON that must have the given type."""
    try:
        return msgspec.json.decode(text, type=types)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise KinewarpError(f"The request is not valid: {error}.") from None


def _json(content: Any, status: int = 200) -> Response:
    # Unlike msgspec, json can write the file names that are not valid UTF-8.
    text = json.dumps(content, separators=(",", ":"), default=msgspec.to_builtins)
    return Response(text, status, media_type="application/json")
