"""Open-set recognition: how low a confidence means that a clip is of no taught class."""

from collections.abc import Sequence

import numpy as np

from kinewarp.core.typing import Array

BEYOND_ONE = 1.02
"""A distance is this less a similarity, and so is never zero."""

_LEAST_SPREAD = 0.25  # a distance: near copies of an example do not show how an action varies
_LEAST_AMPLITUDE = 0.3  # of a class's calmer examples: a clip that moves less is at rest
_POSTURE = 0.2  # in body sizes or standard deviations: a class that moves less is a held posture
_KNOWN_SHARE = 0.6  # of the median left-out score: nearly nine in ten new clips reach it
_MOST_TYPICAL = 0.8  # a higher median comes from one sitting's examples, and will not last
_MOST_OF_MANY = 0.37  # among many examples, each has near twins that new clips lack
_COMPARED = 5  # examples of a class, so that the ratio below does not depend on their number
_TWIN_RATIOS = 0.72, 0.82  # nearest over mean distance in a class: with twins, and without
_PERFORMER_SHARES = 0.48, 0.88  # of the threshold that a new person reaches: the same


def class_spreads(grams: Sequence[Array]) -> Array:
    """From each class's similarities, its members' mean distance from their nearest, or 0."""
    nearest = [np.sort(gram, axis=1)[:, -2].mean() if len(gram) > 1 else np.nan for gram in grams]
    spreads = np.maximum(BEYOND_ONE - np.array(nearest, np.float32), _LEAST_SPREAD)
    return np.nan_to_num(spreads)


def least_amplitudes(amplitudes: Array, classes: Array) -> Array:
    """From the examples' amplitudes, the least that each class needs; 0 for a posture."""
    calm = np.array([np.quantile(amplitudes[classes == c], 0.1) for c in range(classes.max() + 1)])
    return (_LEAST_AMPLITUDE * calm * (calm > _POSTURE)).astype(np.float32)


def rejection_threshold(
    left_out: Array, grams: Sequence[Array], are_few: bool, is_performer: bool
) -> float:
    """The confidence below which a clip is unknown, from the examples' leave-one-out scores.

    One person's repetitions are near twins. They inflate those scores, which a new person cannot
    reach, so the threshold falls where the examples of a body or a worn sensor come in twins.

    Args:
        left_out: ``(examples, classes)``.
        grams: The similarities among each class's references.
        are_few: Whether the references are the examples themselves.
        is_performer: Whether the channels are joints or inertial sensors.
    """
    threshold = _KNOWN_SHARE * min(float(np.median(left_out.max(axis=1))), _MOST_TYPICAL)
    if not are_few:
        return min(threshold, _MOST_OF_MANY)
    distances = [np.sort(1 - g[:_COMPARED, :_COMPARED])[:, 1:] for g in grams if len(g) > 2]
    if not (is_performer and distances):
        return threshold
    nearest = sum(each[:, 0].sum() for each in distances)
    usual = sum(each.mean(axis=1).sum() for each in distances)
    return threshold * float(np.interp(nearest / max(usual, 1e-6), _TWIN_RATIOS, _PERFORMER_SHARES))
