"""Turning the points that a tracker doubts into gaps."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from kinewarp.core.layout import FEWEST_JOINTS
from kinewarp.core.roles import Role
from kinewarp.core.table.columns import Column, Table
from kinewarp.core.table.points import Point, points_of
from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import joint_name, words_of

# DeepLabCut's and MediaPipe's own cut-offs. Heat-map scores run lower. A flag or a level (COCO's
# visibility, Kinect's tracking state) is a gap only at 0.
_CUT_OFFS = {"likelihood": 0.6, "visibility": 0.5, "vis": 0.5, "v": 0.5, "presence": 0.5}
_SCORE_CUT_OFF = 0.1
_KIND = re.compile(
    "likelihood|vis(ibility)?|presence|conf(idence)?|score|prob(ability)?|tracked|state|[cpv]"
)
_MASKED = (Role.CHANNEL, Role.CONFIDENCE)
_FILLERS = ("tracking", "level", "is")
_ODD_SHARE = 0.1  # of the ratings may lie outside their scale without changing it
_FEWEST_UNRATED = 3  # points
_SAMPLE = 2000  # rows of a chunk, from which its scale is judged


@dataclass
class _Ratings:
    """The columns of one kind of confidence, their points' channels, and what they have held."""

    kind: str
    columns: list[int] = field(default_factory=list)
    channels: list[list[int]] = field(default_factory=list)
    rated: set[int] = field(default_factory=set)
    counts: Array = field(default_factory=lambda: np.zeros(5))

    def scale(self, ratings: Sequence[Array]) -> int | None:
        """Full confidence, 1 or 100, by all the values so far; None if they are no confidences."""
        self.rated |= {c for c in {*self.columns} - self.rated if (ratings[c] > 0).any()}
        step = len(ratings[0]) // _SAMPLE + 1
        values = np.concatenate([ratings[column][::step] for column in self.columns])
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
    """Finds the doubtful points in one table, or in each chunk of a stream.

    Args:
        channels: The names of the channels.
        ratings: The names of the confidence columns.
        cut_off: From 0 to 1. By default each kind of confidence has its tracker's.
    """

    def __init__(
        self, channels: Sequence[str], ratings: Sequence[str], cut_off: float | None = None
    ) -> None:
        roles = [Role.CHANNEL] * len(channels) + [Role.CONFIDENCE] * len(ratings)
        named = enumerate(zip([*channels, *ratings], roles, strict=True))
        table = Table("", [Column(name, np.empty(0), role, place) for place, (name, role) in named])
        self._width, self._cut_off = len(channels), cut_off
        self._kinds: dict[str, _Ratings] = {}
        points = points_of(table) if ratings else []
        for kind, rated in ratings_of(table, points).items():
            # Some names have other uses: a hand's open or closed state, or a sensor's score.
            is_few = kind == "state" and len(rated) < max(FEWEST_JOINTS, len(points) / 2)
            if rated and not is_few and (kind in _CUT_OFFS or all(points[p].name for p in rated)):
                columns = [column.number - len(channels) for column in rated.values()]
                axes = [[axis.number for axis in points[place].axes] for place in rated]
                self._kinds[kind] = _Ratings(kind, columns, axes)

    def __call__(self, frames: Array) -> Array:
        """``(frames, channels + ratings)`` to ``(frames, channels)``, with NaN where doubted."""
        channels = self.apply(list(frames.T[: self._width]), list(frames.T[self._width :]))[0]
        return np.stack(channels, axis=1)

    def apply(
        self, channels: Sequence[Array], ratings: Sequence[Array]
    ) -> tuple[list[Array], list[str]]:
        """Each channel's values with NaN where its point is doubted, and notes."""
        masked, notes = list(channels), []
        for each in self._kinds.values():
            if (scale := each.scale(ratings)) is None:
                continue
            least = _CUT_OFFS.get(each.kind, _SCORE_CUT_OFF)
            least = least if self._cut_off is None else self._cut_off
            # MediaPipe's hands and the trunk in MSR's files are tracked, but always rated 0.
            skips = len(each.columns) - len(each.rated) >= min(_FEWEST_UNRATED, len(each.columns))
            dropped = points = 0
            for column, axes in zip(each.columns, each.channels, strict=True):
                seen = np.isfinite(masked[axes[0]])
                doubted = seen & (ratings[column] < least * scale)
                points += int(np.count_nonzero(seen))
                if doubted.any() and (column in each.rated or not skips):
                    dropped += int(np.count_nonzero(doubted))
                    for axis in axes:
                        masked[axis] = np.where(doubted, np.nan, masked[axis])
            notes += confidence_notes(dropped, points, least)
        return masked, notes


def mask_of(table: Table, cut_off: float | None) -> ConfidenceMask:
    """The mask for a table's channels and confidence columns."""
    channels, ratings = ([column.name for column in table.having(role)] for role in _MASKED)
    return ConfidenceMask(channels, ratings, cut_off)


def masked(table: Table, mask: ConfidenceMask) -> Table:
    """The table with a gap wherever a point is doubted."""
    channels, ratings = ([column.values for column in table.having(role)] for role in _MASKED)
    values, notes = mask.apply(channels, ratings)
    pairs = zip(table.having(Role.CHANNEL), values, strict=True)
    return table.swap(
        {c: replace(c, values=new) for c, new in pairs if new is not c.values}, *notes
    )


def confidence_notes(dropped: int, points: int, least: float) -> list[str]:
    """A note that ``dropped`` of some points fell below the cut-off, with advice if most did."""
    if 2 * dropped <= points:
        return [f"points with a confidence below {least:g} are gaps"] * bool(dropped)
    return [
        f"{dropped / points:.0%} of the points have a confidence below {least:g}, and are gaps; "
        "--confidence lowers that cut-off"
    ]


def ratings_of(table: Table, points: list[Point]) -> dict[str, dict[int, Column]]:
    """For each kind of confidence, the column of each point that has one, by the point's index."""
    places = defaultdict(list)
    for place, point in enumerate(points):
        places[point.name].append(place)
    ratings: dict[str, dict[int, Column]] = defaultdict(dict)
    for column in table.having(Role.CONFIDENCE):
        words = words_of(column.name)
        marks = [place for place, word in enumerate(words) if _KIND.fullmatch(word)]
        for mark in reversed(marks):
            rest = [w for w in words[:mark] + words[mark + 1 :] if w not in _FILLERS]
            rated = ratings[words[mark]]
            if free := [place for place in places[joint_name(rest)] if place not in rated]:
                rated[free[0]] = column
                break
    return ratings
