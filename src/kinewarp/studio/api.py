"""The page's requests, each passed on to the review. All are JSON posted to ``/api/NAME``."""

from base64 import b64encode
from collections.abc import Callable
from dataclasses import replace
from functools import cache, wraps
from typing import Annotated, Any
from urllib.parse import quote

import numpy as np
from msgspec import Meta, Raw
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from kinewarp.core.errors import KinewarpError
from kinewarp.io.exporting import FORMATS
from kinewarp.review.explaining import Example
from kinewarp.review.questions import choose_questions
from kinewarp.review.records import Mark, State, Stretch
from kinewarp.studio.media import Media
from kinewarp.studio.news import News
from kinewarp.studio.requests import api_route, argument_types, checked, public_methods
from kinewarp.studio.session import CancelledError, Session

_MOST_CERTAINTIES = 200_000  # of a recording; ten a second for over five hours
_QUESTIONS = 30  # sent at once; the page skips those that were passed over
_EDITS = (
    *("label", "confirm", "delete", "add", "mark", "accept", "resize", "split", "join"),
    *("add_group", "set_key", "rename", "merge", "split_group", "discard", "clear_unnamed"),
    *("undo", "redo"),
)
"""The methods of ``Review`` that ``edit`` may call."""


def routes(session: Session) -> list[Route]:
    """``news`` answers at once. The other requests wait until the review is open."""
    news = News(session)

    @cache
    def endpoints() -> dict[str, Callable[..., Any]]:
        review = session.review
        calls = public_methods(Media(review)) | public_methods(Calls(session, news))
        calls |= {"tallies": review.tallies, "frame_f1": review.frame_f1}
        return {n: api_route(n, _with_progress(session, f)).endpoint for n, f in calls.items()}

    async def dispatch(request: Request) -> Response:
        try:
            endpoint = (await run_in_threadpool(endpoints)).get(request.path_params["name"])
        except KinewarpError as error:
            return JSONResponse({"error": str(error)}, 503)
        return await endpoint(request) if endpoint else JSONResponse({"error": "Not found."}, 404)

    return [api_route("news", news.since), Route("/api/{name}", dispatch, methods=["POST"])]


class Calls:
    """What the page may ask of a review. Each public method is a route."""

    def __init__(self, session: Session, news: News) -> None:
        self._session, self._review, self._news = session, session.review, news

    def edit(self, action: str, arguments: Raw, seen: int, version: int) -> dict[str, Any]:
        """Make an edit to the revision and the guesses that the page showed, and give the news."""
        if action not in _EDITS:
            raise KinewarpError("That is not an edit that the studio knows.")
        method, shown = getattr(self._review, action), self._news.state_at(version)
        values = checked(arguments, argument_types(method))

        def as_shown(state: State) -> State:
            if not shown or shown.revision != state.revision or shown.marks is state.marks:
                return state
            return replace(state, marks=shown.marks, fitted_at=shown.fitted_at)

        self._review.journal.update_guesses(as_shown)
        change = method(*values, seen=seen)
        self._session.note_edit()
        touched = [new or old for old, new in change.marks]
        return self._news.since(version) | {
            "what": change.what if change.marks or change.groups else None,
            "made": [new.id for _, new in change.marks if new and new.is_live and new.is_decided],
            "touched": None if change.groups and len(touched) > 3 else _span(touched),
        }

    def drop(self, indices: list[int]) -> str:
        """Drop recordings, and give the name of the table that keeps their labels."""
        return self._review.drop_recordings(indices).name

    def certainty(self, index: int) -> str | None:
        """The last fit's margins from 0 to 255 in base64, evenly spread over a recording."""
        fit = self._review.learner.latest
        if not (prediction := fit and fit.predictions.get(index)):
            return None
        frames = self._review.state.recordings[index].frames
        at = np.linspace(0, frames, min(frames, _MOST_CERTAINTIES), endpoint=False)
        return b64encode((255 * prediction.margins(at)).astype(np.uint8).tobytes()).decode()

    def questions(self) -> list[dict[str, Any]]:
        """Questions from the last fit, so that an answer need not wait for the next."""
        state, learner = self._review.state, self._review.learner
        fit = learner.latest or learner.fit(state, self._review.progress)
        return [
            mark._asdict() | {"ranking": prediction.ranking(mark)[:2] if prediction else []}
            for mark in choose_questions(state, fit, _QUESTIONS, self._review.progress)
            for prediction in [fit.predictions.get(mark.recording)]
        ]

    def typical(self) -> list[int]:
        """The segments' ids, with each group's most typical first."""
        names = self._review.state.group_ids
        return [mark.id for name in names for mark in self._review.examples(name)]

    def nearest(self, group: int) -> list[int]:
        """The other groups' ids, the most similar first."""
        state = self._review.state
        return self._review.learner.vectors.nearest_groups(group, state, self._review.progress)

    def map(self) -> list[list[float]]:
        """Each segment's id and position."""
        marks, positions = self._review.map()
        rounded = positions.round(4).tolist()
        return [[mark.id, *at] for mark, at in zip(marks, rounded, strict=True)]

    def why(self, stretch: Stretch) -> dict[str, Any]:
        """A stretch's nearest examples, and the weight of each joint or channel."""
        answer = self._review.why(stretch)
        return {
            "examples": list(map(_example, answer.examples)),
            "rival": answer.rival and _example(answer.rival),
            "decisive": list(answer.decisive.items()),
        }

    def like(self, stretch: Stretch, count: Annotated[int, Meta(gt=0)]) -> object:
        """The best matches for a stretch."""
        return self._review.find_like(*stretch, count)

    def accuracy(self, confirmed_only: bool) -> object:
        """The cross-validation of whole segments."""
        return self._review.accuracy(confirmed_only=confirmed_only)

    def formats(self) -> list[list[str]]:
        """The name, title and description of each download."""
        return [[name, each.title, each.description] for name, each in FORMATS.items()]

    def export(self, name: str) -> Response:
        """A download."""
        file, content = self._review.export(name)
        headers = {
            "content-disposition": f"attachment; filename*=UTF-8''{quote(file, errors='replace')}"
        }
        return Response(content, 200, headers, "application/octet-stream")


def _with_progress(session: Session, function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def call(*arguments: Any) -> Any:
        try:
            with session.working():
                return function(*arguments)
        except CancelledError:
            raise KinewarpError("The studio is closing.") from None

    return call


def _span(marks: list[Mark]) -> Stretch | None:
    """The stretch that a change's marks cover in the first recording that it touches."""
    own = [mark for mark in marks if mark.recording == marks[0].recording]
    return (own[0].recording, min(m.start for m in own), max(m.stop for m in own)) if own else None


def _example(example: Example) -> dict[str, Any]:
    mark = example.segment
    facts = {"similarity": example.similarity, "alignment": example.alignment.round(3).tolist()}
    return mark._asdict() | facts | {"confirmed": not mark.is_open}
