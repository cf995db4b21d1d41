"""How sure a model must be, set by how sure it is of its own examples when they are left out."""

from typing import NamedTuple

from kinewarp.core.errors import KinewarpError
from kinewarp.learn.default import KNOWN_SHARE, RidgeRule
from kinewarp.learn.recogniser import Recogniser

USUAL_SENSITIVITY = 0.5

_LEAST_FIT, _FIT_SHARE = 0.06, 0.37
# With many examples, a clip left out has near twins by the same person, and new clips do not.
_MOST_TYPICAL = 0.68
_EVENT_SHARE = 0.7
# Where no recording has taught the background, the final score alone keeps other actions out.
_MOST_EVENT_SCORE, _MOST_WITH_BACKGROUND = 0.38, 0.25


class Thresholds(NamedTuple):
    """What a window needs to become an event."""

    likeness: float
    """The share that it must reach of the usual likeness in which parts move."""
    fit: float
    """From the spotter."""
    score: float
    """From the model's recogniser."""


def known_threshold(recogniser: Recogniser, sensitivity: float) -> float:
    """The score below which a clip is unknown. The papers' methods always name a class."""
    return KNOWN_SHARE * _strictness(sensitivity) * _typical(recogniser)


def event_thresholds(recogniser: Recogniser, sensitivity: float, has_context: bool) -> Thresholds:
    strictness, typical = _strictness(sensitivity), _typical(recogniser)
    most = _MOST_WITH_BACKGROUND if has_context else _MOST_EVENT_SCORE
    return Thresholds(
        likeness=min(1, (1 + strictness) / 2),
        fit=(_LEAST_FIT + _FIT_SHARE * typical) * (1 + strictness) / 2,
        score=min(_EVENT_SHARE * typical, most) * strictness,
    )


def _typical(recogniser: Recogniser) -> float:
    rule = recogniser.rule
    return min(rule.typical, _MOST_TYPICAL) if isinstance(rule, RidgeRule) else 0.0


def _strictness(sensitivity: float) -> float:
    """1 at the default, falling to 0 for the most sensitive and rising to 1.5 for the least."""
    if not 0 <= sensitivity <= 1:
        raise KinewarpError(f"The sensitivity is {sensitivity}. Give a number from 0 to 1.")
    return (1 - sensitivity) * (1.5 + sensitivity)
