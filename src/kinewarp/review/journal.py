"""A review on disk. An edit is appended to a journal and synced before anyone sees it."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from kinewarp.core.errors import KinewarpError
from kinewarp.io.output import write_file
from kinewarp.review import file_format
from kinewarp.review.file_format import JOURNAL_FILE, STATE_FILE
from kinewarp.review.records import Change, State

WORK_FOLDER = Path(".kinewarp", "studio")
_LOCK_SECONDS = 120  # to wait for another process, which may be writing a large review


class ConflictError(KinewarpError):
    """An edit was made without knowing of a later one to the same segments or group."""


class Journal:
    """A review's state and undo history. Many threads and processes may share one folder.

    Attributes:
        state: The latest state known here. ``refresh`` brings in other processes' edits.
        undoable, redoable: The history, with the next step last.
    """

    state: State
    undoable: list[Change]
    redoable: list[Change]

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._thread_lock = threading.RLock()
        self._file_lock = FileLock(folder / WORK_FOLDER / "lock", timeout=_LOCK_SECONDS)
        self._load()

    def refresh(self) -> None:
        """Read the files again if another process has changed them."""
        if self._seen != self._file_stamps():
            with self._thread_lock:
                if self._seen != self._file_stamps():
                    self._load()

    def edit(self, make: Callable[[State], Change], seen: int | None = None) -> Change:
        """Make a change to the latest state. ``seen`` is the revision that its author saw."""
        with self.locked():
            if seen is None or seen >= self.state.revision:
                return self._commit("edit", make(self.state))
            if seen >= self.state.history_start:
                change = make(self.state)
                missed = self._history[seen - self.state.history_start :]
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

    def update_guesses(self, update: Callable[[State], State]) -> None:
        """Change the machine's guesses. That is no edit: it is saved only with the whole state."""
        while True:
            basis = self.state
            state = update(basis)  # slow, so edits need not wait for it
            with self._thread_lock:
                if self.state is basis:
                    self.state = state
                    return

    def save(self, state: State, *, with_outputs: bool) -> None:
        """Write the state file, unless an edit has overtaken ``state``.

        ``with_outputs`` records that the table, the model and the report follow that state.
        """
        saved = replace(state, saved_at=state.fitted_at) if with_outputs else state
        text = file_format.state_text(saved)  # slow, so edits need not wait for it
        with self.locked():
            if self.state is state:
                write_file(self.folder / STATE_FILE, text, force=True)
                self.state, self._seen = saved, self._file_stamps()

    def rewrite(self, update: Callable[[State], State]) -> None:
        """Make a change that is no edit, such as to the list of recordings, and save it."""
        with self.locked():
            if (state := update(self.state)) != self.state:
                write_state(self.folder, state)
                self._load()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other writers out, and catch up with them."""
        try:
            with self._thread_lock, self._file_lock:
                self.refresh()
                yield
        except Timeout:
            raise KinewarpError(
                f"{self.folder}: another program has been writing it for {_LOCK_SECONDS} s, so "
                "nothing was changed. Try again when that has ended."
            ) from None
        except OSError as error:
            raise KinewarpError(
                f"{self.folder}: cannot be written ({error.strerror}), so nothing was changed. "
                "Free some space, or work on a copy of the folder."
            ) from None

    def _commit(self, kind: str, change: Change) -> Change:
        if not change.marks and not change.groups:
            return change
        revision = self.state.revision + 1
        state = self.state.after(change, revision)
        line = file_format.journal_line(revision, kind, change)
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
        self.state, self._seen = state, self._file_stamps()
        return change

    def _remember(self, kind: str, change: Change) -> None:
        self._history.append(change)
        if kind == "undo":
            self.undoable, self.redoable = self.undoable[:-1], [*self.redoable, change]
        else:
            self.undoable = [*self.undoable, change]
            self.redoable = self.redoable[:-1] if kind == "redo" else []

    def _load(self) -> None:
        stamps, journal = self._file_stamps(), self.folder / JOURNAL_FILE
        try:
            state = saved = file_format.read_state(self.folder / STATE_FILE)
            text = journal.read_bytes() if journal.exists() else b""
        except OSError as error:
            raise KinewarpError(
                f"{error.filename}: {error.strerror}. Restore it from a copy."
            ) from None
        text = text[: text.rfind(b"\n") + 1]  # a line without its end was never acknowledged
        with file_format.refusing_damage(journal):
            entries = list(map(file_format.read_journal_line, text.splitlines()))
            entries = [entry for entry in entries if entry[0] > saved.history_start]
            for revision, _, change in entries:
                if revision > state.revision + 1:
                    raise ValueError("an edit is missing")
                if revision > state.revision:
                    state = state.after(change, revision)
            if state is not saved:
                file_format.check(state)
        if len(entries) != state.revision - state.history_start:
            # The state has edits that the journal lacks: the history starts again from here.
            state, entries = replace(state, history_start=state.revision), []
        self._history: list[Change] = []
        self.undoable, self.redoable = [], []
        for _, kind, change in entries:
            self._remember(kind, change)
        self.state, self._seen, self._journal_bytes = state, stamps, len(text)

    def _file_stamps(self) -> list[tuple[int, int, int]]:
        paths = (self.folder / name for name in (STATE_FILE, JOURNAL_FILE))
        facts = (path.stat() for path in paths if path.exists())
        return [(each.st_ino, each.st_mtime_ns, each.st_size) for each in facts]


def is_review(folder: Path) -> bool:
    """Whether a folder has a review's record."""
    return (folder / STATE_FILE).exists() or (folder / JOURNAL_FILE).exists()


def write_state(folder: Path, state: State) -> None:
    """Write a review's state file."""
    write_file(folder / STATE_FILE, file_format.state_text(state), force=True)


def _conflict() -> ConflictError:
    return ConflictError(
        "That was changed elsewhere in the meantime, so your edit was not made. "
        "Look at it again, and repeat the edit if it still applies."
    )
