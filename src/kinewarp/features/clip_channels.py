"""Clips of any lengths become one array, free of units, place, body size and facing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kinewarp.core.layout import Layout, layout_of
from kinewarp.core.typing import Array
from kinewarp.features.body import normalise_body, point_weights, vertical_axis
from kinewarp.features.channels import channel_scales, principal_axes
from kinewarp.features.interaction import Interaction
from kinewarp.features.resampling import resample, smoothing
from kinewarp.features.sensor_signals import SensorSignals

SHORTEST, LONGEST = 16, 512
"""Bounds on the common length, in frames: the grid's size, and a limit to the cost."""

_LONGEST_BODY = 128  # frames: unlike sensors, tracked points hold no fine vibration
_BODY_COMPONENTS = 24  # principal components kept of a lone body: the rest is mostly noise
_JITTER = 60  # times that jitter counts in a channel's scale, which keeps pure noise small
_BESIDE_A_BODY = 0.2  # so that a channel weighs about as much as one coordinate of a joint
_GRAVITY_SHARE = 1 / 12  # of the clip: the smoothing that leaves gravity alone


@dataclass(frozen=True)
class ClipChannels:
    """Resamples arranged clips to a common length, and normalises their bodies and channels."""

    layout: Layout
    length: int
    interaction: Interaction | None
    """Stands for the bodies where there are several, an arena, or a view from above."""
    weights: Array
    """Of a lone body's joints: a dense part weighs as one limb, and 0 leaves a joint out."""
    vertical: int | None
    centre: Array
    scale: Array
    """Of the channels outside the bodies."""
    inertial: Array
    """``(vectors, 2, 3)``: the channels of each inertial vector, and of its accelerometer."""
    axes: Array | None = None
    """``(coordinates, components)``: the principal axes of a lone body's poses."""

    @classmethod
    def fit(
        cls, clips: Sequence[Array], layout: Layout, rate: float, classes: Array | None
    ) -> "ClipChannels":
        """Learn from examples recorded at ``rate``."""
        lengths = sorted(len(clip) for clip in clips)
        width = layout.body_width
        longest = _LONGEST_BODY if width else LONGEST
        length = min(max(lengths[len(lengths) // 2], SHORTEST), longest)
        middles = np.array([clip[len(clip) // 2] for clip in clips])
        interaction = Interaction.fit(clips, layout, rate, classes) if width else None
        weights = np.ones(0, np.float32)
        if width and not interaction:
            weights = point_weights(middles[:, :width].reshape(len(clips), -1, layout.dimensions))
        others = resample([clip[:, width:] for clip in clips], length)
        centre, scale = channel_scales(others, layout, _JITTER)
        inertial = np.zeros((0, 2, 3), int)
        if others.size:
            sensors = SensorSignals.fit(others.reshape(-1, others.shape[2]).T, layout)
            pairs = np.stack([sensors.vectors, sensors.vectors[sensors.gravity]], axis=1)
            inertial = pairs[sensors.gravity >= 0]
        scale = scale / _BESIDE_A_BODY if width else scale
        vertical = vertical_axis(middles, layout)
        fitted = cls(layout, length, interaction, weights, vertical, centre, scale, inertial)
        if interaction or width <= _BODY_COMPONENTS:
            return fitted
        poses = np.concatenate(fitted._body(clips))
        return replace(fitted, axes=principal_axes(poses - poses.mean(axis=0), _BODY_COMPONENTS))

    def __call__(self, clips: Sequence[Array]) -> Array:
        """``(channels, clips, length)``: the bodies, and then the other channels."""
        width, parts = self.layout.body_width, []
        if self.interaction:
            bodies = resample([self.interaction(clip) for clip in clips], self.length)
            parts.append(np.concatenate(bodies).T)
        elif width:
            poses = self._body(clips).reshape(len(clips) * self.length, -1).T
            parts.append(poses if self.axes is None else self.axes.T @ poses)
        if len(self.centre):
            others = resample([clip[:, width:] for clip in clips] if width else clips, self.length)
            rows = np.subtract(
                others.reshape(-1, len(self.centre)).T, self.centre[:, None], order="C"
            )
            rows /= self.scale[:, None]
            parts.append(rows)
        joined = np.concatenate(parts) if len(parts) > 1 else parts[0]
        return np.ascontiguousarray(joined).reshape(-1, len(clips), self.length)

    def at_own_rate(self, clips: Sequence[Array], rates: Sequence[float]) -> Sequence[Array]:
        """The clips at the examples' frame rate, where that matters: only bodies' speeds use it."""
        if self.interaction is None:
            return clips
        lengths = [
            max(round(len(clip) * self.interaction.rate / rate), 2)
            for clip, rate in zip(clips, rates, strict=True)
        ]
        return [resample([clip], length)[0] for clip, length in zip(clips, lengths, strict=True)]

    def with_gravity(self, channels: Array) -> Array:
        """Append each inertial vector's length, and its parts along and across gravity.

        Takes and gives ``(channels, clips, length)``. The new ones ignore how a sensor is turned.
        """
        if not self.inertial.size:
            return channels
        raw = channels[-len(self.centre) :] + (self.centre / self.scale)[:, None, None]
        vectors, down = raw[self.inertial[:, 0]], raw[self.inertial[:, 1]] @ self._gravity_filter
        squares = np.square(vectors).sum(axis=1)
        along = (vectors * down).sum(axis=1) / (np.sqrt(np.square(down).sum(axis=1)) + 1e-6)
        return np.vstack([channels, np.sqrt(squares), along, np.sqrt(np.abs(squares - along**2))])

    def _body(self, clips: Sequence[Array]) -> Array:
        if (self.weights == 1).all():
            return normalise_body(resample(clips, self.length), self.layout, self.vertical)
        columns, layout, factors = self._thinned
        kept = resample([clip.take(columns, axis=1) for clip in clips], self.length)
        return normalise_body(kept, layout, self.vertical) * factors

    @cached_property
    def _thinned(self) -> tuple[Array, Layout, Array]:
        """The columns that a dense body keeps, their layout, and the normalised ones' weights."""
        whole, size = self.layout, self.layout.dimensions
        is_landmark = [joint.endswith(("hip", "hip_center", "shoulder")) for joint in whole.joints]
        columns = np.flatnonzero(((self.weights > 0) | is_landmark).repeat(size))
        layout = layout_of(tuple(whole.channels[whole.order[column]] for column in columns))
        columns = columns[list(layout.order)]
        return columns, layout, np.append(self.weights[columns // size], np.ones(size, np.float32))

    @cached_property
    def _gravity_filter(self) -> Array:
        return smoothing(self.length, _GRAVITY_SHARE * self.length).T.astype(np.float32)
