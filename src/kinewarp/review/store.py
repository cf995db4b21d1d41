"""A review on disk. An edit is appended to a journal and synced before anyone sees it."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from kinewarp.core.errors import KinewarpError
from kinewarp.io.output import write_file
from kinewarp.review import file_format
from kinewarp.review.file_format import JOURNAL_FILE, STATE_FILE
from kinewarp.review.records import Change, State

WORK_FOLDER = Path(".kinewarp", "studio")
_PATIENCE_SECONDS = 120


class ConflictError(KinewarpError):
    """An edit was made without knowing of a later one to the same segments or group."""


class Store:
    """Any number of threads and processes may have one folder open.

    Attributes:
        state: The latest state that this store knows. ``refresh`` brings in other processes' edits.
        undoable, redoable: The history, with the next step last.
    """

    state: State
    undoable: list[Change]
    redoable: list[Change]
    _saved: State

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._turn, self._is_locked = threading.RLock(), False
        self._load()

    def refresh(self) -> None:
        if self._seen != self._stamps():
            with self._turn:
                if self._seen != self._stamps():
                    self._load()

    def edit(self, make: Callable[[State], Change], seen: int | None = None) -> Change:
        """Make a change to the latest state. ``seen`` is the revision that its author saw."""
        with self.locked():
            if seen is None or seen >= self.state.revision:
                return self._commit("edit", make(self.state))
            if seen >= self.state.discovered_at:
                change = make(self.state)
                missed = self._history[seen - self.state.discovered_at :]
                if not any(change.subjects & other.subjects for other in missed):
                    return self._commit("edit", change)
            raise _conflict()

    def step(self, kind: str, seen: int | None = None) -> Change:
        """Undo or redo."""
        with self.locked():
            if seen is not None and seen < self.state.revision:
                raise _conflict()
            steps = self.undoable if kind == "undo" else self.redoable
            if not steps:
                raise KinewarpError(f"There is nothing to {kind}.")
            return self._commit(kind, steps[-1].reversed())

    def suggest(self, state: State, basis: State) -> None:
        """Take the machine's labels, unless something happened since ``basis``."""
        with self._turn:
            if self.state is basis:
                self.state = state

    def save(self) -> None:
        """Write the whole state, with the machine's labels, unless an edit overtakes it."""
        state = self.state
        if state is not self._saved:
            text = file_format.state_text(state)  # slow, so edits need not wait for it
            with self.locked():
                if self.state is state:
                    write_file(self.folder / STATE_FILE, text, force=True)
                    self._saved, self._seen = state, self._stamps()

    def start_from(self, state: State) -> None:
        """Put a state in place that no edit leads to, such as a discovery's."""
        with self.locked():
            write_state(self.folder, state)
            self._load()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other writers out, and catch up with them."""
        with self._turn:
            if self._is_locked:
                yield
                return
            try:
                (self.folder / WORK_FOLDER).mkdir(parents=True, exist_ok=True)
                # SQLite's lock works on every system, and goes when its process dies.
                lock = sqlite3.connect(
                    self.folder / WORK_FOLDER / "lock", timeout=_PATIENCE_SECONDS
                )
                with closing(lock):
                    lock.execute("BEGIN EXCLUSIVE")
                    self._is_locked = True
                    self.refresh()
                    yield
            except (OSError, sqlite3.Error) as error:
                raise KinewarpError(
                    f"{self.folder}: cannot be written ({getattr(error, 'strerror', error)}), so "
                    "nothing was changed. Free some space, or work on a copy of the folder."
                ) from None
            finally:
                self._is_locked = False

    def _commit(self, kind: str, change: Change) -> Change:
        if not change.marks and not change.groups:
            return change
        revision = self.state.revision + 1
        state, line = (
            self.state.after(change, revision),
            file_format.journal_line(revision, kind, change),
        )
        with (self.folder / JOURNAL_FILE).open("ab", buffering=0) as file:
            try:
                file.truncate(self._journal_bytes)  # drops the half line of a writer that died
                written = 0
                while written < len(line):
                    written += file.write(line[written:])
                os.fsync(file.fileno())
            except OSError:
                file.truncate(self._journal_bytes)
                raise
        self._journal_bytes += len(line)
        self._remember(kind, change)
        self.state, self._seen = state, self._stamps()
        return change

    def _remember(self, kind: str, change: Change) -> None:
        self._history.append(change)
        if kind == "undo":
            self.undoable, self.redoable = self.undoable[:-1], [*self.redoable, change]
        else:
            self.undoable = [*self.undoable, change]
            self.redoable = self.redoable[:-1] if kind == "redo" else []

    def _load(self) -> None:
        stamps, journal = self._stamps(), self.folder / JOURNAL_FILE
        try:
            state = saved = file_format.read_state(self.folder / STATE_FILE)
            text = journal.read_bytes() if journal.exists() else b""
        except OSError as error:
            raise KinewarpError(
                f"{error.filename}: {error.strerror}. Give a folder that 'kinewarp discover' wrote."
            ) from None
        text = text[: text.rfind(b"\n") + 1]  # a line without its end was never acknowledged
        with file_format.refusing_damage(journal):
            entries = list(map(file_format.read_journal_line, text.splitlines()))
            entries = [entry for entry in entries if entry[0] > saved.discovered_at]
            for revision, _, change in entries:
                if revision > state.revision + 1:
                    raise ValueError("an edit is missing")
                if revision > state.revision:
                    state = state.after(change, revision)
            if state is not saved:
                file_format.check(state)
        if len(entries) != state.revision - state.discovered_at:
            # The state has edits that the journal lacks: the history starts again from here.
            state, entries = replace(state, discovered_at=state.revision), []
        self._history: list[Change] = []
        self.undoable, self.redoable = [], []
        for _, kind, change in entries:
            self._remember(kind, change)
        self.state, self._saved, self._seen, self._journal_bytes = state, saved, stamps, len(text)

    def _stamps(self) -> list[tuple[int, int, int]]:
        paths = (self.folder / name for name in (STATE_FILE, JOURNAL_FILE))
        facts = (path.stat() for path in paths if path.exists())
        return [(each.st_ino, each.st_mtime_ns, each.st_size) for each in facts]


def write_state(folder: Path, state: State) -> None:
    write_file(folder / STATE_FILE, file_format.state_text(state), force=True)


def _conflict() -> ConflictError:
    return ConflictError(
        "That was changed elsewhere in the meantime, so your edit was not made. "
        "Look at it again, and repeat the edit if it still applies."
    )
