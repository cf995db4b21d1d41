"""Labels as people write them: in any letter case, or as one 0/1 column a behaviour."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from kinewarp.core.segments import Segment, true_runs
from kinewarp.core.typing import Array

_BACKGROUND_COLUMNS = {"background", "none", "null", "nothing", "other", "unlabeled", "unlabelled"}


def segments_from_indicators(names: Sequence[str], indicators: Array) -> list[Segment]:
    """One segment for each run of ones in ``(frames, behaviours)``, in order of their starts.

    Segments overlap where several columns are 1. NaN counts as 0, and a column with a name such
    as ``background`` or ``other`` gives none.

    >>> [(s.start, s.stop, s.label) for s in segments_from_indicators("ab", np.eye(2))]
    [(0, 1, 'a'), (1, 2, 'b')]
    """
    segments = [
        Segment(start, stop, name)
        for name, column in zip(names, np.asarray(indicators).T, strict=True)
        if name.casefold() not in _BACKGROUND_COLUMNS
        for start, stop in true_runs(column == 1)
    ]
    return sorted(segments, key=lambda segment: segment.start)


def usual_spellings(labels: Iterable[object]) -> dict[object, str]:
    """Map each text label to the commonest of those that differ from it only in letter case.

    Lower case wins a tie, so the order of the labels does not matter. Single letters stay as they
    are, as handwriting needs.

    >>> usual_spellings(["SQUAT", "squat", 7, "A", "a"])
    {'SQUAT': 'squat', 'squat': 'squat', 'A': 'A', 'a': 'a'}
    """
    counts = Counter(label for label in labels if isinstance(label, str))
    usual = {label.casefold(): label for label in sorted(counts, key=lambda x: (counts[x], x))}
    return {label: usual[label.casefold()] if len(label) > 1 else label for label in counts}


def with_usual_spellings(segments_of_each: Sequence[Sequence[Segment]]) -> list[list[Segment]]:
    """The segments of several recordings, with one spelling for each label."""
    usual = usual_spellings(each.label for some in segments_of_each for each in some)
    return [
        [
            replace(each, label=usual[each.label]) if each.label in usual else each
            for each in segments
        ]
        for segments in segments_of_each
    ]
