"""Frame signals of the channels outside any body: sensors, angles and pictures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array
from kinewarp.features.channels import channel_scales
from kinewarp.features.filters import frames_in, norms, trailing_mean

_GRAVITY_SECONDS = 0.5  # averages out a stride or a stroke, and still follows the posture
_LEAST_SCALE = 1e-20  # in a channel's units; the inverse of far less overflows float32
_STEADY_SHARE = 0.5  # a vector whose length hardly varies from its mean is feeling gravity


@dataclass(frozen=True)
class SensorSignals:
    """The scaled channels, each 3-D vector's length, and its parts along and across gravity."""

    centre: Array
    gain: Array
    vectors: Array
    """``(vectors, 3)`` channel numbers."""
    gravity: Array
    """For each vector, the number of the accelerometer on the same device, or -1."""

    @classmethod
    def fit(cls, values: Array, layout: Layout) -> "SensorSignals":
        """Learn from ``(channels, frames)``, the channels that follow the layout's bodies."""
        parts = layout.part_index[layout.body_width :]
        centre, scale = channel_scales(values.T[None], layout, jitter=0)
        gain = np.divide(1, scale, out=np.zeros_like(scale), where=scale > _LEAST_SCALE)
        numbers = np.flatnonzero(np.bincount(parts) == 3)
        vectors = np.array([np.flatnonzero(parts == n) for n in numbers], int).reshape(-1, 3)
        names = [layout.part_names[number] for number in numbers]
        gravity = _accelerometers(names, norms(values[vectors]))
        return cls(centre.astype(np.float32), gain.astype(np.float32), vectors, gravity)

    def __call__(self, values: Array, rate: float) -> list[Array]:
        """``(signals, frames)`` for each kind of signal."""
        kinds = [(values - self.centre[:, None]) * self.gain[:, None]]
        if not len(self.vectors):
            return kinds
        vectors = values[self.vectors] * self.gain[self.vectors][..., None]
        lengths = norms(vectors)
        derived = [lengths]
        for source in np.unique(self.gravity[self.gravity >= 0]):
            down = trailing_mean(vectors[source], frames_in(_GRAVITY_SECONDS, rate))
            down = down / (norms(down) + 1e-6)
            along = np.einsum("vaf,af->vf", vectors[self.gravity == source], down)
            across = np.sqrt(np.maximum(lengths[self.gravity == source] ** 2 - along**2, 0))
            derived += [along, across]
        return [*kinds, np.concatenate(derived)]


def _accelerometers(names: Sequence[str], lengths: Array) -> Array:
    """Pair each vector with the gravity-sensing vector that shares most words of its name."""
    words = [set(name.split("_")) for name in names]
    is_steady = lengths.std(axis=1) < _STEADY_SHARE * lengths.mean(axis=1)
    named = [n for n, some in enumerate(words) if any(w.startswith(("acc", "grav")) for w in some)]
    sources = named or np.flatnonzero(is_steady).tolist()
    return np.array(
        [max(sources, key=lambda n: len(words[n] & own), default=-1) for own in words], int
    )
