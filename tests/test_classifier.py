import enum
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from threadpoolctl import threadpool_info, threadpool_limits

import kinewarp as kw
from kinewarp.features.clip_statistics import sustained_share
from kinewarp.features.lift import frequencies_for
from kinewarp.learn.references import reference_counts

Side = enum.Enum("Side", "LEFT RIGHT")


def curves(count, seed=0):
    """Noisy three-channel clips of three shapes and many lengths."""
    random = np.random.default_rng(seed)
    clips = []
    for index in range(count):
        time = np.linspace(0, np.pi, random.integers(20, 60))[:, None]
        clips.append(
            np.sin(time * (1 + index % 3) + [0, 1, 2]) + random.normal(0, 0.05, (len(time), 3))
        )
    return clips, np.arange(count) % 3


def moved(clip, change):
    return clip.replace(values=change(clip.values.reshape(len(clip), -1, 3)))


def test_one_example_a_class_is_enough(model, clips, labels):
    assert model.classify(clips[12:]) == labels[12:]


def test_it_works_in_pipelines_and_cross_validation(clips, labels):
    pipeline = make_pipeline(FunctionTransformer(), clone(kw.MotionClassifier(random_state=3)))
    assert cross_val_score(pipeline, clips, labels, cv=2).min() == 1
    assert cross_val_score(pipeline, *curves(18), cv=3, scoring="roc_auc_ovr").min() == 1
    with pytest.raises(NotFittedError):
        pipeline[-1].predict(clips)


@pytest.mark.parametrize(
    "names",
    [["b", "a"], [7, -1], [True, False], [0.5, 2.5], [(1, 2), (0, 1)], list(Side), [1, "1"]],
)
def test_any_label_type_comes_back(names):
    clips = curves(2)[0]
    classifier = pickle.loads(pickle.dumps(kw.MotionClassifier().fit(clips, names)))
    assert classifier.predict(clips).tolist() == names
    assert classifier.score(clips, names) == 1
    assert classifier.classes_[(classifier.decision_function(clips) > 0) * 1].tolist() == names


@given(
    st.lists(st.integers(2, 400), min_size=1, max_size=4),
    st.integers(1, 4),
    st.sampled_from([0, 1e-9, 1, 1e9]),
)
def test_any_lengths_and_scales_give_finite_scores(lengths, width, scale):
    clips = [scale * np.random.default_rng(n).normal(size=(n, width)) for n in lengths]
    classifier = kw.MotionClassifier().fit(clips, range(len(clips)))
    np.testing.assert_allclose(classifier.predict_proba(clips).sum(axis=1), 1)
    confidence = classifier.confidence([*clips, np.zeros((2, width))])
    assert ((confidence >= 0) & (confidence <= 1)).all()


def test_a_single_class_scores_its_like_above_the_rest(clips, labels):
    scores = kw.train(clips[:1], labels[:1]).scores(clips[12:])[:, 0]
    same = np.array(labels[12:]) == labels[0]
    assert scores[same].min() > scores[~same].max()


def test_a_still_clip_scores_low(model, clips):
    still = clips[0].replace(values=clips[0].values[:1].repeat(30, axis=0))
    assert model.scores([still]).max() < 0.6 * model.scores(clips[12:]).max(axis=1).min()


def test_scores_do_not_depend_on_the_batch_or_the_order_of_examples(model, clips, labels):
    together = model.scores(clips)
    np.testing.assert_allclose([model.scores([clip])[0] for clip in clips], together, atol=1e-4)
    np.testing.assert_allclose(
        kw.train(clips[5::-1], labels[5::-1]).scores(clips), together, atol=1e-4
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda points: points * 1000 + (500, 0, -70),
        lambda points: points @ Rotation.from_euler("y", 130, degrees=True).as_matrix(),
    ],
    ids=["units and place", "facing"],
)
def test_a_skeleton_gives_the_same_scores_whatever_its(model, clips, change):
    changed = [moved(clip, change) for clip in clips]
    np.testing.assert_allclose(model.scores(changed), model.scores(clips), atol=2e-3)


def test_channels_match_by_name_or_else_by_position(model, clips):
    def respelt(clip):
        names = [f"{name[-1]}_{name[:-2]}".upper() for name in clip.channels[::-1]]
        return kw.Recording(np.c_[clip.values[:, ::-1], np.ones(len(clip))], 30, [*names, "extra"])

    expected = model.scores(clips)
    np.testing.assert_allclose(model.scores(map(respelt, clips)), expected, atol=1e-5)
    np.testing.assert_allclose(model.scores(clip.values for clip in clips), expected, atol=1e-5)
    points = [clip.values.reshape(len(clip), -1, 3) for clip in clips]
    np.testing.assert_allclose(model.scores(points), expected, atol=1e-5)
    with pytest.raises(kw.KinewarpError, match=r"no channel for head\.x"):
        kw.MotionClassifier().fit(clips[:2], [0, 1]).predict([clips[0].select(["*_*"])])
    with pytest.raises(kw.KinewarpError, match="3 channels where 48"):
        model.classify([np.ones((9, 3))])


def gapped(points):
    points = points.copy()
    points[5:9] = 0
    points[10:14, 6] = np.nan
    points[:, 3] = np.nan
    return points


@pytest.mark.parametrize(
    "change",
    [
        lambda points: points.repeat(4, axis=0),
        lambda points: points[::2],
        lambda points: np.pad(points, ((40, 60), (0, 0), (0, 0)), mode="edge"),
        lambda points: points[len(points) // 5 :],
        gapped,
    ],
    ids=["faster rate", "slower rate", "idle ends", "late start", "gaps"],
)
def test_labels_survive(model, clips, labels, change):
    assert model.classify([moved(clip, change) for clip in clips[12:]]) == labels[12:]


def test_a_channel_in_other_units_drowns_nothing():
    def scores(units):
        train, test = (
            [kw.Recording(c * units, channels="abc") for c in curves(6, s)[0]] for s in (0, 1)
        )
        return kw.MotionClassifier().fit(train, curves(6)[1]).decision_function(test)

    np.testing.assert_allclose(scores([1e4, 1, 1e-3]), scores([1, 1, 1]), atol=2e-3)


def test_a_sensor_may_be_worn_a_little_turned():
    turn = Rotation.from_rotvec([0.3, 0.3, 0.3]).as_matrix()
    clips, classes = curves(12, seed=1)
    assert kw.MotionClassifier().fit(*curves(3)).score([c @ turn for c in clips], classes) == 1


def test_merging_many_examples_keeps_a_rare_class():
    clips, classes = curves(120)
    kept = [index for index in range(120) if classes[index] or index == 0]
    classifier = kw.MotionClassifier().fit([clips[index] for index in kept], classes[kept])
    assert classifier.score(*curves(30, seed=1)) == 1


def test_references_are_bounded_and_every_class_has_some():
    assert reference_counts(np.array([5, 1, 7])).tolist() == [5, 1, 7]
    counts = reference_counts(np.array([1, 500, 5000]))
    assert counts.sum() == reference_counts(np.array([50, 50, 50])).sum() < 50
    assert 1 == counts[0] < counts[1] < counts[2]
    assert reference_counts(np.full(3000, 9)).min() == 2


@pytest.mark.parametrize("examples", [1, 3, 15, 90])
def test_taught_clips_are_named_and_noise_and_stillness_are_unknown(examples):
    clips, classes = curves(examples)
    model = kw.train(clips, classes.tolist())
    assert model.classify(curves(30, seed=1)[0][::3]) == [0] * 10
    noise = list(np.random.default_rng(0).normal(size=(5, 40, 3)))
    assert model.classify([*noise, np.zeros((40, 3))]) == ["unknown"] * 6


def test_the_best_guess_stands_beside_unknown_only():
    clips, classes = curves(6)
    model = kw.train(clips, classes.tolist())
    noise = np.random.default_rng(0).normal(size=(40, 3))
    known, unknown = model.recognise([clips[1], noise])
    assert (known.label, known.best_guess, unknown.label) == (1, None, "unknown")
    assert [unknown.best_guess] == model.classify([noise], sensitivity=1)


def test_threads_change_no_score_and_leave_the_limit_as_it_was():
    classifier, clips = kw.MotionClassifier().fit(*curves(6)), curves(200, seed=1)[0]
    scores = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            before = threadpool_info()
            scores.append(classifier.decision_function(clips))
            assert threadpool_info() == before
    np.testing.assert_allclose(*scores, atol=1e-5)


def test_two_held_postures_are_told_apart():
    noise = np.random.default_rng(0).normal(0, 0.01, (12, 20, 3))
    clips = [np.full((20, 3), index % 2) + each for index, each in enumerate(noise)]
    decisions = kw.MotionClassifier().fit(clips[:2], [0, 1]).decision_function(clips[2:])
    assert (decisions * ([-1, 1] * 5) > 0).all()


def test_classes_may_differ_in_nothing_but_where_they_stand_or_how_fast_they_shake():
    def clip(level, cycles, seed):
        phases = np.random.default_rng(seed).uniform(0, 7, 3)
        return level + np.sin(np.linspace(0, 2 * np.pi * cycles, 120)[:, None] + phases)

    for kinds in ([(0, 2), (3, 2)], [(0, 12), (0, 25)]):
        classifier = kw.MotionClassifier().fit([clip(*kind, 0) for kind in kinds], [0, 1])
        clips = [clip(*kind, seed) for seed in range(1, 9) for kind in kinds]
        assert classifier.score(clips, [0, 1] * 8) == 1


@pytest.mark.parametrize(
    ("clips", "labels", "cause"),
    [
        ([np.ones((5, 2))], ["a", "b"], "1 clip and 2 labels"),
        ([], [], "0 clips"),
        ([np.full((5, 2), np.nan)], ["a"], "no data"),
        ([np.ones((5, 2))], [None], "label is missing"),
        ([np.full((5, 2), 1e20)], ["a"], "beyond"),
    ],
)
def test_bad_input_is_named(clips, labels, cause):
    with pytest.raises(kw.KinewarpError, match=cause):
        kw.MotionClassifier().fit(clips, labels)


def shakes(count, seed):
    """Clips that differ by class only in how fast they shake."""
    random = np.random.default_rng(seed)
    time = np.linspace(0, 2 * np.pi, 120)[:, None]
    rates = np.array([8, 13, 21])[np.arange(count) % 3] * random.uniform(0.95, 1.05, count)
    return [np.sin(rate * time + random.uniform(0, 7, 3)) for rate in rates], np.arange(count) % 3


@pytest.mark.parametrize("idle", [40, 300])
def test_idle_ends_do_not_make_shaking_look_faster(idle):
    classifier = kw.MotionClassifier().fit(*shakes(15, 0))
    clips, labels = shakes(30, 1)
    padded = [np.pad(clip, ((idle, idle), (0, 0)), "edge") for clip in clips]
    assert classifier.score(padded, labels) > 0.9
    alone = [classifier.confidence([clip])[0] for clip in (padded[0], clips[1])]
    np.testing.assert_allclose(classifier.confidence([padded[0], clips[1]]), alone, atol=1e-3)


def test_a_class_with_one_example_holds_its_own_against_one_with_many():
    random = np.random.default_rng(0)
    time = np.linspace(0, np.pi, 30)[:, None]

    def clip(bend):
        waves = np.sin(time * random.normal([1, 2, 3], 0.25) + random.normal(0, 0.25, 3))
        return waves + bend * np.sin(2 * time)

    missed = np.zeros(2)
    for _ in range(10):
        classifier = kw.MotionClassifier().fit([clip(0.5), *map(clip, [0] * 8)], [0] + [1] * 8)
        missed += [
            1 - classifier.score([*map(clip, [b] * 20)], [int(not b)] * 20) for b in (0.5, 0)
        ]
    assert abs(missed[0] - missed[1]) / 10 < 0.15


def test_only_repeating_motion_counts_as_sustained():
    def share(clips):
        return sustained_share(np.array(clips, np.float32).mT)

    time = np.linspace(0, np.pi, 120)[:, None]
    noise = np.random.default_rng(0).normal(0, 0.05, (6, 120, 3))
    assert share(shakes(6, 0)[0]) > 0.6
    assert share([np.sin(time * (1 + n % 2) + [0, n, 2]) for n in range(6)]) < 0.2
    assert share(noise + np.arange(6)[:, None, None]) < 0.2


def test_few_frequencies_measure_the_principal_directions_evenly():
    random = np.random.default_rng(0)
    directions = np.linalg.qr(random.normal(size=(200, 4)))[0]
    rows = (random.normal(size=(300, 4)) @ directions.T).astype(np.float32)
    along = directions.T @ frequencies_for(rows, 32, random)
    np.testing.assert_allclose(along @ along.T / 32, np.eye(4), atol=0.15)


def test_long_clips_keep_their_fine_vibration():
    def clip(cycles, seed):
        random, time = np.random.default_rng(seed), np.linspace(0, 2 * np.pi, 500)[:, None]
        phases = random.uniform(0, 7, (2, 3))
        return np.sin(6 * time + phases[0]) + 0.2 * np.sin(cycles * time + phases[1])

    clips = [clip((127, 220)[seed % 2], seed) for seed in range(30)]
    classifier = kw.MotionClassifier().fit(clips[:6], [0, 1] * 3)
    assert classifier.score(clips[6:], [0, 1] * 12) == 1
