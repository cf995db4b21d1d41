"""Recordings become clean arrays with a model's channels."""

import hashlib
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kinewarp.core.errors import KinewarpError, KinewarpWarning, some_of
from kinewarp.core.layout import Layout, layout_of
from kinewarp.core.matching import commonest_layout, joint_layout, take_channels
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.preprocess.axes import AxisAlignment
from kinewarp.preprocess.clock import evenly, is_uneven
from kinewarp.preprocess.gaps import bridge, fill_unseen, may_have_gaps
from kinewarp.preprocess.scale import ScaleCheck

FEWEST_FRAMES = 2
_MOST_STUDIED = 2000
LARGEST_VALUE = 1e15  # its square, summed, still fits float32


@dataclass(frozen=True)
class Preprocessor:
    """The channels that a model needs, and what its examples say about their axes and scale."""

    layout: Layout
    template: Array
    """A typical frame, for the channels that a clip never shows."""
    stance: AxisAlignment | None = None
    levels: ScaleCheck | None = None

    @classmethod
    def fit(cls, clips: Sequence[Recording]) -> "Preprocessor":
        """Take the channels that the clips share, less those that no clip ever shows."""
        rig = commonest_layout(clip.layout for clip in clips).keys
        layout = joint_layout(clip.layout for clip in clips)
        # Other rigs may have other axes, so the commonest one sets the standard.
        clips = sorted((clip for clip in clips if clip.layout.keys == rig), key=_glimpse)
        plain = cls._with_template(clips, layout)
        values = plain(clips[:: -(-len(clips) // _MOST_STUDIED)])
        layout = plain.layout
        return cls(
            layout, plain.template, AxisAlignment.of(values, layout), ScaleCheck.of(values, layout)
        )

    @classmethod
    def _with_template(cls, clips: Sequence[Recording], layout: Layout) -> "Preprocessor":
        template = np.full(len(layout.order), np.nan, np.float32)
        for clip in clips:
            typical = np.median(bridge(_arranged(clip, layout), layout), axis=0)
            template = fill_unseen(template[None], layout, typical)[0]
            if np.isfinite(template).all():
                return cls(layout, template)
        if not (layout.named or layout.joints) or np.isnan(template).all():
            return cls(layout, np.nan_to_num(template))
        in_source_order = template[np.argsort(layout.order)]
        seen = np.flatnonzero(np.isfinite(in_source_order))
        absent = some_of(dict.fromkeys(np.array(layout.parts)[np.isnan(template)]))
        warnings.warn(f"No example has data for {absent}: left out.", KinewarpWarning, stacklevel=2)
        layout = layout_of(tuple(layout.channels[column] for column in seen))
        return cls(layout, in_source_order[seen][list(layout.order)])

    def __call__(self, clips: Sequence[Recording]) -> list[Array]:
        """Arranged float32 values on an even clock, without gaps, in the examples' axes."""
        arranged = [_arranged(clip, self.layout) for clip in clips]
        frames = np.concatenate(arranged)
        in_range = max(frames.max(), -frames.min()) <= LARGEST_VALUE  # false with any NaN
        if not (in_range and frames[:, : self.layout.body_width].all()):
            arranged = [self._mended(*pair) for pair in zip(arranged, clips, strict=True)]
            frames = np.concatenate(arranged)
        lengths = np.array([len(values) for values in arranged])
        starts = lengths.cumsum() - lengths
        if self.levels:
            for place in self.levels.doubtful(frames, starts, lengths).nonzero()[0].tolist():
                self.levels.check(arranged[place], clips[place].name)
        if self.stance and self.stance.postures.size:
            for place, is_doubtful in enumerate(self.stance.doubtful(frames, starts)):
                if is_doubtful or clips[place].channels != self.layout.channels:
                    arranged[place] = self.stance.turned(arranged[place])
        for place, clip in enumerate(clips):
            if clip.times is not None and is_uneven(clip.times):
                arranged[place] = evenly(arranged[place], clip.times)
        return arranged

    def _mended(self, values: Array, clip: Recording) -> Array:
        if may_have_gaps(values, self.layout):
            values = bridge(values, self.layout)
        unseen = np.isnan(values[0])
        if unseen.mean() > 0.5 or unseen[: self.layout.body_width or None].mean() > 0.5:
            names = dict.fromkeys(np.array(self.layout.parts)[unseen])
            raise KinewarpError(
                f"{clip.name}: has no data at all for {some_of(names)}. "
                "Leave it out, or choose the channels that it has (--channels)."
            )
        if np.nanmax(np.abs(values)) > LARGEST_VALUE:
            raise KinewarpError(
                f"{clip.name}: has values beyond {LARGEST_VALUE:g}. Mark missing values as NaN, "
                "and leave out counters and clocks (--channels)."
            )
        return fill_unseen(values, self.layout, self.template) if unseen.any() else values


def fingerprint(values: Array) -> bytes:
    """A sort key from content alone, so that results do not depend on the order of the input."""
    return hashlib.sha256(values.astype(np.float32, copy=False).tobytes()).digest()


def _glimpse(clip: Recording) -> tuple[int, bytes]:
    """A cheaper sort key from content, which may tie on clips that are nearly the same."""
    middle = clip.values[len(clip) // 2]
    if not clip.layout.is_arranged:
        middle = middle.take(clip.layout.order)
    return len(clip), _single(middle).tobytes()


def _arranged(clip: Recording, layout: Layout) -> Array:
    if len(clip) < FEWEST_FRAMES:
        raise KinewarpError(f"{clip.name}: one frame holds no motion. Give at least two.")
    return _single(take_channels(clip.values, clip.layout, layout, clip.name))


def _single(values: Array) -> Array:
    if values.dtype == np.float32:
        return values
    with np.errstate(over="ignore"):  # what overflows becomes a gap
        return values.astype(np.float32)
