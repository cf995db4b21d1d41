"""A few signals for each frame that describe any recording, whatever it holds.

Each kind of signal is reduced to its leading principal components, of unit total variance, so that
all kinds weigh alike. A frame's signals depend on that frame and the ``PAST_SECONDS`` before it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array
from kinewarp.features.arena import arena_points
from kinewarp.features.body_signals import BodySignals
from kinewarp.features.sensor_signals import SensorSignals

PAST_SECONDS = 1.2
"""How far the filters reach back: the average of a body's size, and then a velocity."""

_COMPONENTS = 16  # of each kind; a skeleton's pose has about so many degrees of freedom
_LEAST_VARIANCE = 0.25  # in body sizes squared or the like, so that noise is not magnified
_POSTURE_GAIN = 1.5  # on the distances from taught postures, so that they outweigh any one kind
_SAME_POSE = 0.1  # an RMS distance, in body sizes or deviations, that makes no difference
_MOST_FRAMES, _PIECES = 20_000, 40  # sampled for fitting: enough for the principal components
_SELDOM_SEEN = 0.8  # a point missing in more of the frames than this is mostly filled in
_OFTEN_MISSING = 0.05  # from this share on, what is missing is a signal: bodies hide each other


@dataclass(frozen=True)
class Signals:
    """Turns clean, arranged ``(frames, channels)`` at ``rate`` into ``(frames, signals)``."""

    layout: Layout
    rate: float
    bodies: tuple[BodySignals, ...]
    """For each body that moves. Interchangeable bodies have equal ones."""
    places: Array
    """Which of the layout's bodies those are."""
    arena: Array
    """The points that never move."""
    sensors: SensorSignals | None
    uses_missing: bool
    projections: tuple[Array, ...] = ()
    """For each kind, ``(components, signals + 1)``. The last column is the offset."""
    postures: Array | None = None
    """``(postures, coordinates)``. The log distance from each is one more signal."""

    @classmethod
    def fit(
        cls, recordings: Sequence[tuple[Array, Array | None]], layout: Layout, rate: float
    ) -> "Signals":
        """Learn from pairs of values and, where any were filled in, the mask of those."""
        pieces = _sample(recordings)
        values = np.concatenate([each for each, _ in pieces]).T
        missing = np.concatenate([_mask(*piece) for piece in pieces]).T
        width, dimensions = layout.body_width, layout.dimensions or 1
        points = values[:width].reshape(-1, dimensions, values.shape[1])
        absence = missing[:width:dimensions].mean(axis=1)
        is_arena = _arena(recordings[:_PIECES], layout)
        bodies = fit_bodies(points, is_arena, absence, layout)
        signals = cls(
            layout,
            rate,
            tuple(bodies.values()),
            np.array(list(bodies), int),
            np.flatnonzero(is_arena),
            SensorSignals.fit(values[width:], layout) if width < len(values) else None,
            bool(width and absence[~is_arena].mean() > _OFTEN_MISSING),
        )
        kinds = zip(*(signals._kinds(*piece) for piece in pieces), strict=True)
        return replace(
            signals, projections=tuple(principal_components(np.hstack(k)) for k in kinds)
        )

    @property
    def width(self) -> int:
        """The number of signals."""
        distances = 0 if self.postures is None else len(self.postures)
        return sum(map(len, self.projections)) + distances

    def with_postures(self, examples: Sequence[Sequence[Array]]) -> "Signals":
        """The same, with the distance from the mean pose of each group of clips as a signal.

        Principal components keep only the ways in which the examples differ, so without this a
        pose that was never shown could not be told from one that was.
        """
        if not examples:
            return self
        means = [
            np.mean([self._pose(self._kinds(clip, None)).mean(axis=1) for clip in clips], axis=0)
            for clips in examples
        ]
        return replace(self, postures=np.array(means))

    def __call__(self, values: Array, missing: Array | None = None) -> Array:
        """The signals, as float32 in Fortran order, so that each is contiguous in time."""
        kinds = self._kinds(values, missing)
        pairs = zip(kinds, self.projections, strict=True)
        signals = [projection[:, :-1] @ kind + projection[:, -1:] for kind, projection in pairs]
        if self.postures is not None:
            pose, usual = self._pose(kinds), self.postures
            squares = np.square(pose).sum(axis=0) - 2 * usual @ pose
            squares = np.abs(squares + np.vecdot(usual, usual)[:, None]) / len(pose)
            signals.append(np.log(squares + _SAME_POSE**2) * (_POSTURE_GAIN / len(usual) ** 0.5))
        return np.concatenate(signals).T

    def _pose(self, kinds: list[Array]) -> Array:
        """The first body's pose or, without a body, the scaled channels."""
        return kinds[1] if self.bodies else kinds[0]

    def _kinds(self, values: Array, missing: Array | None) -> list[Array]:
        """Each kind's ``(signals, frames)``, before it is reduced."""
        channels = np.ascontiguousarray(values.T, np.float32)
        width = self.layout.body_width
        kinds = self.sensors(channels[width:], self.rate) if self.sensors else []
        if not self.bodies:
            return kinds
        shape = (-1, self.layout.dimensions, len(values))
        members = [self.layout.bodies[place] for place in self.places]
        posed, own = [], []
        for member, body in zip(members, self.bodies, strict=True):
            posed.append(pose := body.posed(channels[member.columns].reshape(shape), self.rate))
            own.append(body(pose, self.rate))
            if self.arena.size:
                arena = channels[:width].reshape(shape)[self.arena]
                own[-1].append(body.distances(pose, pose.points[:3], arena))
            if self.uses_missing:
                mask = _mask(values, missing)[:, member.columns][:, :: shape[1]]
                own[-1].append(mask.T.astype(np.float32))
        roles = ["" if member.interchangeable else f"/{member.name}" for member in members]
        groups: dict[object, list[Array]] = {}
        for role, some in zip(roles, own, strict=True):
            for number, kind in enumerate(some):
                groups.setdefault((role, number), []).append(kind)
        for one, other in permutations(range(len(members)), 2):
            pair = self.bodies[one].towards(posed[one], posed[other], self.rate)
            groups.setdefault((roles[one], roles[other]), []).append(pair)
        return [_order_free(group) for group in groups.values()] + kinds


def _arena(recordings: Sequence[tuple[Array, Array | None]], layout: Layout) -> Array:
    """The points that stay in place in most recordings, or across them if they are short clips."""
    if not layout.joints:
        return np.zeros(0, bool)
    shape = (-1, len(layout.joints), layout.dimensions)
    tracks = [
        each[:: len(each) // 500 + 1, : layout.body_width].reshape(shape) for each, _ in recordings
    ]
    within = np.mean([arena_points(track) for track in tracks], axis=0) > 0.5
    return within | arena_points(np.concatenate(tracks))


def _order_free(group: list[Array]) -> Array:
    """The minimum and maximum over interchangeable bodies, which ignore their order."""
    if len(group) == 1:
        return group[0]
    return np.concatenate([np.minimum.reduce(group), np.maximum.reduce(group)])


def fit_bodies(
    points: Array, is_arena: Array, absence: Array, layout: Layout
) -> dict[int, BodySignals]:
    """The signals of each body that moves, by its place. Interchangeable ones are pooled."""
    fitted: dict[int, BodySignals] = {}
    for place, body in enumerate(layout.bodies):
        alike = [b for b in layout.bodies if b is body or body.interchangeable & b.interchangeable]
        if alike[0] is not body:
            fitted |= {place: fitted[0]} if 0 in fitted else {}
            continue
        size = layout.dimensions
        spans = [slice(each.columns.start // size, each.columns.stop // size) for each in alike]
        moves = ~np.all([is_arena[span] for span in spans], axis=0)
        seen = moves & (np.mean([absence[span] for span in spans], axis=0) < _SELDOM_SEEN)
        if (usable := np.flatnonzero(seen if seen.any() else moves)).size:
            pooled = np.concatenate([points[span] for span in spans], axis=2)
            fitted[place] = BodySignals.fit(pooled, usable, body.layout)
    return fitted


def _sample(recordings: Sequence[tuple[Array, Array | None]]) -> list[tuple[Array, Array | None]]:
    """The recordings or, where they are long, evenly spread pieces of them."""
    if (total := sum(len(values) for values, _ in recordings)) <= _MOST_FRAMES:
        return list(recordings)
    size, pieces = _MOST_FRAMES // _PIECES, []
    stops = np.cumsum([len(values) for values, _ in recordings])
    for middle in ((np.arange(_PIECES) + 0.5) * total / _PIECES).astype(int):
        number = int(np.searchsorted(stops, middle, side="right"))
        values, missing = recordings[number]
        start = max(0, middle - stops[number] + len(values) - size // 2)
        span = slice(start, start + size)
        pieces.append((values[span], None if missing is None else missing[span]))
    return pieces


def _mask(values: Array, missing: Array | None) -> Array:
    return np.zeros(values.shape, bool) if missing is None else missing


def principal_components(signals: Array) -> Array:
    """The projection of ``(signals, frames)`` on their leading principal components."""
    mean = signals.mean(axis=1, keepdims=True, dtype=np.float64)
    centred = signals - mean.astype(np.float32)
    variances, axes = np.linalg.eigh((centred @ centred.T).astype(np.float64) / signals.shape[1])
    axes = axes[:, ::-1][:, :_COMPONENTS].T
    axes *= np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]
    axes /= np.sqrt(max(variances[-_COMPONENTS:].sum(), _LEAST_VARIANCE))
    return np.hstack([axes, -axes @ mean]).astype(np.float32)
