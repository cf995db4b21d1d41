"""The channels of a clip of several bodies, of an animal seen from above, or in an arena."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array
from kinewarp.features.arena import arena_points
from kinewarp.features.body_signals import BodySignals, Posed
from kinewarp.features.signals import fit_bodies, principal_components

_SAME_HEADING = 0.5  # mean cosine; clips of one class that agree less were filmed from above
_MOST_CLIPS = 128  # enough to find the arena, the bones and the principal components


@dataclass(frozen=True)
class Interaction:
    """Each body's travel and pose in its own frame, and where the others and the arena lie."""

    layout: Layout
    rate: float
    bodies: tuple[BodySignals, ...]
    places: Array
    """Which of the layout's bodies those are. The others never move."""
    arena: Array
    """The numbers of the points that never move."""
    projections: tuple[Array, ...] = ()
    """For each kind of signal, ``(components, signals + 1)``. The last column is the offset."""

    @classmethod
    def fit(
        cls, clips: Sequence[Array], layout: Layout, rate: float, classes: Array | None
    ) -> "Interaction | None":
        """Learn from arranged clips; None for one upright body with no arena."""
        every = -(-len(clips) // _MOST_CLIPS)
        clips, classes = clips[::every], None if classes is None else classes[::every]
        frames = np.concatenate(clips)[:, : layout.body_width]
        points = frames.reshape(len(frames), -1, layout.dimensions)
        is_arena = arena_points(points[:: len(points) // 500 + 1])
        is_alone = len(layout.bodies) == 1 and not is_arena.any()
        if is_alone and layout.dimensions == 3:
            return None
        bodies = fit_bodies(points.transpose(1, 2, 0), is_arena, np.zeros(len(is_arena)), layout)
        places = np.array(list(bodies), int)
        fitted = cls(layout, rate, tuple(bodies.values()), places, np.flatnonzero(is_arena))
        if is_alone and not fitted._is_overhead(clips, classes):
            return None
        kinds = zip(*map(fitted._kinds, clips), strict=True)
        return replace(fitted, projections=tuple(principal_components(np.hstack(k)) for k in kinds))

    def __call__(self, clip: Array) -> Array:
        """An arranged ``(frames, channels)`` clip to ``(frames, signals)``."""
        kinds = zip(self.projections, self._kinds(clip), strict=True)
        return np.vstack([axes[:, :-1] @ kind + axes[:, -1:] for axes, kind in kinds]).T

    def _is_overhead(self, clips: Sequence[Array], classes: Array | None) -> bool:
        """Whether a lone flat body's heading is chance. That of a thumb up or down is not."""
        if any("tail" in joint for joint in self.layout.joints):
            return True
        if classes is None or not self.bodies[0].ground.size:
            return False
        headings = np.array([self._posed(clip[:1])[0].heading for clip in clips])[..., 0]
        is_pair = np.triu(classes[:, None] == classes, 1)
        return bool(is_pair.any() and (headings @ headings.T)[is_pair].mean() < _SAME_HEADING)

    def _posed(self, clip: Array) -> list[Posed]:
        """The moving bodies. Of interchangeable ones, the one that moves most comes first."""
        channels, shape = np.ascontiguousarray(clip.T), (-1, self.layout.dimensions, len(clip))
        members = [self.layout.bodies[place] for place in self.places]
        posed = [
            body.posed(channels[member.columns].reshape(shape), self.rate)
            for body, member in zip(self.bodies, members, strict=True)
        ]
        alike = sum(member.interchangeable for member in members)
        posed[:alike] = sorted(posed[:alike], key=lambda body: -body.points.var(axis=2).sum())
        return posed

    def _is_mirrored(self, posed: Sequence[Posed]) -> bool:
        """Whether two like, flat bodies are seen from the side, with the second on the left."""
        if len(posed) < 2 or self.layout.dimensions != 2 or not self.layout.interchangeable:
            return False
        first, second = posed[:2]
        is_upright = first.heading is None and len(first.points) > 1
        return is_upright and bool((second.centre - first.centre)[0].mean() < 0)

    def _kinds(self, clip: Array) -> list[Array]:
        """``(signals, frames)`` of each kind: travel, pose, arena and pairs."""
        posed = self._posed(clip)
        arena = clip[:, : self.layout.body_width].T.reshape(-1, self.layout.dimensions, len(clip))
        arena = arena[self.arena]
        if self._is_mirrored(posed):
            flip = np.array([[-1], [1]], np.float32)
            posed = [b._replace(points=b.points * flip, centre=b.centre * flip) for b in posed]
            arena = arena * flip
        kinds: list[list[Array]] = [[], [], [], []]
        for body, pose in zip(self.bodies, posed, strict=True):
            for kind, signals in zip(kinds, body(pose, self.rate)[:2], strict=False):
                kind.append(signals)
            if arena.size:
                kinds[2].append(body.distances(pose, pose.points[:3], arena))
        for one, other in permutations(range(len(posed)), 2):
            kinds[3].append(self.bodies[one].towards(posed[one], posed[other], self.rate))
        return [np.vstack(kind) for kind in kinds if kind]
