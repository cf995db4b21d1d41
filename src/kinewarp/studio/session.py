"""A review while it is served: opening, refitting and saving it in the background."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

from kinewarp.core.errors import KinewarpError, warn
from kinewarp.core.threads import share_one_heap
from kinewarp.core.typing import Progress, no_progress
from kinewarp.review.opening import discover_groups
from kinewarp.review.records import State
from kinewarp.review.review import Review

_POLL_SECONDS = 0.5  # between looks for other processes' edits, and for outputs that are due
_QUIET_SECONDS = 10  # with no edit, before the model and the report are written


class CancelledError(Exception):
    """Ends long work that is no longer wanted."""


class Session:
    """While entered, it refits after each edit and keeps the folder's outputs up to date.

    Args:
        open_review: Opens the review, in the background.
        discovers: Whether a review with no segments gets discovered groups.

    Attributes:
        stop: Set when the session should end, as when its review cannot be opened.
    """

    def __init__(self, open_review: Callable[[Progress], Review], *, discovers: bool) -> None:
        self._open_review, self._discovers = open_review, discovers
        self._review: Review | None = None
        self._failure: Exception | None = None
        self.stop, self._opened, self._edited = (threading.Event() for _ in range(3))
        self._tasks: dict[int, tuple[str, int, int]] = {}
        self._problems: dict[str, str] = {}
        self._is_discovering = False
        self._last_edit = time.monotonic()
        self._refitted = self._saved = -1
        self._in_table: State | None = None
        self._compared: State | None = None

    def __enter__(self) -> Self:
        share_one_heap()
        self._threads = [
            threading.Thread(target=f, daemon=True) for f in (self._work, self._keep_table)
        ]
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop.set()
        self._edited.set()
        for thread in self._threads:
            thread.join()
        if self._failure:
            raise self._failure
        if self._review:
            self._review.progress = no_progress
            self._save_table()
            self._saved = -1
            self._save_all()
        if "saving" in self._problems:
            warn(self._problems["saving"])

    @property
    def is_open(self) -> bool:
        """Whether the review has been opened."""
        return self._review is not None

    @property
    def review(self) -> Review:
        """The review. This waits until it is open."""
        self._opened.wait()
        if self._review is None:
            raise KinewarpError(str(self._failure or "The studio is closing."))
        return self._review

    def status(self) -> dict[str, Any]:
        """The work under way, and what went wrong with it."""
        return {
            "task": next(reversed(list(self._tasks.values())), None),
            "problems": list(dict.fromkeys(list(self._problems.values()))),
            "discovering": self._is_discovering,
            "refitted": self._refitted,
        }

    def note_edit(self) -> None:
        """Start a refit, and put off the saving."""
        self._last_edit = time.monotonic()
        self._edited.set()

    @contextmanager
    def working(self) -> Iterator[None]:
        """Show the progress of this thread's work while it lasts."""
        try:
            yield
        finally:
            self._tasks.pop(threading.get_ident(), None)

    def _work(self) -> None:
        """The background thread: open the review, then refit and save after each edit."""
        try:
            with self.working():
                review = self._open_review(self._progress)
            self._is_discovering = self._discovers and review.state.revision == 0
            self._is_discovering &= not review.state.groups
            self._review = review
        except CancelledError:
            return
        except Exception as error:
            self._failure = error
            self.stop.set()
            return
        finally:
            self._opened.set()
        if self._is_discovering:
            self._attempt("discovery", self._discover)
            self._is_discovering = False
        while not self.stop.is_set():
            self._edited.clear()
            self._attempt("refit", self._refit)
            if time.monotonic() - self._last_edit > _QUIET_SECONDS:
                self._save_all()
            self._attempt("comparison", self._compare)
            self._edited.wait(_POLL_SECONDS)

    def _discover(self) -> None:
        def until_an_edit(stage: str, done: int, total: int) -> None:
            self._cancel_if_edited()
            self._progress(stage, done, total)

        until_an_edit("Discovering", 0, 1)
        try:
            discover_groups(self.review, until_an_edit)
        except KinewarpError as error:
            warn(f"No groups were discovered, so mark some examples yourself. {error}")

    def _refit(self) -> bool:
        state = self.review.state
        if (revision := state.revision) == self._refitted and "refit" in self._problems:
            return False
        try:
            self.review.refit()
            self.review.learner.fit(state, self._progress)  # for the certainty and the questions
        finally:
            self._refitted = revision
        return True

    def _compare(self) -> None:
        """While there is nothing to refit, prepare for Find more like this, Why and the map."""
        if (state := self.review.state) is not self._compared:
            with suppress(KinewarpError):  # whatever needs the comparison reports that
                self.review.learner.vectors.prepare(state, self._cancel_if_edited)
            self._compared = state

    def _keep_table(self) -> None:
        while not self.stop.wait(_POLL_SECONDS):
            if self._review and not self._is_discovering:
                self._save_table()

    def _save_table(self) -> None:
        state = self.review.journal.state
        if state.saved_at != state.revision and state is not self._in_table:
            self._in_table = state
            self._attempt("saving", self.review.save_table)

    def _save_all(self) -> None:
        state = self.review.journal.state
        if state.revision not in (state.saved_at, self._saved):
            self._saved = state.revision
            self._attempt("saving", self.review.save)

    def _attempt(self, name: str, work: Callable[[], object]) -> None:
        """Run ``work``, and show any error until it next succeeds. If skipped, it returns False."""
        try:
            with self.working():
                if work() is not False:
                    self._problems.pop(name, None)
        except CancelledError:
            pass
        except KinewarpError as error:
            self._problems[name] = str(error)
        except Exception as error:  # the thread must live on, or later edits would go unwritten
            logging.getLogger(__name__).exception("The %s failed", name)
            self._problems[name] = f"The {name} failed: {error!r}. Your edits are still saved."

    def _cancel_if_edited(self, *_: object) -> None:
        if self._edited.is_set():
            raise CancelledError

    def _progress(self, stage: str, done: int, total: int) -> None:
        if self.stop.is_set():
            raise CancelledError
        self._tasks[threading.get_ident()] = stage, done, total
