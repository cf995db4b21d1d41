"""A fitted spotter as plain values and arrays, for the model file."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kinewarp.core.frames import Frames
from kinewarp.core.serialising import flatten, unflatten
from kinewarp.core.typing import Array
from kinewarp.decode.action_chains import LONGEST_DWELL, LONGEST_WAIT, ActionChains
from kinewarp.features.body_signals import BodySignals
from kinewarp.features.sensor_signals import SensorSignals
from kinewarp.features.signals import Signals
from kinewarp.features.step_features import StepGrid
from kinewarp.learn.frame_scorer import FrameScorer
from kinewarp.learn.recogniser import Recogniser
from kinewarp.model.spotting.run import Run
from kinewarp.model.spotting.spotter import Spotter
from kinewarp.model.spotting.verifier import Verifier
from kinewarp.model.thresholds import USUAL_SENSITIVITY

ENGINE = 4
"""Goes up whenever the arrays change meaning. A spotter of another engine is fitted again."""

_SIGNALS = Signals, BodySignals, SensorSignals
_TYPES = Spotter, *_SIGNALS, FrameScorer, StepGrid, ActionChains, Verifier


def stored_spotter(spotter: Spotter) -> tuple[dict[str, Any], dict[str, Array]]:
    """What goes into the file's JSON, and the arrays that it refers to."""
    tree, arrays = flatten(spotter)
    return {"engine": ENGINE, "tree": tree}, arrays


def restored_spotter(
    facts: dict[str, Any], array: Callable[[str], Array], recogniser: Recogniser, sample: Frames
) -> Spotter | None:
    """The inverse of ``stored_spotter``; None where it must be fitted again.

    A trial on some ``sample`` frames raises unless the arrays fit together.
    """
    if facts["engine"] != ENGINE:
        return None
    spotter: Spotter = unflatten(facts["tree"], array, sample.layout, _TYPES)
    grid, dwells, verifier = spotter.scorer.grid, spotter.chains.dwells, spotter.verifier
    if not (
        grid.rate == spotter.signals.rate == sample.rate
        and 1 <= grid.hop == verifier.hop <= 1 + grid.rate
        and 1 <= dwells.min() <= dwells.max() <= LONGEST_DWELL
        and spotter.chains.waits.max() <= LONGEST_WAIT
        and len(spotter.actions) == len(dwells) == len(spotter.repeats) == len(verifier.thresholds)
        and set(verifier.classes.tolist()) <= set(range(recogniser.class_count))
    ):
        raise ValueError("the spotter's arrays do not fit together")
    steps = Run(spotter, recogniser, USUAL_SENSITIVITY).push(sample[:2], is_last=True)[1]
    if not np.isfinite(steps[0].probabilities).all():
        raise ValueError("the spotter's arrays are not finite")
    return spotter
