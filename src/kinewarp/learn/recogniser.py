"""What all clip classifiers share: a ``Method`` is fitted to a ``Batch`` and gives a ``Rule``.

A ``Recogniser`` joins the rule to the preprocessor that cleans new clips for it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from kinewarp.core.errors import KinewarpError, counted, some_of
from kinewarp.core.frames import Frames
from kinewarp.core.layout import Layout
from kinewarp.core.recording import Recording
from kinewarp.core.threads import in_threads
from kinewarp.core.typing import Array, Progress, no_progress
from kinewarp.features.body import normalise_body, vertical_axis
from kinewarp.preprocess.preprocessor import Preprocessor, fingerprint

_CHUNK_CLIPS, _CHUNK_VALUES = 256, 1 << 22  # cleaned at a time, which bounds the memory
_CHUNKS_A_ROUND = 32  # between reports of progress


@dataclass(frozen=True)
class Batch:
    """Clean clips in arranged order, and each one's frame rate."""

    clips: list[Array]
    rates: list[float]
    layout: Layout

    @classmethod
    def of(cls, recordings: Sequence[Recording], preprocessor: Preprocessor) -> "Batch":
        """Clean recordings as clips."""
        clips = preprocessor.joined(recordings)
        return cls(_at_least_two_rows(clips.values()), clips.rates, clips.layout)

    @classmethod
    def of_frames(cls, clips: Sequence[Frames]) -> "Batch":
        """Take clips that are clean already."""
        values = _at_least_two_rows([clip.values for clip in clips])
        return cls(values, [clip.rate for clip in clips], clips[0].layout)

    def __getitem__(self, places: Sequence[int] | Array) -> "Batch":
        return Batch([self.clips[i] for i in places], [self.rates[i] for i in places], self.layout)

    def vertical(self) -> int | None:
        """The coordinate axis along the trunk, for a 3-D body."""
        return vertical_axis(np.array([clip.mean(axis=0) for clip in self.clips]), self.layout)

    def frames(self, vertical: int | None) -> list[Array]:
        """What the papers' methods see: a skeleton normalised, and other channels as they are."""
        width = self.layout.body_width
        if not width:
            return self.clips
        return [
            np.hstack([normalise_body(clip[None], self.layout, vertical)[0], clip[:, width:]])
            for clip in self.clips
        ]


Rule: TypeAlias = Callable[[Batch], tuple[Array, Array]]
"""Gives ``(clips, classes)`` decisions, whose highest names the class, and confidences to 1."""


@dataclass(frozen=True)
class Method(ABC):
    """A classification algorithm. Its fields are its options; ``cutting`` names a segmenter."""

    cutting: str = field(default="default", kw_only=True)

    labels_frames: ClassVar[bool] = False
    """Whether its models label frame by frame, and so can stream. Others cut, then classify."""

    @abstractmethod
    def fit(self, batch: Batch, classes: Array, seed: int) -> Rule:
        """Learn a rule from clips and their classes, numbered from 0."""

    def tuned(self, batch: Batch, classes: Array, seed: int) -> Self:
        """The method with every option that it chooses from the examples filled in."""
        return self

    def with_options(self, options: dict[str, Any]) -> Self:
        """A copy with some options changed. Unknown or ill-typed ones raise an error."""
        known = [each.name for each in fields(self)]
        if unknown := [name for name in options if name not in known]:
            raise KinewarpError(
                f"This method has no option {some_of(unknown)}. It has {some_of(known, 20)}."
            )
        plain = {k: v.item() if isinstance(v, np.generic) else v for k, v in options.items()}
        for name, value in plain.items():
            if isinstance(getattr(self, name), bool) != isinstance(value, bool):
                raise KinewarpError(f"{name} is {value!r}. Switches alone take true or false.")
        if plain.get("cutting", "default") not in ("default", "jardim"):
            raise KinewarpError(f"cutting is {plain['cutting']!r}. Choose default or jardim.")
        return replace(self, **plain)

    def require_counts(self, *names: str, optional: Sequence[str] = ()) -> None:
        """Raise an error unless these options are whole numbers above zero."""
        for name in (*names, *optional):
            value = getattr(self, name)
            if not (isinstance(value, int) and value > 0) and (name in names or value is not None):
                raise KinewarpError(f"{name} is {value!r}. Give a whole number above zero.")

    def require_share(self, name: str, *, optional: bool = True) -> None:
        """Raise an error unless this option lies above 0 and is at most 1."""
        value = getattr(self, name)
        is_share = isinstance(value, Real) and 0 < float(value) <= 1
        if not is_share and not (optional and value is None):
            raise KinewarpError(f"{name} is {value!r}. Give a number above 0, and at most 1.")


@dataclass(frozen=True)
class Recogniser:
    """Scores clips against classes numbered from 0."""

    preprocessor: Preprocessor
    method: Method
    rule: Rule
    class_count: int

    @classmethod
    def fit(
        cls, clips: Sequence[Recording], classes: Array, method: Method, seed: int = 0
    ) -> "Recogniser":
        """Clean the clips, and fit the method to them."""
        if len(clips) != len(classes) or not len(clips):
            raise KinewarpError(
                f"Got {counted(len(clips), 'clip')} and {counted(len(classes), 'label')}. "
                "Give at least one clip, and one label for each."
            )
        return cls.fit_frames(
            *Preprocessor.fit_clips(clips, classes.tolist()), classes, method, seed
        )

    @classmethod
    def fit_frames(
        cls,
        preprocessor: Preprocessor,
        clips: Sequence[Frames],
        classes: Array,
        method: Method,
        seed: int = 0,
    ) -> "Recogniser":
        """Fit to clips that are clean already."""
        batch = Batch.of_frames(clips)
        order = sorted(range(len(clips)), key=lambda index: fingerprint(batch.clips[index]))
        batch, classes = batch[order], classes[order]
        method = method.tuned(batch, classes, seed)
        return cls(preprocessor, method, method.fit(batch, classes, seed), int(classes.max()) + 1)

    def __call__(
        self, clips: Sequence[Recording], progress: Progress = no_progress
    ) -> tuple[Array, Array]:
        """The rule's decisions and confidences, in chunks of bounded size."""
        scores = np.zeros((2, len(clips), self.class_count), np.float32)

        def score(chunk: list[int]) -> int:
            scores[:, chunk] = self.rule(
                Batch.of([clips[index] for index in chunk], self.preprocessor)
            )
            return len(chunk)

        chunks, done = _chunks(clips), 0
        for start in range(0, len(chunks), _CHUNKS_A_ROUND):
            done += sum(in_threads(score, chunks[start : start + _CHUNKS_A_ROUND]))
            progress("Recognising", done, len(clips))
        return scores[0], scores[1]


def _at_least_two_rows(clips: list[Array]) -> list[Array]:
    """A single row, which is a held pose, counts as two."""
    return [clip if len(clip) > 1 else clip.repeat(2, axis=0) for clip in clips]


def _chunks(clips: Sequence[Recording]) -> list[list[int]]:
    """The clips' places in order of size, since clips of one length share their draws."""
    if len(clips) < 2:
        return [[0]] * len(clips)
    sizes = np.array([clip.values.size for clip in clips])
    order = np.argsort(sizes, kind="stable")
    numbers = np.cumsum(sizes[order].clip(_CHUNK_VALUES // _CHUNK_CLIPS)) // _CHUNK_VALUES
    return [chunk.tolist() for chunk in np.split(order, np.flatnonzero(np.diff(numbers)) + 1)]
