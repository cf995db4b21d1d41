"""A fitted spotter as plain values and arrays, for the model file."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.learn.movement import Movement
from kinewarp.learn.recogniser import Recogniser
from kinewarp.model.fitted import restored, stored
from kinewarp.model.spotting.placement import FrameFeatures, Placement
from kinewarp.model.spotting.spotter import Spotter
from kinewarp.model.spotting.windows import Grid

ENGINE = 2
"""Goes up whenever the arrays change meaning. A spotter of another engine is fitted again."""

_LONGEST_SAMPLES = 1e6


def stored_spotter(spotter: Spotter) -> tuple[dict[str, Any], dict[str, Array]]:
    judge_facts, judge = stored(spotter.judge)
    features = spotter.placement.features
    facts = {"engine": ENGINE, "rate": spotter.rate, "judge": judge_facts}
    facts |= {"lag": features.lag, "vertical": features.vertical, "slow": features.slow}
    return facts, {
        "classes": spotter.classes,
        "durations": spotter.grid.durations,
        "profiles": spotter.movement.profiles,
        "least": spotter.movement.least,
        "scale": features.scale,
        "frequencies": features.frequencies,
        "weights": spotter.placement.weights,
        "offsets": spotter.placement.offsets,
        **{f"judge/{name}": array for name, array in judge.items()},
    }


def restored_spotter(
    facts: dict[str, Any], array: Callable[[str], Array], recogniser: Recogniser
) -> Spotter | None:
    """The inverse of ``stored_spotter``; None where it must be fitted again."""
    if facts["engine"] != ENGINE:
        return None
    layout, method = recogniser.preprocessor.layout, recogniser.method
    judge = restored(facts["judge"], lambda name: array(f"judge/{name}"), layout, method)
    if judge is None:
        return None
    features = FrameFeatures(
        layout, facts["lag"], facts["vertical"], array("scale"), facts["slow"], array("frequencies")
    )
    spotter = Spotter(
        facts["rate"],
        array("classes"),
        Grid(array("durations")),
        Placement(features, array("weights"), array("offsets")),
        Movement(layout, features.scale, array("profiles"), array("least")),
        replace(judge, preprocessor=recogniser.preprocessor),
    )
    _try_out(spotter, recogniser)
    return spotter


def _try_out(spotter: Spotter, recogniser: Recogniser) -> None:
    count, durations = len(spotter.classes), spotter.grid.durations
    frames = np.tile(recogniser.preprocessor.template.frame, (2, 1))
    window = np.array([0]), np.array([2])
    placed = spotter.placement(spotter.placement.votes(frames), *window)
    if not (
        0 < spotter.rate < np.inf
        and set(spotter.classes.tolist()) <= set(range(recogniser.class_count))
        and durations.shape == (3, count)
        and ((durations > 0) & (durations < _LONGEST_SAMPLES)).all()
        and spotter.movement.allows(frames, *window).shape == (1, count)
        and placed.shape == (1, count + 1)
        and np.isfinite(placed).all()
        and spotter.judge.rule(spotter.batch(frames, [0], [2]))[0].shape == (1, count + 1)
    ):
        raise ValueError("the spotter's arrays do not fit together")
