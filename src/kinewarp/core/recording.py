"""A motion recording: the one structure that every format becomes."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kinewarp.core.errors import KinewarpError, counted, some_of
from kinewarp.core.layout import (
    Layout,
    coordinate_channels,
    layout_of,
    unnamed_channels,
    unnamed_joints,
)
from kinewarp.core.roles import Role, roles_of, usual_step
from kinewarp.core.segments import Segment
from kinewarp.core.table.columns import Table
from kinewarp.core.table.frames import is_frame, table_of_array, table_of_frame
from kinewarp.core.table.numbers import with_numbers
from kinewarp.core.table.schema import motion_of, refuse_interleaved_rows
from kinewarp.core.table.sensors import with_sensor_units
from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import joint_name, words_of

ASSUMED_FPS = 30.0  # frames a second where none is known: that of most cameras and trackers

# A step of the clock is a pause when it is longer than both. Jitter and bursts stay below them.
_PAUSE_FRAMES, _PAUSE_SECONDS = 3, 0.25
_FIELDS = ("values", "fps", "channels", "times", "name", "annotations", "subject", "notes", "path")


class Recording:
    """Values over time, with what is known about them.

    Args:
        values: ``(frames, channels)``, ``(frames, joints, 2 or 3)`` or a data frame. NaN marks
            a gap. Columns named as time, labels or other bookkeeping are set aside, as
            in files.
        fps: Frames a second; taken from ``times`` when not given.
        channels: A name for each channel, or for each joint of a three-axis array.
        times: Each frame's time in seconds.
        name: What tables and messages call the recording.
        annotations: Labelled segments that came with it. They never become features.
        subject: Who moves, for cross-validation.
        notes: What the reader set aside or assumed.
        path: The file that it was read from. A clip has none.

    >>> Recording(np.zeros((90, 3)), fps=30).duration
    3.0
    """

    values: Array
    channels: tuple[str, ...]

    def __init__(
        self,
        values: ArrayLike,
        fps: float | None = None,
        channels: Sequence[str] | None = None,
        *,
        times: ArrayLike | None = None,
        name: str = "recording",
        annotations: Iterable[Segment] = (),
        subject: str | None = None,
        notes: Iterable[str] = (),
        path: str | None = None,
    ) -> None:
        names = None if channels is None else tuple(map(str, channels))
        if (table := _table_of(values, names, name)) is not None:
            if times is not None:
                table = table.with_role(table.having(Role.TIME), Role.UNUSED)
            motion = motion_of(table, fps, fill=False)
            values, names = motion.values, motion.channels
            times = motion.times if times is None else times
            annotations = list(annotations) or motion.annotations
            subject, notes = subject or motion.subject, [*notes, *motion.notes]
        self._set(values, fps, names, times, name, annotations, subject, notes, path)
        if table is None and names == self.channels:
            self.channels = with_sensor_units(list(self.values.T), self.channels)

    @classmethod
    def from_channels(
        cls,
        values: ArrayLike,
        fps: float | None = None,
        channels: Sequence[str] | None = None,
        **details: Any,
    ) -> "Recording":
        """Like the constructor, but every column is a channel, whatever its name."""
        recording = cls.__new__(cls)
        recording._set(values, fps, None if channels is None else tuple(channels), **details)
        return recording

    def _set(
        self,
        values: ArrayLike,
        fps: float | None,
        channels: tuple[str, ...] | None,
        times: ArrayLike | None = None,
        name: str = "recording",
        annotations: Iterable[Segment] = (),
        subject: str | None = None,
        notes: Iterable[str] = (),
        path: str | None = None,
    ) -> None:
        self.name, self.path = name, path
        self.annotations, self.subject, self.notes = list(annotations), subject, list(notes)
        self.values, self.channels = _checked_values(values, channels, name)
        self.times = None if times is None else _checked_times(times, len(self), name)
        if fps is None and self.times is not None and (step := usual_step(self.times)):
            fps = float(f"{1 / step:.6g}")
        if fps is not None and not 0 < fps < np.inf:
            raise KinewarpError(f"{name}: the frame rate is {fps}. Give a number above zero.")
        self.fps = None if fps is None else float(fps)

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return (
            f"Recording({self.name!r}, frames={len(self)}, channels={len(self.channels)}, "
            f"joints={len(self.joints)}, fps={self.fps})"
        )

    def __getitem__(self, frames: slice | Segment) -> "Recording":
        """A clip: ``recording[10:40]`` or ``recording[segment]``."""
        if isinstance(frames, Segment):
            if frames.stop > len(self):
                raise KinewarpError(
                    f"{self.name}: a segment stops at frame {frames.stop}, but there are only "
                    f"{len(self)} frames. Check that the segments belong to this recording."
                )
            frames = slice(frames.start, frames.stop)
        if not isinstance(frames, slice):
            raise TypeError("Index a Recording with a slice or a Segment; frames are in .values.")
        start, stop, step = frames.indices(len(self))
        return self.replace(
            values=self.values[frames],
            fps=self.fps and self.fps / abs(step),
            times=None if self.times is None or step < 0 else self.times[frames],
            name=f"{self.name}[{start}:{stop}]",
            annotations=(),
            path=None,
        )

    def replace(self, **changes: Any) -> "Recording":
        """A copy with some of the constructor's arguments changed. Every channel is kept."""
        return self.from_channels(**{field: getattr(self, field) for field in _FIELDS} | changes)

    def select(self, patterns: Iterable[str]) -> "Recording":
        """Keep the channels, joints and vectors named. ``*`` and ``?`` are wildcards."""
        kept: set[int] = set()
        for pattern in patterns:
            forms = (
                {pattern.lower(), joint_name(words_of(pattern))} if "*" not in pattern else set()
            )
            found = {
                column
                for column, part in zip(self.layout.order, self.layout.parts, strict=True)
                for name in (self.channels[column].lower(), part)
                if name in forms or fnmatchcase(name, pattern.lower())
            }
            if not found:
                raise KinewarpError(
                    f"{self.name}: no channel or joint matches {pattern!r}. "
                    f"Choose from {some_of(self.layout.part_names, 30)}."
                )
            kept |= found
        columns = sorted(kept)
        names = [self.channels[column] for column in columns]
        return self.replace(values=self.values[:, columns], channels=names)

    @cached_property
    def layout(self) -> Layout:
        """What the channel names mean: joints, vectors or plain values."""
        return layout_of(self.channels)

    @property
    def joints(self) -> tuple[str, ...]:
        """The skeleton's joints in the source's order; empty for plain channels."""
        first_columns = self.layout.order[:: self.layout.dimensions or 1]
        return tuple(name for _, name in sorted(zip(first_columns, self.layout.joints)))  # noqa: B905

    @property
    def rate(self) -> float:
        """The frame rate that the algorithms work with."""
        return self.fps or ASSUMED_FPS

    @property
    def duration(self) -> float | None:
        """The length in seconds; None when the rate is unknown."""
        return self.seconds_at(len(self))

    def seconds_at(self, frame: int) -> float | None:
        """When a frame begins, counted from the first; None when the rate is unknown."""
        if self.fps is None:
            return None
        if self.times is None:
            return frame / self.fps
        last = min(frame, len(self) - 1)
        return float(self.times[last]) + (frame - last) / self.fps

    def seconds_at_stop(self, stop: int) -> float | None:
        """When a segment that stops before frame ``stop`` ends; None when the rate is unknown.

        That is when frame ``stop`` begins, unless the clock pauses before it.

        >>> paused = Recording(np.ones(4), fps=2, times=[0, 0.5, 60, 60.5])
        >>> paused.seconds_at(2), paused.seconds_at_stop(2), paused.frame_at(1.0)
        (60.0, 1.0, 2)
        """
        if self.times is not None and stop in self.pauses:
            return float(self.times[stop - 1]) + 1 / self.rate
        return self.seconds_at(stop)

    def frame_at(self, seconds: float) -> int:
        """The frame boundary nearest a time: inverts ``seconds_at`` and ``seconds_at_stop``."""
        if self.fps is None:
            raise KinewarpError(
                f"{self.name}: has no frame rate, so seconds cannot become frames. Give --fps."
            )
        if self.times is None or seconds < 0:
            return round(seconds * self.fps)
        if seconds > self.times[-1]:
            return len(self) - 1 + round((seconds - self.times[-1]) * self.fps)
        after = int(np.searchsorted(self.times, seconds))
        if not after:
            return 0
        end = self.seconds_at_stop(after) or 0
        return after - bool(seconds < (self.times[after - 1] + end) / 2)

    @cached_property
    def pauses(self) -> Array:
        """The frames that follow a pause in the clock."""
        steps = np.diff([] if self.times is None else self.times)
        return 1 + np.flatnonzero(steps > max(_PAUSE_FRAMES / self.rate, _PAUSE_SECONDS))


def as_recording(source: "Recording | ArrayLike", name: str = "recording") -> Recording:
    """A recording as it is, or one made from an array or a data frame."""
    return source if isinstance(source, Recording) else Recording(source, name=name)


def as_recordings(sources: Any, noun: str = "clip") -> list[Recording]:
    """Recordings from a sequence of recordings or arrays, or from just one of those."""
    if isinstance(sources, Recording) or getattr(sources, "ndim", 0) == 2:
        return [as_recording(sources, noun)]
    return [as_recording(source, f"{noun}_{index}") for index, source in enumerate(sources)]


def _table_of(values: Any, names: tuple[str, ...] | None, name: str) -> Table | None:
    """The values as a table, if they are a data frame or have more than motion in them."""
    if names is not None and set(roles_of(names)) <= {Role.CHANNEL} and not is_frame(values):
        return None
    if names is not None and (np.shape(values)[1:] != (len(names),) or not len(values)):
        return None
    if is_frame(values):
        table = with_numbers(table_of_frame(values, name, names))
        refuse_interleaved_rows(table, "Open it with kinewarp.from_table.")
    elif names is None:
        return None
    else:
        table = with_numbers(table_of_array(np.asarray(values), name, names))
    return table.with_role(table.having(Role.EMPTY), Role.CHANNEL)  # a gap throughout


def _checked_values(
    source: ArrayLike, names: tuple[str, ...] | None, name: str
) -> tuple[Array, tuple[str, ...]]:
    try:
        values = np.asarray(source)
        if values.dtype.kind not in "fiubO":
            raise TypeError(values.dtype)
        if values.dtype != np.float32:
            values = values.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        raise KinewarpError(
            f"{name}: the values are not a table of real numbers. Give an array of "
            "(frames, channels), or open a file with kinewarp.read."
        ) from None
    if values.ndim == 1:
        values = values[:, None]
    elif values.ndim == 3 and values.shape[2] in (2, 3) and values.size:
        frames, joints, dimensions = values.shape
        names = names or unnamed_joints(joints)
        if len(names) == joints:
            names = coordinate_channels(list(names), dimensions)
        values = values.reshape(frames, -1)
    if values.ndim != 2 or not values.size:
        raise KinewarpError(
            f"{name}: the values have shape {values.shape}. Give (frames, channels) or "
            "(frames, joints, 2 or 3), with at least one of each."
            + " For pictures, use kinewarp.from_pictures."
            * (values.ndim > 2)
        )
    if names is not None and len(names) != values.shape[1]:
        raise KinewarpError(
            f"{name}: {counted(len(names), 'name')} for {counted(values.shape[1], 'channel')}. "
            "Give one name a channel, with time on the first axis."
        )
    return values, names or unnamed_channels(values.shape[1])


def _checked_times(source: ArrayLike, frames: int, name: str) -> Array:
    times = np.asarray(source, np.float64)
    if times.shape != (frames,) or not np.isfinite(times).all() or (np.diff(times) < 0).any():
        raise KinewarpError(f"{name}: give one finite time for each frame, never decreasing.")
    return times - times[0]
