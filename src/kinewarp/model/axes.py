"""Finding the training recordings that were saved with another up axis than the rest.

One clip along another axis may show someone who lies down, and stays as it is. A whole recording
along another axis counts, if it shows the same actions as the others once it is turned.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from kinewarp.model.training_data import Excerpt, by_source, examples_in
from kinewarp.preprocess.axes import AxisCorrection, up_axis

_MOST_POSTURES, _MOST_TRIED = 1000, 24  # rows of the standard, and examples of the others
_CLEARLY_NEARER = 0.75  # a ratio of misfits


def sources_on_other_axes(training: Sequence[Excerpt]) -> set[int]:
    """The numbers of the recordings that should be turned."""
    wholes = by_source(each for each in training if not each.annotations.is_clip)
    by_up = defaultdict(list)
    for some in wholes.values():
        if (up := up_axis([each.frames for each in some])) is not None:
            by_up[up].append(some)
    if len(by_up) < 2:
        return set()
    usual = max(by_up, key=lambda up: (len(by_up[up]), up == 1, -up))  # y wins a tie
    groups = {up: [each for some in sources for each in some] for up, sources in by_up.items()}
    standard = groups.pop(usual)
    lying = {up_axis([example.frames]) for example in examples_in(standard)}
    others = {up for up in groups.keys() - lying if _act_alike(groups[up], standard)}
    return {
        number
        for number, some in by_source(training).items()
        if up_axis([each.frames for each in some]) in others
    }


def _act_alike(others: Sequence[Excerpt], standard: Sequence[Excerpt]) -> bool:
    """Whether marked actions, once turned, are most like what no other label has claimed."""
    names = list({m.label for each in standard for m in each.annotations if m.label is not None})
    step = -(-sum(len(each.frames) for each in standard) // _MOST_POSTURES)
    rows = np.concatenate([each.frames.values[::step] for each in standard])
    classes = np.concatenate([each.annotations.classes(names)[::step] for each in standard])
    tried, ratios = examples_in(others), []
    for clip, label, _ in tried[:: len(tried) // _MOST_TRIED + 1]:
        is_free = (classes < 0) | (classes == (names.index(label) if label in names else -1))
        if is_free.any() and not is_free.all():
            postures = clip.values[:: len(clip) // 12 + 1]
            free, claimed = (
                AxisCorrection.showing(rows[chosen], clip.layout).misfits(postures).sum(0).min()
                for chosen in (is_free, ~is_free)
            )
            ratios.append(free / claimed)
    is_one_action = len({*names, *(each.label for each in tried)}) == 1
    return is_one_action or (bool(ratios) and bool(np.median(ratios) < _CLEARLY_NEARER))
