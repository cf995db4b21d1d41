"""What the frame scorer learns from: marked recordings, and generated scenes where marks are few.

With few marks, a learner would recognise an action by whatever happened to surround it. Generated
scenes put varied copies of the marks in random order, so that only the action itself is constant.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kinewarp.core.annotations import UNMARKED, Annotations, Mark
from kinewarp.core.frames import Frames
from kinewarp.core.segments import NOTHING, Label
from kinewarp.core.typing import Array
from kinewarp.features.filters import frames_in
from kinewarp.features.signals import PAST_SECONDS, Signals
from kinewarp.features.step_features import StepFeatures, StepGrid
from kinewarp.learn.frame_scorer import Scene
from kinewarp.model.spotting.augmentation import (
    decoy,
    held_for,
    interpolated,
    other_posture,
    varied,
    with_rests,
)

_MOST_COPIES = 30  # of one mark; more would only repeat its variations
_ENOUGH_MOVEMENTS, _ENOUGH_POSTURES = 5, 9  # with so many actions, no decoys are made
_LONGEST_PIECE = 100  # steps of a long mark in a generated scene: twice the longest window
_REST_LENGTHS = 0, 0.2, 0.5, 1.0  # in lengths of the action: from back to back, to well apart
_LONGEST_REST_SECONDS = 3.0  # about as far as a step's features reach back
_LONGEST_FADE_SECONDS = 0.5  # from one mark's last pose to the next one's first
_HOLD_SECONDS = 1, 6  # a posture may be held for longer than the longest window


@dataclass(frozen=True)
class SceneMaker:
    """Turns marked frames into scenes."""

    signals: Signals
    grid: StepGrid
    actions: tuple[Label, ...]
    is_posture: Array
    is_unbroken: Array
    """The postures and repeated actions, whose bouts have no phases."""

    def recorded(self, frames: Frames, annotations: Annotations) -> Scene:
        """A scene whose unmarked time is unknown."""
        features = StepFeatures.of(self.signals(frames.values, frames.missing), self.grid)
        return self.marked(features, annotations, is_complete=False)

    def marked(
        self, features: StepFeatures, annotations: Annotations, *, is_complete: bool
    ) -> Scene:
        """Give each step the class and progress of its middle frame."""
        hop = self.grid.hop
        middles = np.minimum(np.arange(len(features)) * hop + hop // 2, annotations.length - 1)
        classes = annotations.classes(self.actions)[middles]
        if is_complete:
            classes[classes == UNMARKED] = len(self.actions)
        progress = np.full(len(middles), np.nan, np.float32)
        for mark in annotations:
            if mark.label in self.actions and not self.is_unbroken[self.actions.index(mark.label)]:
                steps = slice(*np.searchsorted(middles, (mark.start, mark.stop)))
                progress[steps] = (middles[steps] + 0.5 - mark.start + mark.before) / mark.length
        return Scene(features, classes, progress)

    def spliced(
        self,
        examples: Sequence[tuple[Frames, Mark]],
        steps: int,
        rests: float,
        random: np.random.Generator,
    ) -> Scene:
        """About ``steps`` of varied marks in random order. A share of them get ``rests``."""
        parts: list[Array] = []
        marks, length = [], 0
        for frames, mark in _in_turns(examples, random):
            if rests and (fake := self._decoy(frames, mark, random)) is not None:
                parts.append(fake)
                length += len(fake)
            signals, start, stop = self._performance(frames, mark, random.random() < rests, random)
            if parts and start:
                rows = int(random.uniform(0, _LONGEST_FADE_SECONDS) * frames.rate)
                fade = np.linspace(0, 1, rows + 2)
                parts.append(interpolated(np.array([parts[-1][-1], signals[0]]), fade[1:-1]))
                length += len(parts[-1])
            marks.append(Mark(length + start, length + stop, mark.label))
            parts.append(signals)
            if (length := length + len(signals)) >= steps * self.grid.hop:
                break
        features = StepFeatures.of(np.asfortranarray(np.concatenate(parts)), self.grid)
        return self.marked(features, Annotations(tuple(marks), length), is_complete=True)

    def copies(
        self, examples: Sequence[tuple[Frames, Mark]], steps: int, random: np.random.Generator
    ) -> list[Scene]:
        """About ``steps`` of varied marks in their own surroundings."""
        scenes: list[Scene] = []
        hop = self.grid.hop
        surrounded = [(frames, mark) for frames, mark in examples if len(frames) > len(mark)]
        for frames, mark in _in_turns(surrounded, random):
            if steps <= 0:
                break
            first, last = self._piece(mark, random)
            start = max(0, first - hop * self.grid.look_back)
            piece = frames[start : last + hop * self.grid.look_ahead]
            copy = varied(piece, self.signals, random)
            begin, end = (round((row - start) * len(copy) / len(piece)) for row in (first, last))
            annotations = Annotations((Mark(begin, end, mark.label),), len(copy))
            scenes.append(self.recorded(copy, annotations))
            steps -= (last - first) // hop + 1
        return scenes

    def _performance(
        self, frames: Frames, mark: Mark, has_rests: bool, random: np.random.Generator
    ) -> tuple[Array, int, int]:
        """The signals of a varied mark, and where the mark starts and stops in them."""
        first, last = self._piece(mark, random)
        if self._is_held(mark):
            signals = self._held(varied(frames[first:last], self.signals, random), random)
            return signals, 0, len(signals)
        lead = 0 if has_rests else min(first, round(PAST_SECONDS * frames.rate))
        copy = varied(frames[first - lead : last], self.signals, random)
        lead = min(round(lead * len(copy) / (last - first + lead)), len(copy) - 1)
        before = after = 0
        if has_rests:
            longest = min(len(copy), _LONGEST_REST_SECONDS * frames.rate)
            shares = random.choice(_REST_LENGTHS, 2) * random.uniform(0.5, 1.5, 2)
            before, after = (longest * shares).astype(int).tolist()
        missing = np.pad(copy.missing, ((before, after), (0, 0)), "edge") if copy.has_gaps else None
        signals = self.signals(with_rests(copy.values, before, after, random), missing)[lead:]
        return signals, before, len(signals) - after

    def _decoy(self, frames: Frames, mark: Mark, random: np.random.Generator) -> Array | None:
        """Now and then, the signals of something near a mark that is no action.

        Other actions show what a movement is not, so decoys matter where there are few. Nothing
        shows how far a posture reaches.
        """
        is_held = self._is_held(mark)
        enough = _ENOUGH_POSTURES if is_held else _ENOUGH_MOVEMENTS
        if random.uniform(1, enough) < len(self.actions):
            return None
        first, last = self._piece(mark, random)
        copy = varied(frames[first:last], self.signals, random)
        if is_held:
            return self._held(other_posture(copy, random), random)
        return self.signals(decoy(copy, random).values, copy.missing)

    def _held(self, posture: Frames, random: np.random.Generator) -> Array:
        """The signals of a posture that is held for a while."""
        count = frames_in(float(np.exp(random.uniform(*np.log(_HOLD_SECONDS)))), posture.rate)
        posture = held_for(posture, count, self.signals, random)
        return self.signals(posture.values, posture.missing)

    def _is_held(self, mark: Mark) -> bool:
        return mark.label in self.actions and self.is_posture[self.actions.index(mark.label)]

    def _piece(self, mark: Mark, random: np.random.Generator) -> tuple[int, int]:
        spare = max(0, len(mark) - _LONGEST_PIECE * self.grid.hop)
        skipped = int(random.integers(spare + 1))
        return mark.start + skipped, mark.stop - spare + skipped


def _in_turns(
    examples: Sequence[tuple[Frames, Mark]], random: np.random.Generator
) -> Iterator[tuple[Frames, Mark]]:
    """Rounds in random order, with one mark of each label in a round."""
    members: dict[Label | None, list[tuple[Frames, Mark]]] = {}
    for place in random.permutation(len(examples)):
        frames, mark = examples[place]
        label = mark.label if mark.is_action else NOTHING
        members.setdefault(label, []).append((frames, replace(mark, label=label)))
    groups = list(members.values())
    for turn in range(_MOST_COPIES * max(map(len, groups), default=0)):
        for number in random.permutation(len(groups)):
            yield groups[number][turn % len(groups[number])]
