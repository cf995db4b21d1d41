"""Which unmarked time is background.

People mark every action, or only a few, or only the first minutes. Unmarked time is background only
where the marks show that it was looked at: there, little of it looks like a marked action.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import Enum, auto
from itertools import compress

import numpy as np

from kinewarp.core.annotations import Annotations, Mark
from kinewarp.core.frames import Frames
from kinewarp.core.segments import NOTHING
from kinewarp.core.typing import Array
from kinewarp.learn.recogniser import Batch, Recogniser
from kinewarp.model.thresholds import USUAL_SENSITIVITY, known_threshold

_WINDOWS = 300  # tried in the unmarked time: they give its look-alike share to a few per cent
_LONGEST_WINDOW_SECONDS = 60  # bounds the cost of a window
_CLEARLY_ALIKE = 1.8  # times the threshold for ``unknown``; background seldom scores so high
_MOST_MISSED = 0.3  # look-alike time, as a share of the marked time, that a careful rater leaves
_MANY_MARKS = 15  # a label; from so many on, the time between marks is taken as looked at

_Gap = tuple[int, Mark]  # a recording's number, and an unmarked span of it


class Background(Enum):
    """What is known of the time between actions."""

    TAUGHT = auto()
    UNKNOWN = auto()
    ABSENT = auto()
    """Every frame has an action, as in a rater's scoring of broad states."""


def with_background(
    training: Sequence[tuple[Frames, Annotations]],
    lengths: Array,
    classes: Array,
    recogniser: Recogniser,
    random: np.random.Generator,
) -> list[tuple[Frames, Annotations]]:
    """The same frames, with the unmarked time that was looked at marked as ``nothing``.

    ``lengths`` are the actions' usual rows, and ``classes`` their places in the recogniser.
    """

    def missed_rows(gaps: list[_Gap]) -> Array:
        clips = [training[number][0][gap.start : gap.stop] for number, gap in gaps]
        return _look_alike_rows(clips, lengths, classes, recogniser, random)

    annotations = [marks for _, marks in training]
    added = [_gaps(marks) if marks.source.is_complete else [] for marks in annotations]
    for number, gap in _looked_at(annotations, len(lengths), missed_rows):
        added[number].append(gap)
    return [
        (frames, replace(marks, marks=tuple(sorted((*marks, *more), key=lambda m: m.start))))
        for (frames, marks), more in zip(training, added, strict=True)
    ]


def _looked_at(
    annotations: Sequence[Annotations],
    action_count: int,
    missed_rows: Callable[[list[_Gap]], Array],
) -> list[_Gap]:
    """The gaps that are background, in the recordings of which the user did not say so."""
    undecided = {
        n: marks
        for n, marks in enumerate(annotations)
        if marks.source.is_complete is None and _gaps(marks)
    }
    marks = [mark for some in undecided.values() for mark in some]
    actions = [mark for mark in marks if mark.is_action]
    allowed = _MOST_MISSED * sum(map(len, actions))
    unmarked = [(n, gap) for n, some in undecided.items() for gap in _gaps(some)]
    between = [(n, gap) for n, gap in unmarked if gap.start and gap.stop < undecided[n].length]

    if len(actions) >= _MANY_MARKS * action_count:  # only long ends of recordings are in doubt
        longest = max((len(gap) for _, gap in between), default=0)
        usual = [(n, gap) for n, gap in unmarked if len(gap) <= longest]
        return usual if usual == unmarked or missed_rows(unmarked).sum() > allowed else unmarked
    if any(mark.label is not None and not mark.is_action for mark in marks):
        return []  # whoever marks ``nothing`` does not mean it by leaving time unmarked
    for gaps in unmarked, between:
        if (missed := missed_rows(gaps)).sum() <= allowed:
            return list(compress(gaps, missed == 0))
    return []


def _gaps(annotations: Annotations) -> list[Mark]:
    edges = [0, *(row for mark in annotations for row in (mark.start, mark.stop))]
    pairs = zip(edges[::2], [*edges[1::2], annotations.length], strict=True)
    return [Mark(start, stop, NOTHING) for start, stop in pairs if start < stop]


def _look_alike_rows(
    gaps: Sequence[Frames],
    lengths: Array,
    classes: Array,
    recogniser: Recogniser,
    random: np.random.Generator,
) -> Array:
    """Estimate from random windows how many rows of each gap are clearly like some action."""
    if not gaps:
        return np.zeros(0)
    sizes = np.array([len(gap) for gap in gaps])
    lengths = lengths.clip(2, _LONGEST_WINDOW_SECONDS * gaps[0].rate).astype(int)
    count = min(_WINDOWS, 1 + 4 * sizes.sum() // lengths.min())
    places = random.choice(len(gaps), count, p=sizes / sizes.sum())
    chosen = random.choice(lengths, count)
    places, chosen = places[sizes[places] >= chosen], chosen[sizes[places] >= chosen]
    if not len(places):
        return np.zeros(len(gaps))
    starts = random.integers(sizes[places] - chosen + 1)
    windows = [gaps[p][a : a + n] for p, a, n in zip(places, starts, chosen, strict=True)]
    confidences = recogniser.rule(Batch.of_frames(windows))[1][:, classes].max(axis=1)
    threshold = _CLEARLY_ALIKE * known_threshold(recogniser, USUAL_SENSITIVITY)
    return np.bincount(places, confidences > threshold, len(gaps)) * sizes.sum() / count
