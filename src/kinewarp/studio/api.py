"""The page's requests, each passed on to the review. All are JSON posted to ``/api/NAME``."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import quote

from msgspec import Raw
from starlette.responses import Response
from starlette.routing import Route

from kinewarp.core.errors import KinewarpError
from kinewarp.io.exporting import FORMATS
from kinewarp.review.edits import Stretch
from kinewarp.review.explaining import Example
from kinewarp.studio.requests import api_route, checked
from kinewarp.studio.session import ClosingError, Session

_QUESTIONS = 200
_EDITS: dict[str, Any] = {
    "label": tuple[list[int], str],
    "confirm": tuple[list[int], list[str]],
    "delete": tuple[list[int]],
    "add": tuple[list[Stretch], str | None, list[int]],
    "resize": tuple[int, int, int],
    "split": tuple[int, int],
    "join": tuple[list[int]],
    "rename": tuple[str, str],
    "merge": tuple[list[str], str],
    "split_group": tuple[str],
    "discard": tuple[str],
    "undo": tuple[()],
    "redo": tuple[()],
}


def routes(session: Session) -> list[Route]:
    review = session.review

    def edit(action: str, arguments: Raw, seen: int, since: int) -> dict[str, Any]:
        if action not in _EDITS:
            raise KinewarpError("That is not an edit that the studio knows.")
        change = getattr(review, action)(*checked(arguments, _EDITS[action]), seen=seen)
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

    def like(recording: int, start: int, stop: int) -> Any:
        return review.find_like(recording, start, stop)

    def accuracy(confirmed_only: bool) -> Any:
        return review.accuracy(confirmed_only=confirmed_only)

    calls: dict[str, Callable[..., Any]] = {
        "news": session.news,
        "edit": edit,
        **session.media.calls(),
        "ranking": ranking,
        "map": positions,
        "why": why,
        "like": like,
        "tallies": review.tallies,
        "accuracy": accuracy,
        "formats": lambda: [[n, f.title, f.description] for n, f in FORMATS.items()],
        "export": export,
    }
    return [api_route(name, _with_progress(session, call)) for name, call in calls.items()]


def _with_progress(session: Session, function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def call(*arguments: Any) -> Any:
        try:
            with session.working():
                return function(*arguments)
        except ClosingError:
            raise KinewarpError("The studio is closing.") from None

    return call


def _example(example: Example) -> dict[str, Any]:
    return {
        "id": example.segment.id,
        "similarity": example.similarity,
        "alignment": example.alignment.round(3).tolist(),
    }


def _download(name: str, content: bytes) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, errors='replace')}"
    return Response(content, 200, {"content-disposition": disposition}, "application/octet-stream")
