"""Which unmarked time is background.

People mark every action, or only a few, or only the first minutes. Unmarked time is background only
where the marks show that it was looked at: there, little of it looks like a marked action.
"""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto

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
    gaps = [_gaps(marks) for _, marks in training]
    undecided = [n for n, (_, a) in enumerate(training) if a.source.is_complete is None and gaps[n]]
    marks = [mark for number in undecided for mark in training[number][1]]
    actions = [mark for mark in marks if mark.is_action]
    unmarked = [(number, gap) for number in undecided for gap in gaps[number]]
    between = [(n, gap) for n, gap in unmarked if gap.start and gap.stop < len(training[n][0])]

    suspects: set[tuple[int, Mark]] = set()

    def was_looked_at(spans: list[tuple[int, Mark]]) -> bool:
        clips = [training[number][0][gap.start : gap.stop] for number, gap in spans]
        alike = _look_alike_rows(clips, lengths, classes, recogniser, random)
        suspects.update(spans[place] for place in np.flatnonzero(alike))
        return bool(alike.sum() <= _MOST_MISSED * sum(map(len, actions)))

    if len(actions) >= _MANY_MARKS * len(lengths):
        longest = max((len(gap) for _, gap in between), default=0)
        chosen = [pair for pair in unmarked if len(pair[1]) <= longest]
        if len(chosen) < len(unmarked) and was_looked_at(unmarked):
            chosen = unmarked
    elif any(mark.label is not None and not mark.is_action for mark in marks):
        chosen = []  # whoever marks ``nothing`` does not mean it by leaving time unmarked
    else:
        chosen = next((spans for spans in (unmarked, between) if was_looked_at(spans)), [])
        chosen = [pair for pair in chosen if pair not in suspects]
    added: list[list[Mark]] = [
        some if annotations.source.is_complete else []
        for some, (_, annotations) in zip(gaps, training, strict=True)
    ]
    for number, gap in chosen:
        added[number].append(gap)
    return [
        (frames, replace(marks, marks=tuple(sorted((*marks, *more), key=lambda m: m.start))))
        for (frames, marks), more in zip(training, added, strict=True)
    ]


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
