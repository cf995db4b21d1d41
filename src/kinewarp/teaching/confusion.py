"""Which two actions a model is most likely to mix up."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from kinewarp.core.recording import Recording
from kinewarp.model.model import train

_FOLDS = 3  # each costs a fit, and a label usually has about three examples
_CLOSE = 0.8  # a rival's score, as a share of the right label's, at which either could win
_USUAL_SCORE = 0.75  # of a taught action, which stands in for that of a label left out whole
_OFTEN = 0.3  # of two labels' examples; one slip among six is no pattern


def confused_pair(
    clips: Sequence[Recording], labels: Sequence[str], is_outdated: Callable[[], bool]
) -> tuple[str, str] | None:
    """The two labels whose examples most often score as each other in cross-validation.

    Args:
        is_outdated: Is asked before each fit, so that newer work need not wait.
    """
    sizes, seen = Counter(labels), Counter[str]()
    folds: dict[int | str, list[int]] = defaultdict(list)
    for index, label in enumerate(labels):
        folds[seen[label] % _FOLDS if sizes[label] > 1 else label].append(index)
        seen[label] += 1
    shares: dict[tuple[str, str], float] = defaultdict(float)
    for held in folds.values():
        if len(sizes) < 2 or is_outdated():
            return None
        rest = sorted(set(range(len(clips))) - set(held))
        model = train([clips[i] for i in rest], [labels[i] for i in rest])
        for index, row in zip(held, model.scores([clips[i] for i in held]), strict=True):
            label, scores = labels[index], dict(zip(map(str, model.labels), row, strict=True))
            own = scores.pop(label, _USUAL_SCORE)
            rival = max(scores, key=scores.__getitem__)
            if scores[rival] >= _CLOSE * own:
                shares[min(rival, label), max(rival, label)] += 0.5 / sizes[label]
    frequent = (pair for pair, share in shares.items() if share >= _OFTEN)
    return max(frequent, key=shares.__getitem__, default=None)
