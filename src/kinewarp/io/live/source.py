"""The chunks of frames that live sources yield, and reading a source in the background."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from queue import Empty, Full, Queue
from threading import Event, Thread

import numpy as np

from kinewarp.core.recording import ASSUMED_FPS, Recording
from kinewarp.core.typing import Array

POLL_SECONDS = 0.05  # between looks at whether to stop; too short to notice

_MOST_WAITING = 1024  # chunks; beyond that the source waits, which bounds the memory
_MOST_VALUES = 100_000  # in the chunks that are joined into one


@dataclass(frozen=True)
class Chunk:
    """Some frames that arrived together. A source keeps its channels and rate throughout."""

    values: Array
    """``(frames, channels)``, with NaN for what is missing."""
    channels: tuple[str, ...]
    fps: float | None = None
    times: Array | None = None
    """Seconds, never decreasing, for a source that has its own clock."""

    def __getitem__(self, frames: slice) -> "Chunk":
        times = None if self.times is None else self.times[frames]
        return Chunk(self.values[frames], self.channels, self.fps, times)

    @property
    def rate(self) -> float:
        """The frame rate that the algorithms work with."""
        return self.fps or ASSUMED_FPS

    def recording(self) -> Recording:
        """The frames as a recording, whose rate is that of their own times if they have any."""
        fps = self.fps if self.times is None or self.times[0] == self.times[-1] else None
        return Recording.from_channels(self.values, fps, self.channels, times=self.times)


Chunks = Generator[Chunk, None, None]
Source = Callable[[Event], Chunks]
"""Yields until it runs out, or soon after the event is set."""


def joined(chunks: list[Chunk]) -> Chunk:
    """Consecutive chunks as one."""
    first = chunks[0]
    clocks = [chunk.times for chunk in chunks if chunk.times is not None]
    values = np.concatenate([chunk.values for chunk in chunks])
    return Chunk(values, first.channels, first.fps, np.concatenate(clocks) if clocks else None)


def follow(source: Source, stop: Event) -> Iterator[Chunk]:
    """Read a source in its own thread, and yield all that has arrived since the last chunk.

    It ends with the source, or when ``stop`` is set. The source keeps time while the caller works,
    and one that never answers cannot keep the caller from stopping.
    """
    waiting: Queue[Chunk] = Queue(_MOST_WAITING)
    failures: list[Exception] = []
    abandoned = Event()

    def read() -> None:
        try:
            with closing(source(stop)) as chunks:
                for chunk in chunks:
                    while not (_put(waiting, chunk) or abandoned.is_set()):
                        pass
                    if stop.is_set():
                        return
        except Exception as error:
            failures.append(error)

    reader = Thread(target=read, daemon=True)
    reader.start()
    try:
        while reader.is_alive() and not stop.is_set():
            yield from _arrived(waiting, POLL_SECONDS)
        reader.join(10 * POLL_SECONDS)
        while not waiting.empty():
            yield from _arrived(waiting, 0)
    finally:
        stop.set()
        abandoned.set()
        reader.join(10 * POLL_SECONDS)
    if failures:
        raise failures[0]


def _put(waiting: Queue[Chunk], chunk: Chunk) -> bool:
    with suppress(Full):
        waiting.put(chunk, timeout=POLL_SECONDS)
        return True
    return False


def _arrived(waiting: Queue[Chunk], patience: float) -> Iterator[Chunk]:
    chunks: list[Chunk] = []
    size = 0
    with suppress(Empty):
        while size < _MOST_VALUES:
            chunks.append(waiting.get(timeout=0 if chunks else patience))
            size += chunks[-1].values.size
    if chunks:
        yield joined(chunks)
