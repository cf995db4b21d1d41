"""How sure a model must be, set by how sure it is of its own examples when they are left out."""

from kinewarp.core.errors import KinewarpError
from kinewarp.learn.default import KNOWN_SHARE, RidgeRule
from kinewarp.learn.recogniser import Recogniser

USUAL_SENSITIVITY = 0.5

# With many examples, a clip left out has near twins by the same person, and new clips do not.
_MOST_TYPICAL = 0.68


def known_threshold(recogniser: Recogniser, sensitivity: float) -> float:
    """The score below which a clip is unknown. The papers' methods always name a class."""
    return KNOWN_SHARE * _strictness(sensitivity) * _typical(recogniser)


def _typical(recogniser: Recogniser) -> float:
    rule = recogniser.rule
    return min(rule.typical, _MOST_TYPICAL) if isinstance(rule, RidgeRule) else 0.0


def _strictness(sensitivity: float) -> float:
    """1 at the default, falling to 0 for the most sensitive and rising to 1.5 for the least."""
    if not 0 <= sensitivity <= 1:
        raise KinewarpError(f"The sensitivity is {sensitivity}. Give a number from 0 to 1.")
    return (1 - sensitivity) * (1.5 + sensitivity)
