"""The terminal view of a live source."""

import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

import numpy as np
from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from kinewarp.io.live.source import Chunk
    from kinewarp.model.spotting.stream import Event

_LISTED = 10
_LIT_SECONDS = 1.0
_BAR = 20


class View:
    """How much of the source is seen, and the latest events."""

    def __init__(self, title: str) -> None:
        self._title, self._frames, self._seen = title, 0, 0.0
        self._frame_at = self._event_at = -float("inf")
        self._events: deque[tuple[Event, int]] = deque(maxlen=_LISTED)
        self._counts: Counter[object] = Counter()

    def add_frames(self, chunk: "Chunk") -> None:
        self._frames += len(chunk.values)
        self._seen, self._frame_at = float(np.isfinite(chunk.values[-1]).mean()), time.monotonic()

    def add_event(self, event: "Event") -> None:
        self._counts[event.label] += 1
        self._events.appendleft((event, self._counts[event.label]))
        self._event_at = time.monotonic()

    def __rich__(self) -> Group:
        now = time.monotonic()
        is_heard = now - self._frame_at < _LIT_SECONDS
        state = f"{self._seen:.0%} of channels seen" if is_heard else "no signal"
        status = Text(f"{self._title}  frame {self._frames:,}  ", "bold")
        status.append(state, "green" if is_heard and self._seen > 0.5 else "red")
        table = Table("action", "count", "score", "frames", "likely next", box=None, pad_edge=False)
        for row, (event, count) in enumerate(list(self._events)):
            cells = (
                event.label,
                count,
                f"{event.score:.2f} " + "#" * round(_BAR * event.score),
                f"{event.start_frame}-{event.stop_frame}",
                "" if event.next_label is None else event.next_label,
            )
            is_lit = row == 0 and now - self._event_at < _LIT_SECONDS
            table.add_row(*(Text(str(cell)) for cell in cells), style="reverse" if is_lit else "")
        return Group(status, table) if self._events else Group(status)


@contextmanager
def viewing(title: str, *, is_shown: bool) -> Iterator[View]:
    """Drawn on standard error, which leaves standard output to the events."""
    view = View(title)
    with (
        Live(view, console=Console(stderr=True), refresh_per_second=10, redirect_stdout=False)
        if is_shown
        else nullcontext()
    ):
        yield view
