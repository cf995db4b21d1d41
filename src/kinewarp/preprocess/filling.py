"""Filling gaps: linear interpolation within a horizon, and otherwise the last value held.

A missing joint is filled relative to an anchor, a joint of its own body that is seen, so a lost
hand travels with its owner.
"""

from typing import NamedTuple

import numpy as np

from kinewarp.core.layout import Body, Layout
from kinewarp.core.typing import Array
from kinewarp.preprocess.gaps import find_gaps, may_have_gaps
from kinewarp.preprocess.template import SAMPLE_FRAMES, Template


class Rows(NamedTuple):
    """Some of a source's frames on their way through the cleaner."""

    values: Array
    missing: Array
    numbers: Array
    """Each one's source frame."""
    seconds: Array
    ready: Array
    """The source frame whose arrival completed each."""

    def take(self, rows: slice | Array) -> "Rows":
        """Some of the rows."""
        return Rows(*(part[rows] for part in self))

    def after(self, earlier: "Rows | None") -> "Rows":
        """These rows with earlier ones in front."""
        if earlier is None or not len(earlier.values):
            return self
        return Rows(*map(np.concatenate, zip(earlier, self, strict=True)))


class GapFiller:
    """Fills one unbroken run, chunk by chunk. The result does not depend on the chunks.

    A row waits until each of its gaps has closed or has lasted more than ``horizon`` frames.
    """

    def __init__(self, template: Template, horizon: float) -> None:
        self._template, self._horizon = template, horizon
        layout = template.layout
        first_axes = np.arange(0, layout.body_width, layout.dimensions or 1)
        self._columns = np.r_[first_axes, layout.body_width : len(layout.order)]
        self._poses: dict[Body, Array] = {}
        self._start: int | None = None
        # The rows in which each joint or channel was last seen, and then those that wait.
        self._kept: Rows | None = None
        self._done = 0

    def push(self, rows: Rows, closing: int | None = None) -> Rows:
        """The rows that are now settled; all of them if the run ends at frame ``closing``."""
        if self._start is None:
            self._start = int(rows.numbers[0])
        is_waiting = self._kept is not None and self._done < len(self._kept.values)
        if not (is_waiting or (any(rows.missing.strides) and rows.missing.any())):
            if len(rows.values):
                self._kept, self._done = rows.take(np.array([-1])), 1
            return rows
        rows, first = rows.after(self._kept), self._done
        seen = np.ascontiguousarray(~rows.missing[:, self._columns].T)
        gaps = _Gaps(seen, rows.numbers, self._start, self._horizon)
        settled = np.maximum.accumulate(gaps.settled()[first:])
        count = len(settled) if closing is not None else int((settled < len(rows.values)).sum())
        last = first + count
        sighted = np.unique(gaps.before[:, last - 1]) if last else np.zeros(0, int)
        self._done = int((sighted >= 0).sum())
        self._kept = rows.take(np.r_[sighted[sighted >= 0], last : len(rows.values)])
        if count:
            rows = rows._replace(values=self._filled(rows.values, seen, gaps))
        ready = np.append(rows.numbers, closing or 0)[settled[:count]]
        return rows.take(slice(first, last))._replace(ready=ready)

    def _filled(self, values: Array, seen: Array, gaps: "_Gaps") -> Array:
        layout, filled = self._template.layout, values.copy()
        for body in layout.bodies:
            step = layout.dimensions
            joints = slice(body.columns.start // step, body.columns.stop // step)
            if not seen[joints].all():
                points = values[:, body.columns].reshape(len(values), -1, step)
                points = self._filled_body(body, points, seen[joints], gaps, joints.start)
                filled[:, body.columns] = points.reshape(len(values), -1)
        parts, rows = np.nonzero(~seen[len(layout.joints) :])
        if len(rows):
            columns, known = parts + layout.body_width, np.vstack([values, self._template.frame])
            before, after, share = gaps.ends(parts + len(layout.joints), rows)
            filled[rows, columns] = _between(known[before, columns], known[after, columns], share)
        return filled

    def _filled_body(
        self, body: Body, points: Array, seen: Array, gaps: "_Gaps", first_part: int
    ) -> Array:
        """``points`` is ``(rows, joints, dimensions)``, and ``seen`` is ``(joints, rows)``."""
        usual, visible = self._template.pose(body), np.asarray(seen.any(axis=0))
        if body not in self._poses and visible.any():
            row = visible.argmax()
            first = np.where(seen[:, row, None], points[row], np.nan)
            self._poses[body] = self._template.completed(body, first)
        # Row -1 stands in for joints not seen yet. The last joint is the centroid of the others.
        count, length = len(seen), len(points) + 1
        known = np.zeros((count + 1, length, points.shape[2]), np.float32)
        known[:-1, :-1], known[:-1, -1] = points.swapaxes(0, 1), self._poses.get(body, usual)
        shown = np.c_[seen, np.ones(count, bool)]
        known[:-1][~shown] = 0
        known[-1] = known[:-1].sum(axis=0) / shown.sum(axis=0).clip(1)[:, None]

        joints, rows = np.nonzero(~seen & visible)
        before, after, share = gaps.ends(joints + first_part, rows)
        ends = before % length, after % length
        anchors = _first_seen(self._template.anchors[body], joints, shown, (rows, *ends)) * length
        flat, own = known.reshape(-1, points.shape[2]), joints * length
        old, new = (flat.take(own + end, axis=0) - flat.take(anchors + end, axis=0) for end in ends)
        flat[own + rows] = flat.take(anchors + rows, axis=0) + _between(old, new, share[:, None])

        known[:-1, -1] = usual
        if len(rows := np.flatnonzero(~visible)):
            before, after, share = gaps.of(visible[None]).ends(np.zeros_like(rows), rows)
            known[:, rows] = _between(known[:, before], known[:, after], share[:, None])
        return known[:-1, :-1].swapaxes(0, 1)


def bridge(values: Array, layout: Layout) -> Array:
    """Arranged values with every gap interpolated, however long. What is never seen stays NaN."""
    if not may_have_gaps(values, layout):
        return values
    gaps, numbers = find_gaps(values, layout), np.arange(len(values))
    values = np.where(gaps, np.nan, values).astype(np.float32)
    template = Template(layout, values[:: len(values) // SAMPLE_FRAMES + 1])
    rows = GapFiller(template, np.inf).push(Rows(values, gaps, numbers, numbers, numbers), 0)
    return np.where(gaps.all(axis=0), np.nan, rows.values)


class _Gaps:
    """For ``(parts, rows)``, the nearest rows ``before`` and ``after`` in which a part is seen."""

    def __init__(self, seen: Array, numbers: Array, start: int, horizon: float) -> None:
        self._numbers, self._start, self._horizon = numbers, start, horizon
        rows = np.arange(len(numbers), dtype=np.int32)
        self.before = np.maximum.accumulate(np.where(seen, rows, -1), axis=1)
        later = np.where(seen, rows, len(rows))[:, ::-1]
        self.after = np.minimum.accumulate(later, axis=1)[:, ::-1]
        # For a gap that follows each row (and row -1), the last frame at which it may close.
        self._deadlines = np.append(numbers, start - 1) + horizon + 1

    def of(self, seen: Array) -> "_Gaps":
        """The gaps of other parts in the same rows."""
        return _Gaps(seen, self._numbers, self._start, self._horizon)

    def settled(self) -> Array:
        """For each row, the row at which all its gaps have closed or passed the horizon."""
        expiries = np.searchsorted(self._numbers, self._deadlines).astype(np.int32)
        waits = np.minimum(self.after, expiries[self.before]).max(axis=0)
        return np.maximum(waits, np.arange(len(waits)))

    def ends(self, parts: Array, rows: Array) -> tuple[Array, Array, Array]:
        """The two rows that each missing value is interpolated between, and the second's share."""
        numbers, before, after = self._numbers, self.before[parts, rows], self.after[parts, rows]
        closes = (after < len(numbers)) & (
            numbers.take(after, mode="clip") <= self._deadlines[before]
        )
        after = np.where(closes, after, before)
        before = np.where(before < 0, after, before)
        share = (numbers[rows] - numbers[before]) / (numbers[after] - numbers[before]).clip(1)
        return before, after, np.where(after > before, share, 0).astype(np.float32)


def _first_seen(candidates: Array, joints: Array, seen: Array, rows: tuple[Array, ...]) -> Array:
    """For each of ``joints``, its first candidate that is seen in all three of its ``rows``."""
    anchors, left = np.full(len(joints), len(seen)), np.arange(len(joints))
    for column in candidates.T:
        tried = column[joints[left]]
        fits = np.logical_and.reduce(
            [seen.take(tried * seen.shape[1] + each[left]) for each in rows]
        )
        anchors[left[fits]], left = tried[fits], left[~fits]
        if not len(left):
            break
    return anchors


def _between(first: Array, second: Array, share: Array) -> Array:
    return first + share * (second - first)
