"""Undoing a systematic difference from the examples, such as other axes or units."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kinewarp.core.errors import KinewarpError, warn
from kinewarp.core.frames import Frames
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.preprocess.clips import JoinedClips

BLOCK_SECONDS = 0.5
"""A stream's evidence is weighed this often."""
_FEWEST_ROWS = 4  # in a block
_MOST_HALVINGS = 4  # of the share of blocks that are studied


def block_rows(rate: float, seconds: float = BLOCK_SECONDS) -> int:
    """How many rows make one piece of evidence."""
    return max(_FEWEST_ROWS, round(seconds * rate))


def blocks_of(frames: Frames) -> Array:
    """``(blocks, rows, channels)``, without the last rows. A short clip is one block."""
    size = min(len(frames), block_rows(frames.rate))
    return frames.values[: len(frames) // size * size].reshape(len(frames) // size, size, -1)


class Correction(ABC):
    """Several ways to read some frames, numbered from 0, which changes nothing."""

    opening = 120
    """All of the first so many blocks are evidence, half of the next so many, and so on."""
    memory: int | None = None
    """If set, only so many of the latest blocks count, and a break forgets them."""
    corrects_examples = True
    """Whether training data that differs from the rest is corrected too."""
    holds_throughout = False
    """Whether a file's last choice is right for its start too, so that it is read again."""

    @property
    def block_seconds(self) -> float:
        """The length of a stream's blocks. At the usual length, the first waits to be judged."""
        return BLOCK_SECONDS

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

    def flagged(self, frames: Frames) -> Frames:
        """A clip, or the start of a run, that was corrected."""
        return frames

    def choose(self, clips: JoinedClips, is_foreign: Sequence[bool] = ()) -> Array:
        """The best choice for each whole clip. A foreign one came with other channel names."""
        return np.zeros(len(clips), int)

    def studies(self, blocks: Array) -> Array:
        """Which of some numbered blocks are evidence. A settled choice needs little more."""
        halvings = np.minimum(blocks // self.opening, 0 if self.memory else _MOST_HALVINGS)
        return blocks % (1 << halvings) == 0

    def undo(self, values: Array, choice: int, source: str, noted: set[str]) -> Array:
        """``apply``, with messages that name the source. A note is given unless in ``noted``."""
        try:
            values = self.apply(values, choice)
        except KinewarpError as error:
            raise KinewarpError(f"{source}: {error}") from None
        if (note := self.note(choice)) and note not in noted:
            noted.add(note)
            warn(f"{source}: {note}")
        return values

    def correct(self, clips: JoinedClips, sources: Sequence[Recording] = ()) -> None:
        """Replace each clip with its best reading. Each note is given once."""
        names, noted = [source.channels for source in sources], set[str]()
        wanted = clips.layout.channels
        are_alike = names.count(wanted) == len(names)
        choices = self.choose(clips, () if are_alike else [each != wanted for each in names])
        for place in choices.nonzero()[0].tolist():
            name = sources[place].name if sources else "A clip"
            values = self.undo(clips[place].values, int(choices[place]), name, noted)
            clips[place] = self.flagged(clips[place]).with_values(values)

    def corrected(self, clips: Sequence[Frames], sources: Sequence[Recording] = ()) -> list[Frames]:
        """``correct`` for a list of clips."""
        self.correct(joined := JoinedClips.of(clips), sources)
        return list(joined)


class OnlineCorrection:
    """Applies the choice with the least cost so far, so the chunks do not matter."""

    def __init__(self, correction: Correction, rate: float, source: str) -> None:
        self._correction, self._source, self._noted = correction, source, set[str]()
        self._size = block_rows(rate, correction.block_seconds)
        self._prior, self._used = correction.prior, set[int]()
        self._restart()

    @property
    def late_choice(self) -> int:
        """The choice now, if it holds throughout but earlier rows got another; otherwise 0."""
        choice = int((self._prior + self._sums[-1]).argmin())
        return choice if self._correction.holds_throughout and self._used - {choice} else 0

    def settle_as(self, earlier: "OnlineCorrection") -> None:
        """Start with the late choice of an earlier pass over the same frames, and keep to it."""
        self._noted = earlier._noted
        if choice := earlier.late_choice:
            self._prior = np.where(np.arange(len(self._prior)) == choice, 0, np.inf)

    def push(self, frames: Frames | None, closing: int | None = None) -> Frames | None:
        """The corrected rows; all that are left if the run ends at frame ``closing``."""
        if self._waiting is None:
            frames = frames and self._corrected(frames, self._choices(frames.values))
        else:
            self._waiting += [frames] if frames else []
            rows = sum(map(len, self._waiting))
            is_due = rows >= self._size or (rows and closing is not None)
            frames = self._opened(Frames.join(self._waiting), closing or 0) if is_due else None
        if closing is not None and self._correction.memory:
            self._restart()
        return frames

    def _restart(self) -> None:
        self._sums = np.zeros((self._correction.memory or 1, len(self._correction.prior)))
        self._count, self._partial = 0, np.zeros(0, np.float32)
        self._waiting: list[Frames] | None = None
        if self._correction.block_seconds == BLOCK_SECONDS:
            self._waiting = []

    def _opened(self, frames: Frames, closing: int) -> Frames:
        """The first rows, of which the first block is corrected by its own evidence."""
        assert frames.ready is not None
        self._waiting, choices = None, self._choices(frames.values)
        costs = self._correction.costs(frames.values[None, : self._size])[0]
        choices[: self._size] = (self._prior + costs).argmin()
        decided = frames.ready[self._size - 1] if len(frames) >= self._size else closing
        frames = self._corrected(replace(frames, ready=frames.ready.clip(decided)), choices)
        return self._correction.flagged(frames) if choices[0] else frames

    def _choices(self, values: Array) -> Array:
        """For each new row, the choice after the last whole block before it."""
        correction, size, earlier = self._correction, self._size, len(self._partial)
        if earlier:
            values = np.concatenate([self._partial, values])
        count = len(values) // size
        costs = np.zeros((count, self._sums.shape[1]))
        if count and (studied := correction.studies(self._count + np.arange(count))).any():
            costs[studied] = correction.costs(
                values[: count * size].reshape(count, size, -1)[studied]
            )
        # The running sums after each of the blocks remembered, and then after each new block.
        sums = np.vstack([self._sums[:-1], np.vstack([self._sums[-1], costs]).cumsum(axis=0)])
        totals = sums[-count - 1 :] - (sums[: count + 1] if correction.memory else 0)
        self._sums, self._partial = sums[count:].copy(), values[count * size :].copy()
        self._count += count
        return (self._prior + totals).argmin(axis=1).repeat(size)[earlier : len(values)]

    def _corrected(self, frames: Frames, choices: Array) -> Frames:
        if not choices.any():
            self._used.add(0)
            return frames
        self._used.update(np.unique(choices).tolist())
        values = frames.values.copy()
        for choice in (np.flatnonzero(np.bincount(choices)[1:]) + 1).tolist():
            rows = choices == choice
            values[rows] = self._correction.undo(values[rows], choice, self._source, self._noted)
        return frames.with_values(values)
