"""Undoing a systematic difference from the examples, such as other axes or units."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kinewarp.core.errors import KinewarpError, KinewarpWarning
from kinewarp.core.frames import Frames
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array

_BLOCK_SECONDS = 0.5  # a stream's evidence is weighed this often, and its first block waits
_FEWEST_ROWS = 4  # in a block
_OPENING_BLOCKS = 60  # these are all studied, and later ones at a correction's stride


def block_rows(rate: float) -> int:
    """How many rows make one piece of evidence."""
    return max(_FEWEST_ROWS, round(_BLOCK_SECONDS * rate))


def end_to_end(clips: Sequence[Frames]) -> tuple[Array, Array]:
    """The rows of all the clips, and the row at which each starts."""
    lengths = np.array([len(clip.values) for clip in clips])
    return np.concatenate([clip.values for clip in clips]), lengths.cumsum() - lengths


class Correction(ABC):
    """Several ways to read some frames, numbered from 0, which changes nothing."""

    stride = 1
    """After the opening of a stream, one in so many blocks is studied."""

    @property
    @abstractmethod
    def prior(self) -> Array:
        """``(choices,)``: the cost of each before any evidence."""

    @abstractmethod
    def costs(self, blocks: Array) -> Array:
        """``(blocks, rows, channels)`` to ``(blocks, choices)``: how badly each fits."""

    @abstractmethod
    def apply(self, values: Array, choice: int) -> Array:
        """``(rows, channels)`` as that choice reads them."""

    def note(self, choice: int) -> str | None:
        """What to tell the user of a choice other than 0."""
        return None

    def choose(self, clips: Sequence[Frames], is_foreign: Sequence[bool] | None = None) -> Array:
        """The best choice for each whole clip. A foreign one came with other channel names."""
        choices = []
        for clip in clips:
            size = min(len(clip), block_rows(clip.rate))
            blocks = clip.values[: len(clip) // size * size].reshape(-1, size, clip.values.shape[1])
            costs = self.costs(blocks[_is_studied(np.arange(len(blocks)), self.stride)])
            choices.append(int((self.prior + costs.sum(axis=0)).argmin()))
        return np.array(choices)

    def undo(self, values: Array, choice: int, source: str, noted: set[int]) -> Array:
        """``apply``, with messages that name the source. A choice in ``noted`` gives no note."""
        try:
            values = self.apply(values, choice)
        except KinewarpError as error:
            raise KinewarpError(f"{source}: {error}") from None
        if choice not in noted and (note := self.note(choice)):
            warnings.warn(f"{source}: {note}", KinewarpWarning, stacklevel=2)
        noted.add(choice)
        return values

    def corrected(self, clips: Sequence[Frames], sources: Sequence[Recording]) -> list[Frames]:
        """Each clip as its best choice reads it. Each note is given once."""
        wanted, noted = clips[0].layout.channels, set[int]()
        choices = self.choose(clips, [source.channels != wanted for source in sources])
        clips = list(clips)
        for place in np.flatnonzero(choices).tolist():
            choice, clip = int(choices[place]), clips[place]
            clips[place] = clip.with_values(
                self.undo(clip.values, choice, sources[place].name, noted)
            )
        return clips


class OnlineCorrection:
    """Applies the choice with the least cost so far, so the chunks do not matter."""

    def __init__(self, correction: Correction, rate: float, source: str) -> None:
        self._correction, self._size, self._source = correction, block_rows(rate), source
        self._totals, self._count = correction.prior, 0
        self._partial: Array | None = None
        self._waiting: list[Frames] = []
        self._noted: set[int] = set()

    def push(self, frames: Frames | None, closing: int | None = None) -> Frames | None:
        """The corrected rows. The stream's first block waits for its own evidence."""
        if self._partial is not None:
            return frames and self._corrected(frames, self._choices(frames.values))
        self._waiting += [frames] if frames else []
        rows = sum(map(len, self._waiting))
        if not rows or (rows < self._size and closing is None):
            return None
        frames, self._waiting = Frames.join(self._waiting), []
        assert frames.ready is not None
        opening = self._correction.costs(frames.values[None, : self._size])[0]
        choices = self._choices(frames.values)
        choices[: self._size] = (self._correction.prior + opening).argmin()
        decided = frames.ready[self._size - 1] if rows >= self._size else closing or 0
        return self._corrected(replace(frames, ready=frames.ready.clip(decided)), choices)

    def _choices(self, values: Array) -> Array:
        """For each new row, the choice after the last whole block before it."""
        size, earlier = self._size, 0 if self._partial is None else len(self._partial)
        if earlier:
            values = np.concatenate([self._partial, values])
        count = len(values) // size
        totals = np.zeros((count + 1, len(self._totals)))
        studied = np.flatnonzero(
            _is_studied(self._count + np.arange(count), self._correction.stride)
        )
        if len(studied):
            blocks = values[: count * size].reshape(count, size, -1)
            totals[studied + 1] = self._correction.costs(blocks[studied])
        totals[0] = self._totals
        totals = totals.cumsum(axis=0)
        self._totals, self._partial = totals[-1].copy(), values[count * size :].copy()
        self._count += count
        return totals.argmin(axis=1).repeat(size)[earlier : len(values)]

    def _corrected(self, frames: Frames, choices: Array) -> Frames:
        if not choices.any():
            return frames
        values = frames.values.copy()
        for choice in (np.flatnonzero(np.bincount(choices)[1:]) + 1).tolist():
            rows = choices == choice
            values[rows] = self._correction.undo(values[rows], choice, self._source, self._noted)
        return frames.with_values(values)


def _is_studied(blocks: Array, stride: int) -> Array:
    return (blocks < _OPENING_BLOCKS) | (blocks % stride == 0)
