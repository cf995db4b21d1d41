"""A sensor worn the other way round, and the other hand."""

import numpy as np
import pytest

import kinewarp as kw
from kinewarp.io.rigs import HAND
from kinewarp.preprocess.cleaner import runs_in
from kinewarp.preprocess.preprocessor import Preprocessor

IMU = [f"wrist_{kind}_{axis}" for kind in ("acc", "gyro") for axis in "xyz"]
POSTURES = {"walk": (0.9, 0.3, 0.3), "lift": (0.3, 0.8, 0.5), "stir": (0.2, 0.3, 0.9)}


def visit(seed, rounds=5):
    """Bouts of 12 s, each with its own direction of gravity and its own swing."""
    time, parts, marks = np.arange(300)[:, None] / 25, [], []
    for number, (label, gravity) in enumerate([*POSTURES.items()] * rounds):
        swing = np.sin(2 * np.pi * time * (1 + number % 3 / 2)) * np.roll([0.4, 0.2, 0.1], number)
        parts.append(np.c_[gravity + swing, np.roll(swing, 1, axis=1) * 5])
        marks.append(kw.Segment(300 * number, 300 * (number + 1), label))
    noise = np.random.default_rng(seed).normal(0, 0.03, (300 * len(parts), 6))
    return kw.Recording(np.concatenate(parts) + noise, 25, IMU, annotations=marks)


@pytest.fixture(scope="module")
def watch():
    return kw.train(visit(0), visit(0).annotations)


@pytest.mark.parametrize(
    "signs",
    [(-1, -1, 1, -1, -1, 1), (1, -1, -1, 1, -1, -1), (-1, 1, 1, 1, -1, -1)],
    ids=["turned", "inside of the wrist", "other wrist"],
)
def test_a_watch_worn_another_way_is_undone_in_files_and_streams(watch, signs):
    usual, preprocessor = visit(1, 2), watch.recogniser.preprocessor
    worn = usual.replace(values=usual.values * signs)
    with pytest.warns(kw.KinewarpWarning, match="wrist_acc seems to be worn turned"):
        (frames,) = preprocessor.runs(worn)
    np.testing.assert_array_equal(frames.values[600:], preprocessor.runs(usual)[0].values[600:])
    cleaner = preprocessor.cleaner(worn.layout, 25)
    with pytest.warns(kw.KinewarpWarning):
        pieces = [
            piece for rows in np.array_split(worn.values, 257) for piece in cleaner.push(rows)
        ]
    np.testing.assert_array_equal(runs_in(pieces + cleaner.flush())[0].values, frames.values)


def test_an_untaught_posture_is_not_a_turned_watch(watch):
    values = np.random.default_rng(0).normal((-0.9, -0.3, 0.3, 0, 0, 0), 0.01, (3000, 6))
    (frames,) = watch.recogniser.preprocessor.runs(kw.Recording(values, 25, IMU))
    np.testing.assert_allclose(frames.values, values, atol=1e-6)


def hand(curled, path=(0, 0, 0), seed=0, other=False, frames=40):
    """``(frames, 21, 3)``: a right hand, or its mirror image, moving along ``path``."""
    points = [np.zeros(3)]
    for finger, base in enumerate(
        [(3, 2, 1.5), (2.5, 8, 0), (0.8, 8.5, 0), (-1, 8, 0), (-2.7, 7, 0)]
    ):
        angles = np.arange(3) * (1 if finger in curled else 0.1) + 0.2
        bones = 2.5 * np.c_[np.full(3, 0.7 * (finger == 0)), np.cos(angles), np.sin(angles)]
        points += [*np.cumsum([base, *bones], axis=0)]
    shape = np.array(points) * (-1 if other else 1, 1, 1)
    shape -= shape.mean(axis=0)
    way = np.linspace(-0.5, 0.5, frames)[:, None, None] * path
    return shape + way + 50 + np.random.default_rng(seed).normal(0, 0.05, (frames, 21, 3))


GESTURES = {
    "fist": {"curled": (1, 2, 3, 4)},
    "point": {"curled": (2, 3, 4)},
    "left": {"curled": (), "path": (-40, 0, 0)},
    "right": {"curled": (), "path": (40, 0, 0)},
}


def gestures(**changes):
    return [kw.Recording(hand(**each, **changes), 30, HAND) for each in GESTURES.values()]


@pytest.mark.parametrize("axes", [3, 2])
def test_the_other_hand_makes_the_same_shapes_and_swipes_keep_their_direction(axes):
    taught, other = (
        [kw.Recording(hand(**each, **changes)[..., :axes], 30, HAND) for each in GESTURES.values()]
        for changes in ({}, {"other": True, "seed": 1})
    )
    assert kw.train(taught, list(GESTURES)).classify(other) == list(GESTURES)


def test_a_lone_swipe_is_not_its_own_opposite():
    model = kw.train(gestures()[:3], list(GESTURES)[:3])
    same, opposite = model.scores(gestures(other=True, seed=1)[2:])[:, model.labels.index("left")]
    assert opposite < same / 3


def test_only_the_other_hand_may_draw_a_figure_the_other_way_round():
    angles = np.linspace(0, 2 * np.pi, 40)[:, None, None]

    def circle(turn, **changes):
        path = 20 * np.concatenate([turn * np.sin(angles), np.cos(angles), 0 * angles], axis=2)
        return kw.Recording(hand((2, 3, 4), **changes) + path, 30, HAND)

    model = kw.train([circle(1), *gestures()], ["circle", *GESTURES])
    tried = [circle(turn, other=other, seed=1) for other in (False, True) for turn in (1, -1)]
    taught, reversed_, *others = model.scores(tried)[:, model.labels.index("circle")]
    assert reversed_ < 0.7 * min(taught, *others)


def test_hands_that_were_taught_apart_stay_apart():
    fists = [[gestures(other=other, seed=seed)[0] for other in (False, True)] for seed in (0, 1)]
    assert kw.train(fists[0], ["one", "other"]).classify(fists[1]) == [
        "one",
        "other",
    ]


def test_a_stream_follows_a_change_of_hands():
    values = np.concatenate([hand((1, 2), other=other, frames=150) for other in (True, False)])
    usual = kw.Recording(hand((1, 2), frames=150), 30, HAND)
    (frames,) = Preprocessor.fit(gestures()).runs(kw.Recording(values, 30, HAND))
    errors = np.abs(frames.values - np.tile(usual.layout.arrange(usual.values), (2, 1))).max(axis=1)
    assert errors[:150].max() < 0.5
    assert errors[210:].max() < 0.5


def test_either_of_a_cameras_two_hands_serves_a_model_of_one():
    names = [f"{side}_{joint}" for side in ("left", "right") for joint in HAND]

    def seen(other):
        hands = [hand(**each, other=other, seed=int(other)) for each in GESTURES.values()]
        pairs = [[each * np.nan, each][:: -1 if other else 1] for each in hands]
        return [kw.Recording(np.hstack(pair), 30, names) for pair in pairs]

    examples = seen(other=False)
    examples[0].values[5] = np.roll(examples[0].values[5], 63)  # the tracker mistook the side once
    model = kw.train(examples, list(GESTURES))
    assert len(model.channels) == 63
    assert model.classify(seen(other=True)) == list(GESTURES)
