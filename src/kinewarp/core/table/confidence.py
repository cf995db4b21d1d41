"""Masking the points whose confidence is below the tracker's cut-off, so that they are gaps."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from kinewarp.core.layout import FEWEST_JOINTS
from kinewarp.core.roles import Role
from kinewarp.core.table.columns import Column, Table, filled_columns
from kinewarp.core.table.points import Point, points_of
from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import joint_name, words_of

# DeepLabCut's and MediaPipe's own cut-offs. Heat-map scores run lower. A flag or a level (COCO's
# visibility, Kinect's tracking state) is a gap only at 0.
_CUT_OFFS = {"likelihood": 0.6, "visibility": 0.5, "vis": 0.5, "v": 0.5, "presence": 0.5}
_SCORE_CUT_OFF = 0.1  # for any other kind: only the faintest peaks of a heat map are gaps
_KIND = re.compile(
    "likelihood|vis(ibility)?|presence|conf(idence)?|score|prob(ability)?|tracked|state|[cpv]"
)
_FILLERS = ("tracking", "level", "is")
_ODD_SHARE = 0.1  # of the confidences may lie outside their scale without changing it
_FEWEST_UNRATED = 3  # points always rated 0, from which that is taken for "not rated"
_SAMPLE = 2000  # rows of a chunk, from which its scale is judged


@dataclass
class _Confidences:
    """The columns of one kind of confidence, their points' channels, and what they have held."""

    kind: str
    columns: list[int] = field(default_factory=list)
    channels: list[list[int]] = field(default_factory=list)
    rated: set[int] = field(default_factory=set)
    counts: Array = field(default_factory=lambda: np.zeros(5))

    def scale(self, confidences: Sequence[Array]) -> int | None:
        """Full confidence, 1 or 100, by all the values so far; None if they are no confidences."""
        self.rated |= {c for c in {*self.columns} - self.rated if (confidences[c] > 0).any()}
        step = len(confidences[0]) // _SAMPLE + 1
        values = np.concatenate([confidences[column][::step] for column in self.columns])
        above_one = (values > 1.1) & (values != 2)
        tests = (
            np.abs(values) > 0,
            values > 10,
            (values > 100) | (values < -1),
            above_one,
            values < 0,
        )
        self.counts += list(map(np.count_nonzero, tests))
        is_percent, is_wild, *misfits = self.counts[1:] > _ODD_SHARE * self.counts[0]
        if is_wild or (len(self.kind) == 1 and any(misfits)):  # 'v' may be a speed
            return None
        return 100 if is_percent else 1


class ConfidenceMask:
    """Masks the low-confidence points of one table, or of each chunk of a stream.

    Args:
        table: Says which columns are channels and confidences. Its rows are not looked at.
        cut_off: From 0 to 1. By default each kind of confidence has its tracker's.
    """

    def __init__(self, table: Table, cut_off: float | None = None) -> None:
        channels, confidences = table.having(Role.CHANNEL), table.having(Role.CONFIDENCE)
        index = {column: n for some in (channels, confidences) for n, column in enumerate(some)}
        self._cut_off, self._kinds = cut_off, list[_Confidences]()
        points = points_of(table) if confidences else []
        for kind, rated in confidence_columns(table, points).items():
            # Some names have other uses: a hand's open or closed state, or a sensor's score.
            is_few = kind == "state" and len(rated) < max(FEWEST_JOINTS, len(points) / 2)
            if rated and not is_few and (kind in _CUT_OFFS or all(points[p].name for p in rated)):
                axes = [[index[axis] for axis in points[point].axes] for point in rated]
                self._kinds.append(_Confidences(kind, [index[c] for c in rated.values()], axes))

    def __call__(self, table: Table) -> Table:
        """The table with NaN in the channels of each point that is below its cut-off."""
        channels = table.having(Role.CHANNEL)
        confidences = [column.values for column in table.having(Role.CONFIDENCE)]
        masked, notes = [column.values for column in channels], []
        for each in self._kinds:
            if (scale := each.scale(confidences)) is None:
                continue
            least = _CUT_OFFS.get(each.kind, _SCORE_CUT_OFF)
            least = least if self._cut_off is None else self._cut_off
            # MediaPipe's hands and the trunk in MSR's files are tracked, but always rated 0.
            skips = len(each.columns) - len(each.rated) >= min(_FEWEST_UNRATED, len(each.columns))
            dropped = points = 0
            for column, axes in zip(each.columns, each.channels, strict=True):
                seen = np.isfinite(masked[axes[0]])
                is_low = seen & (confidences[column] < least * scale)
                points += int(np.count_nonzero(seen))
                if is_low.any() and (column in each.rated or not skips):
                    dropped += int(np.count_nonzero(is_low))
                    for axis in axes:
                        masked[axis] = np.where(is_low, np.nan, masked[axis])
            notes += confidence_notes(dropped, points, least)
        return table.with_replaced(
            dict(zip(channels, filled_columns(channels, masked), strict=True)), *notes
        )


def confidence_notes(dropped: int, points: int, least: float) -> list[str]:
    """A note that ``dropped`` of some points fell below the cut-off, with advice if most did."""
    if 2 * dropped <= points:
        return [f"points with a confidence below {least:g} are gaps"] * bool(dropped)
    return [
        f"{dropped / points:.0%} of the points have a confidence below {least:g}, and are gaps; "
        "--confidence lowers that cut-off"
    ]


def confidence_columns(table: Table, points: list[Point]) -> dict[str, dict[int, Column]]:
    """For each kind of confidence, the column of each point that has one, by the point's index."""
    by_name = defaultdict(list)
    for index, point in enumerate(points):
        by_name[point.name].append(index)
    confidences: dict[str, dict[int, Column]] = defaultdict(dict)
    for column in table.having(Role.CONFIDENCE):
        words = words_of(column.name)
        marks = [index for index, word in enumerate(words) if _KIND.fullmatch(word)]
        for mark in reversed(marks):
            rest = [w for w in words[:mark] + words[mark + 1 :] if w not in _FILLERS]
            rated = confidences[words[mark]]
            if free := [index for index in by_name[joint_name(rest)] if index not in rated]:
                rated[free[0]] = column
                break
    return confidences
