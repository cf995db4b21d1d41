"""Recordings become ``Frames`` with a model's channels, units and axes."""

import hashlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any

import numpy as np

from kinewarp.core.errors import KinewarpError, some_of, warn
from kinewarp.core.frames import Frames
from kinewarp.core.layout import Layout
from kinewarp.core.matching import commonest_layout, joint_layout
from kinewarp.core.recording import ASSUMED_FPS, Recording
from kinewarp.core.typing import Array
from kinewarp.preprocess.axes import AxisCorrection
from kinewarp.preprocess.cleaner import Cleaner, runs_in, single
from kinewarp.preprocess.clips import JoinedClips
from kinewarp.preprocess.clock import is_uneven
from kinewarp.preprocess.corrections import Correction, OnlineCorrection
from kinewarp.preprocess.gaps import LARGEST_VALUE, find_gaps, may_have_gaps, rows_with_gaps
from kinewarp.preprocess.hands import HandCorrection, idle_hand, take_either_hand
from kinewarp.preprocess.template import SAMPLE_FRAMES, Template
from kinewarp.preprocess.units import unit_corrections
from kinewarp.preprocess.wearing import wear_corrections

FEWEST_FRAMES = 2
"""The shortest clip that can show a movement."""
_MOST_STUDIED = 2000  # examples, for the corrections
_BLOCK_VALUES = 1 << 14  # arranged at a time: a whole copy's fresh memory would cost more


@dataclass(frozen=True)
class Preprocessor:
    """The channels that a model needs, and what its examples say about gaps, units and axes."""

    template: Template
    corrections: tuple[Correction, ...] = ()
    zero_is_lost: bool = False
    """Whether a sensor feels gravity, so that a frame of zeros is a dropout."""

    @property
    def layout(self) -> Layout:
        """The channels of the frames that it makes."""
        return self.template.layout

    @classmethod
    def for_channels(cls, recordings: Sequence[Recording]) -> "Preprocessor":
        """One that corrects nothing, for the channels that the recordings share and ever show."""
        layout = joint_layout(each.layout for each in recordings)
        recordings = _of_usual_rig(recordings)
        template = Template(layout, _samples(recordings, layout))
        idle = idle_hand(recordings, layout)
        unseen = np.isnan(template.samples).all(axis=0) & ~idle
        # Interchangeable bodies must keep the same points, or they would no longer match as such.
        alike = [b.columns for b in layout.bodies if b.interchangeable]
        alike = [columns for columns in alike if not unseen[columns].all()]
        for one, other in permutations(alike, 2):
            unseen[one] |= unseen[other]
        if (unseen | idle).all() or not (layout.named or layout.joints):
            return cls(template)
        if unseen.any():
            absent = some_of(dict.fromkeys(np.array(layout.parts)[unseen]))
            warn(f"No example has data for {absent}: left out.")
        return cls(template.without(unseen | idle))

    @classmethod
    def of(
        cls,
        examples: Sequence[Frames],
        labels: Sequence[Hashable] | None = None,
        recordings: Sequence[Sequence[Frames]] = (),
    ) -> "Preprocessor":
        """One that makes new data like some clean examples. Their order does not matter.

        Args:
            labels: Of the examples. They tell whether the two hands were taught apart.
            recordings: The excerpts of each whole recording that examples lie in.
        """
        hand = HandCorrection.of(examples, labels)
        examples = sorted(examples, key=lambda each: _sort_key(each.values))
        examples = examples[:: -(-len(examples) // _MOST_STUDIED)]
        samples = [examples[place].values[rows] for place, rows in _spread(examples)]
        units = unit_corrections(examples)
        steady = [each.name for each in units if each.feels_gravity]
        found = (
            *units,
            *wear_corrections(steady, examples, recordings),
            AxisCorrection.of(examples),
            hand,
        )
        template = Template(examples[0].layout, np.concatenate(samples))
        return cls(template, tuple(each for each in found if each), bool(steady))

    @classmethod
    def fit_clips(
        cls, clips: Sequence[Recording], labels: Sequence[Hashable] | None = None
    ) -> tuple["Preprocessor", list[Frames]]:
        """A preprocessor for some example clips, and the clips as it cleans them."""
        frames = cls.for_channels(clips).joined(clips)
        # Other rigs may have other axes, so the commonest one sets the standard.
        rig = commonest_layout(clip.layout for clip in clips).keys
        usual = [place for place, clip in enumerate(clips) if clip.layout.keys == rig]
        fitted = cls.of([frames[i] for i in usual], labels and [labels[i] for i in usual])
        for correction in fitted.corrections:
            if correction.corrects_examples:
                correction.correct(frames, clips)
        return fitted, list(frames)

    @classmethod
    def fit(cls, clips: Sequence[Recording]) -> "Preprocessor":
        """A preprocessor for some example clips."""
        return cls.fit_clips(clips)[0]

    def cleaner(
        self, given: Layout, fps: float, rate: float | None = None, source: str = "The stream"
    ) -> Cleaner:
        """A cleaner for a stream of ``given`` channels at ``fps``, which gives rows at ``rate``."""
        parts = self.template, given, fps, rate, source, self.corrections
        return Cleaner(*parts, zero_is_lost=self.zero_is_lost)

    def runs(self, recording: Recording, rate: float | None = None, **limits: Any) -> list[Frames]:
        """A recording's unbroken runs, as a stream gives them. It takes ``Cleaner``'s limits."""
        parts = self.template, recording.layout, recording.rate, rate, recording.name
        cleaner = Cleaner(*parts, self.corrections, zero_is_lost=self.zero_is_lost, **limits)
        times = recording.times if is_uneven(recording.times) else None
        return runs_in(cleaner.push(recording.values, times) + cleaner.flush())

    def corrected_run(self, frames: Frames) -> Frames:
        """A clean run, with the corrections that a stream of it would get."""
        run: Frames | None = replace(frames, ready=frames.edges[:-1])
        for correction in self.corrections:
            run = OnlineCorrection(correction, frames.rate, "A recording").push(run, len(frames))
        return run or frames

    def clips(self, recordings: Sequence[Recording], rate: float | None = None) -> list[Frames]:
        """Each recording as one clip at ``rate`` or its own, with all gaps interpolated."""
        return list(self.joined(recordings, rate))

    def __call__(self, recordings: Sequence[Recording]) -> list[Array]:
        """The values of ``clips``."""
        return self.joined(recordings).values()

    def joined(self, recordings: Sequence[Recording], rate: float | None = None) -> JoinedClips:
        """``clips``, end to end. Only those with gaps or another clock go through the cleaner."""
        layout, lengths = self.layout, [len(each.values) for each in recordings]
        rates = [each.fps or ASSUMED_FPS for each in recordings]
        clips = JoinedClips(_all_arranged(recordings, layout), lengths, rates, layout)
        places = {
            place
            for place, each in enumerate(recordings)
            if (each.times is not None and is_uneven(each.times)) or (rate and rate != each.rate)
        }
        if may_have_gaps(clips.rows, layout):
            rows = rows_with_gaps(clips.rows, layout, self.template.at_origin)
            places.update(np.unique(clips.starts.searchsorted(rows, "right") - 1).tolist())
        if places:
            clips = clips.replaced({i: self._mended(recordings[i], rate) for i in sorted(places)})
        for correction in self.corrections:
            correction.correct(clips, recordings)
        return clips

    def _mended(self, clip: Recording, rate: float | None) -> Frames:
        # Only a pause in the clock breaks a clip, and it is closed up.
        longest = {} if is_uneven(clip.times) else {"longest_loss": np.inf}
        runs = replace(self, corrections=()).runs(clip, rate, horizon=np.inf, **longest)
        if not runs:
            raise KinewarpError(
                f"{clip.name}: has no data at all, only gaps or values beyond {LARGEST_VALUE:g}. "
                "Leave it out, or check its channels with 'kinewarp inspect'."
            )
        return Frames.join(runs)


def clean(recording: Recording, rate: float | None = None, **limits: Any) -> list[Frames]:
    """A recording's unbroken runs in its own channels, units and axes, at ``rate`` or its own.

    A joint that is never seen sits at its body's centre, and any other such channel is zero.
    ``horizon=np.inf`` interpolates gaps of any length, which a stream cannot do.

    >>> values = np.r_[0, np.nan, 2, [np.nan] * 40, 7]
    >>> [(run.values.ravel().tolist(), run.edges.tolist()) for run in clean(Recording(values, 30))]
    [([0.0, 1.0, 2.0], [0, 1, 2, 3]), ([7.0], [43, 44])]
    """
    template = Template(recording.layout, _samples([recording], recording.layout))
    return Preprocessor(template).runs(recording, rate, **limits)


def fingerprint(values: Array) -> bytes:
    """A sort key from content alone, so that results do not depend on the order of the input."""
    return hashlib.sha256(values.astype(np.float32, copy=False).tobytes()).digest()


def _sort_key(values: Array, order: Sequence[int] | None = None) -> tuple[int, bytes]:
    """The length and the arranged middle row: cheaper than ``fingerprint``, but it may tie."""
    middle = values[len(values) // 2]
    return len(values), single(middle if order is None else middle.take(order)).tobytes()


def _of_usual_rig(recordings: Sequence[Recording]) -> list[Recording]:
    """Those with the commonest channels, in an order fixed by content."""
    rig = commonest_layout(each.layout for each in recordings).keys
    usual = (each for each in recordings if each.layout.keys == rig)
    return sorted(usual, key=lambda each: _sort_key(each.values, each.layout.order))


def _spread(clips: Sequence[Frames | Recording]) -> list[tuple[int, slice]]:
    """About ``SAMPLE_FRAMES`` evenly spread rows, as places in ``clips`` and their slices."""
    places = range(0, len(clips), -(-len(clips) // SAMPLE_FRAMES))
    steps = [-(-len(clips[place]) * len(places) // SAMPLE_FRAMES) for place in places]
    return [
        (place, slice(min(step, len(clips[place])) // 2, None, step))
        for place, step in zip(places, steps, strict=True)
    ]


def _samples(recordings: Sequence[Recording], layout: Layout) -> Array:
    """Some arranged frames with NaN in their gaps, among them one of each channel ever seen."""
    samples = np.concatenate(
        [_arranged(recordings[place], layout, rows) for place, rows in _spread(recordings)]
    )
    if not may_have_gaps(samples, layout):
        return samples
    samples[find_gaps(samples, layout)] = np.nan
    for recording in recordings:
        if not (unseen := np.isnan(samples).all(axis=0)).any():
            break
        values = _arranged(recording, layout)
        gaps = find_gaps(values, layout)
        rows = np.unique(gaps[:, unseen & ~gaps.all(axis=0)].argmin(axis=0))
        samples = np.vstack([samples, np.where(gaps[rows], np.nan, values[rows])])
    return samples


def _all_arranged(recordings: Sequence[Recording], layout: Layout) -> Array:
    """The arranged rows of all the recordings, in a new array."""
    if [each.channels for each in recordings].count(layout.channels) < len(recordings):
        return np.concatenate([_arranged(each, layout) for each in recordings])
    rows = single(np.concatenate([each.values for each in recordings]))
    if not layout.is_arranged:
        order, size = np.array(layout.order), _BLOCK_VALUES // len(layout.order) + 1
        for start in range(0, len(rows), size):
            rows[start : start + size] = rows[start : start + size].take(order, axis=1)
    return rows


def _arranged(recording: Recording, layout: Layout, rows: slice = slice(None)) -> Array:
    return single(
        take_either_hand(recording.values[rows], recording.layout, layout, recording.name)
    )
