"""The page's requests, each passed on to the review. All are JSON posted to ``/api/NAME``."""

import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Any
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from kinewarp.core.errors import KinewarpError
from kinewarp.io.exporting import FORMATS
from kinewarp.review.explaining import Example
from kinewarp.review.store import ConflictError
from kinewarp.studio.session import ClosingError, Session

_LARGEST_REQUEST = 32_000_000
_QUESTIONS = 200
_STRETCH = (int, int, int)

# The form of each argument: a type, a list of one form, or a tuple of several.
_EDITS: dict[str, tuple[Any, ...]] = {
    "label": ([int], str),
    "confirm": ([int], [str]),
    "delete": ([int],),
    "add": ([_STRETCH], str | None, [int]),
    "resize": (int, int, int),
    "split": (int, int),
    "join": ([int],),
    "rename": (str, str),
    "merge": ([str], str),
    "split_group": (str,),
    "discard": (str,),
    "undo": (),
    "redo": (),
}


def routes(session: Session) -> list[Route]:
    review = session.review

    def edit(action: str, arguments: list[Any], seen: int, since: int) -> dict[str, Any]:
        if action not in _EDITS or not _fits(arguments, _EDITS[action]):
            raise KinewarpError("That is not an edit that the studio knows.")
        change = getattr(review, action)(*arguments, seen=seen)
        session.note_edit()
        made = [after.id for before, after in change.marks if after and not before]
        return session.news(since) | {"what": change.what, "made": made}

    def ranking() -> dict[str, Any]:
        opinion = review.opinion()
        return {
            "typical": [mark.id for mark in opinion.most_typical_first()],
            "questions": [[m.id, opinion.rival(m)] for m in opinion.questions()[:_QUESTIONS]],
        }

    def positions() -> list[list[float]]:
        marks, places = review.map()
        return [
            [m.id, *at] for m, at in zip(marks, places.astype(float).round(2).tolist(), strict=True)
        ]

    def why(segment: int) -> dict[str, Any]:
        answer = review.why(segment)
        return {
            "examples": list(map(_example, answer.examples)),
            "rival": answer.rival and _example(answer.rival),
            "decisive": list(answer.decisive.items()),
        }

    def export(name: str) -> Response:
        return _download(*review.export(name))

    def film(*numbers: int) -> Response:
        return Response(session.media.film(*numbers), media_type="image/jpeg")

    calls: dict[str, tuple[tuple[Any, ...], Callable[..., Any]]] = {
        "news": ((int | None,), session.news),
        "edit": ((str, list, int, int), edit),
        "rig": ((), lambda: session.media.rig()),
        "outline": ((int,), lambda place: session.media.outline(place)),
        "bounds": ((int,), lambda place: session.media.bounds(place)),
        "window": ((int,) * 4, lambda *numbers: Response(session.media.window(*numbers))),
        "clips": (([_STRETCH],), lambda stretches: session.media.clips(stretches)),
        "film": ((int,) * 5, film),
        "ranking": ((), ranking),
        "map": ((), positions),
        "why": ((int,), why),
        "like": (_STRETCH, lambda *stretch: list(map(asdict, review.find_like(*stretch)))),
        "tallies": ((), lambda: list(map(asdict, review.tallies()))),
        "accuracy": ((bool,), lambda only: asdict(review.accuracy(confirmed_only=only))),
        "formats": ((), lambda: [[n, f.title, f.description] for n, f in FORMATS.items()]),
        "export": ((str,), export),
    }
    return [_route(session, name, *call) for name, call in calls.items()]


def _route(session: Session, name: str, form: tuple[Any, ...], call: Callable[..., Any]) -> Route:
    def answer(arguments: list[Any]) -> Response:
        try:
            with session.working():
                result = call(*arguments)
        except KinewarpError as error:
            return _json({"error": str(error)}, 409 if isinstance(error, ConflictError) else 400)
        except ClosingError:
            return _json({"error": "The studio is closing."}, 503)
        return result if isinstance(result, Response) else _json(result)

    async def endpoint(request: Request) -> Response:
        body = bytearray()
        async for part in request.stream():
            body += part
            if len(body) > _LARGEST_REQUEST:
                return _json({"error": "The request is too large."}, 413)
        try:
            arguments = json.loads(body)
        except (ValueError, RecursionError):
            arguments = None
        if not _fits(arguments, form):
            return _json({"error": f"The arguments do not suit {name}."}, 400)
        return await run_in_threadpool(answer, arguments)

    return Route(f"/api/{name}", endpoint, methods=["POST"])


def _fits(value: Any, form: Any) -> bool:
    if isinstance(form, list):
        return isinstance(value, list) and all(_fits(each, form[0]) for each in value)
    if isinstance(form, tuple):
        return isinstance(value, list) and len(value) == len(form) and all(map(_fits, value, form))
    return isinstance(value, form) and isinstance(value, bool) == (form is bool)


def _example(example: Example) -> dict[str, Any]:
    return {
        "id": example.segment.id,
        "similarity": example.similarity,
        "alignment": example.alignment.round(3).tolist(),
    }


def _json(content: Any, status: int = 200) -> Response:
    return Response(json.dumps(content, separators=(",", ":")), status, None, "application/json")


def _download(name: str, content: bytes) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, errors='replace')}"
    return Response(content, 200, {"content-disposition": disposition}, "application/octet-stream")
