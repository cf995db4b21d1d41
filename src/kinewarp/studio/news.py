"""Incremental updates, *news* for short: a page polls, and gets only what changed since."""

import threading
from typing import Any

from kinewarp.review.records import State
from kinewarp.studio.session import Session

_VERSIONS_KEPT = 16  # a page that is further behind gets everything again


class News:
    """Numbers the states that pages were sent. A refit makes a new version, but no revision."""

    def __init__(self, session: Session) -> None:
        self._session, self._lock = session, threading.Lock()
        self._versions: dict[int, State] = {}
        self._missing: tuple[object, list[int]] = None, []

    def state_at(self, version: int | None) -> State | None:
        """The state that a version stood for, if it is still known."""
        return None if version is None else self._versions.get(version)

    def since(self, version: int | None) -> dict[str, Any]:
        """The status, and what differs from a version: everything, if that is unknown."""
        news = self._session.status()
        if not self._session.is_open:
            return news
        review = self._session.review
        with self._lock:
            state, latest = review.state, max(self._versions, default=0)
            if state is not self._versions.get(latest):
                latest += 1
                self._versions[latest] = state
                self._versions.pop(latest - _VERSIONS_KEPT, None)
            if version is None or self._missing[0] is not review.recordings:
                self._missing = review.recordings, review.recordings.missing()
            old = self.state_at(version)
        news |= {
            "version": latest,
            "revision": state.revision,
            "undo": [change.what for change in review.journal.undoable[-1:]],
            "redo": [change.what for change in review.journal.redoable[-1:]],
            "missing": self._missing[1],
        }
        if old is state:
            return news
        news["groups"] = [group._asdict() for group in state.groups.values()]
        if old and _recordings(old) == _recordings(state):
            changed = [mark for n, mark in state.marks.items() if mark != old.marks.get(n)]
            gone = [*(old.marks.keys() - state.marks.keys())]
            gone += [mark.id for mark in changed if not mark.is_live]
            return news | {"segments": [m for m in changed if m.is_live], "gone": gone}
        return news | {
            "title": state.title,
            "recordings": _recordings(state),
            "segments": state.live,
        }


def _recordings(state: State) -> list[dict[str, Any]]:
    return [
        {"name": each.name, "frames": each.frames, "fps": each.fps, "seconds": each.seconds}
        for each in state.recordings
    ]
