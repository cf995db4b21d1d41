"""How the user's sensitivity moves the threshold for ``unknown``."""

from kinewarp.core.errors import KinewarpError
from kinewarp.learn.recogniser import Recogniser
from kinewarp.learn.ridge_rtw import RidgeRule

USUAL_SENSITIVITY = 0.5


def check_sensitivity(sensitivity: float) -> None:
    """Raise an error unless it lies from 0 to 1."""
    if not 0 <= sensitivity <= 1:
        raise KinewarpError(f"The sensitivity is {sensitivity}. Give a number from 0 to 1.")


def known_threshold(recogniser: Recogniser, sensitivity: float) -> float:
    """The score below which a clip is unknown. The papers' methods always name a class.

    It is the calibrated one at the usual sensitivity, 0 at the highest, and 1.5 times as much at
    the lowest.
    """
    check_sensitivity(sensitivity)
    calibrated = recogniser.rule.threshold if isinstance(recogniser.rule, RidgeRule) else 0.0
    return calibrated * (1 - sensitivity) * (1.5 + sensitivity)
