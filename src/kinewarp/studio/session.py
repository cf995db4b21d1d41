"""A review while it is served: the work in the background, and what each page has yet to see."""

import logging
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

from kinewarp.core.errors import KinewarpError, KinewarpWarning, some_of
from kinewarp.core.typing import no_progress
from kinewarp.review.records import DELETED, State
from kinewarp.review.review import Review
from kinewarp.studio.media import Media

_VERSIONS_KEPT = 8
_LOOK_SECONDS = 0.5
_MANY_SEGMENTS, _HEAD_START_SECONDS = 2000, 2  # the page loads before that many are compared
_TABLE_SECONDS, _MODEL_SECONDS = 0.5, 30  # with no edit, before each is written again


class ClosingError(Exception):
    """Ends long work when the server stops."""


class Session:
    """While entered, it refits after each edit and keeps segments.csv and model.kw up to date."""

    def __init__(self, review: Review) -> None:
        self.review, self.media = review, Media(review)
        review.progress = self._progress
        self._turn = threading.Lock()
        self._edited, self._closing = threading.Event(), threading.Event()
        self._versions: dict[int, State] = {0: review.state}
        self._tasks: dict[int, tuple[str, int, int]] = {}
        self._problems: dict[str, str] = {}
        self._refitted: State | None = None
        self._last_edit = time.monotonic()
        # A server that was killed may have left the table and the model behind the journal.
        self._tabled = None if review.state.revision > review.state.discovered_at else review.state
        self._tabled_stage = (-1, False)
        self._modelled: int | None = None

    def __enter__(self) -> Self:
        self._threads = [threading.Thread(target=f, daemon=True) for f in (self._refit, self._save)]
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._edited.set()
        for thread in self._threads:
            thread.join()
        self.review.progress = no_progress
        self._save_table()
        self._save_model()
        for name in ("table", "model"):
            if name in self._problems:
                warnings.warn(self._problems[name], KinewarpWarning, stacklevel=1)

    def note_edit(self) -> None:
        self._last_edit = time.monotonic()
        self._edited.set()

    @contextmanager
    def working(self) -> Iterator[None]:
        """Show the progress of this thread's work while it lasts."""
        try:
            yield
        finally:
            self._tasks.pop(threading.get_ident(), None)

    def news(self, since: int | None) -> dict[str, Any]:
        """The status, and what differs from version ``since``: everything, if that is unknown."""
        with self._turn:
            state, version = self.review.state, max(self._versions)
            if state is not self._versions[version]:
                version += 1
                self._versions[version] = state
                self._versions.pop(version - _VERSIONS_KEPT, None)
            old = None if since is None else self._versions.get(since)
        store, latest = self.review.store, self.review.latest_opinion
        news = {
            "version": version,
            "revision": state.revision,
            "undo": [change.what for change in store.undoable[-1:]],
            "redo": [change.what for change in store.redoable[-1:]],
            "task": next(reversed(list(self._tasks.values())), None),
            "ready": latest is not None,
            "settled": self._refitted is state,
            "problems": list(dict.fromkeys(list(self._problems.values()))),
        }
        if old is state:
            return news
        news["groups"] = [group._asdict() for group in state.groups.values()]
        if old and (old.discovered_at, old.recordings) == (state.discovered_at, state.recordings):
            changed = [mark for n, mark in state.marks.items() if mark != old.marks.get(n)]
            gone = [*(old.marks.keys() - state.marks.keys())]
            gone += [mark.id for mark in changed if mark.state == DELETED]
            return news | {"segments": [m for m in changed if m.state != DELETED], "gone": gone}
        recordings = [
            {"name": each.name, "frames": each.frames, "fps": each.fps, "seconds": each.seconds}
            for each in state.recordings
        ]
        return news | {"title": state.title, "recordings": recordings, "segments": state.live}

    def _refit(self) -> None:
        state = self.review.state
        places = sorted({mark.recording for mark in state.live} & {*self.review.shelf.missing()})
        if missing := [state.recordings[place].name for place in places]:
            self._problems["recordings"] = (
                f"Not found, so neither shown nor learned from: {some_of(missing, 3)}. "
                "Start the studio with --recordings to say where they are."
            )
        with suppress(KinewarpError):
            self.media.scene(0)  # the first view comes first
        if len(state.live) > _MANY_SEGMENTS:
            self._edited.wait(_HEAD_START_SECONDS)
        while not self._closing.is_set():
            self._edited.clear()
            self._attempt("refit", self._refit_once)
            self._edited.wait(_LOOK_SECONDS)

    def _refit_once(self) -> bool:
        state = self.review.state
        if state is self._refitted:
            return False
        try:
            state = self.review.opinion().state
        finally:
            self._refitted = state
        return True

    def _save(self) -> None:
        while not self._closing.wait(_LOOK_SECONDS):
            quiet = time.monotonic() - self._last_edit
            if quiet > _TABLE_SECONDS:
                self._save_table()
            if quiet > _MODEL_SECONDS:
                self._save_model()

    def _save_table(self) -> None:
        state = self.review.store.state
        # Twice at most for an edit, or two servers would answer each other's refits for ever.
        stage = state.revision, state is self._refitted
        if state is not self._tabled and stage > self._tabled_stage:
            self._attempt("table", self.review.save_table)
            self._tabled, self._tabled_stage = state, stage

    def _save_model(self) -> None:
        state = self.review.store.state
        is_due = state.revision not in (self._modelled, state.discovered_at)
        if is_due and self._attempt("model", self.review.save_model):
            self._modelled = state.revision

    def _attempt(self, name: str, work: Callable[[], object]) -> bool:
        """Whether it ran to an end. A fault stays on the page until the same work succeeds."""
        try:
            with self.working():
                if work() is not False:
                    self._problems.pop(name, None)
        except ClosingError:
            return False
        except KinewarpError as error:
            self._problems[name] = str(error)
        except Exception as error:  # the thread must live on, or later edits would go unwritten
            logging.getLogger(__name__).exception("The %s failed", name)
            self._problems[name] = f"The {name} failed: {error!r}. Your edits are still saved."
        return True

    def _progress(self, stage: str, done: int, total: int) -> None:
        if self._closing.is_set():
            raise ClosingError
        self._tasks[threading.get_ident()] = stage, done, total
