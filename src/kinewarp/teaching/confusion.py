"""Which two actions a model is most likely to mix up."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from kinewarp.core.recording import Recording
from kinewarp.model.model import Model, train

_FOLDS = 3
_CLOSE = 0.8  # a rival's score, as a share of the right label's, at which either could win
_OFTEN = 0.3  # of two labels' examples; one slip among six is no pattern


def confused_pair(
    model: Model, clips: Sequence[Recording], labels: Sequence[str], is_outdated: Callable[[], bool]
) -> tuple[str, str] | None:
    """The two labels whose examples most often score as each other, if that is often.

    Examples are scored by cross-validation. A label's only example is scored by the whole model.

    Args:
        is_outdated: Asked before each fit, so that newer work need not wait.
    """
    sizes, seen = Counter(labels), Counter[str]()
    if len(sizes) < 2:
        return None
    folds = []
    for label in labels:
        folds.append(seen[label] % _FOLDS if sizes[label] > 1 else -1)
        seen[label] += 1
    slips = Counter[tuple[str, str]]()
    for fold in sorted(set(folds)):
        if is_outdated():
            return None
        held, rest = (np.flatnonzero((np.array(folds) == fold) == side) for side in (True, False))
        judge = model if fold < 0 else train([clips[i] for i in rest], [labels[i] for i in rest])
        for index, row in zip(held, judge.scores([clips[i] for i in held]), strict=True):
            scores = dict(zip(map(str, judge.labels), row.tolist(), strict=True))
            own = scores.pop(labels[index])
            rival = max(scores, key=scores.__getitem__)
            if scores[rival] >= _CLOSE * own:
                slips[min(rival, labels[index]), max(rival, labels[index])] += 1
    shares = {pair: count / (sizes[pair[0]] + sizes[pair[1]]) for pair, count in slips.items()}
    return max(
        (pair for pair in shares if shares[pair] >= _OFTEN), key=shares.__getitem__, default=None
    )
