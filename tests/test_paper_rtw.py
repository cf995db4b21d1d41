import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import subspace_angles
from scipy.ndimage import gaussian_filter1d
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import kinewarp as kw
from kinewarp.core.typing import no_progress
from kinewarp.model.methods import METHODS
from kinewarp.papers.neighbour_methods import dtw_distances, euclidean
from kinewarp.papers.reproductions.videos import leave_one_out
from kinewarp.papers.sampling import Sampling
from kinewarp.preprocess.preprocessor import fingerprint
from kinewarp.rtw import pooling
from kinewarp.rtw.discriminant import discriminant_directions
from kinewarp.rtw.draws import position_probabilities, random_draw, range_probabilities
from kinewarp.rtw.similarity import canonical_vectors, mean_squared_cosines, nested_similarities


def walks(*lengths, width=4, seed=0):
    random = np.random.default_rng(seed)
    return [(3 + random.normal(size=(n, width)).cumsum(axis=0)).astype(np.float32) for n in lengths]


@given(st.integers(2, 40), st.integers(2, 12))
def test_equations_1_and_2(frames, n):
    n = min(n, frames)
    expected = [
        [oracle.equation_1(j, k, n, frames) for k in range(1, frames + 1)] for j in range(1, n + 1)
    ]
    np.testing.assert_allclose(position_probabilities(frames, n), expected, atol=1e-12)
    expected = [0] + [oracle.equation_2(r, n, frames) for r in range(1, frames)]
    np.testing.assert_allclose(range_probabilities(frames, n), expected, atol=1e-12)


def test_random_draws_are_in_order_without_repeats_and_follow_those_equations():
    draw = random_draw(10, 5, 40_000, np.random.default_rng(0))
    assert (np.diff(draw) > 0).all()
    positions = [np.bincount(block, minlength=10) / len(draw) for block in draw.T]
    np.testing.assert_allclose(positions, position_probabilities(10, 5), atol=0.01)
    ranges = np.bincount(np.ptp(draw, axis=1)) / len(draw)
    np.testing.assert_allclose(ranges, range_probabilities(10, 5), atol=0.01)


@pytest.mark.parametrize("draw", ["sampled", "exact", "hankel"])
@pytest.mark.parametrize(
    "options",
    [
        {"input_dimension": 3, "reference_dimension": 6},
        {"input_dimension": 5, "reference_dimension": 2},
        {"input_dimension": 4, "reference_dimension": 6, "angles": 2},
        {"energy": 0.995},
    ],
)
@pytest.mark.parametrize("dense_size", [0, 300])
def test_the_classifier_agrees_with_the_equations(monkeypatch, draw, options, dense_size):
    monkeypatch.setattr(pooling, "_DENSE_SIZE", dense_size)
    training, test = walks(9, 11, 10, 12, 13, width=9), walks(10, 10, 12, width=9, seed=1)
    classes = np.array([0, 1, 2, 2, 0])
    samples = None if draw == "exact" else 60
    classifier = kw.RTWClassifier(3, samples, hankel=draw == "hankel", **options).fit(
        training, classes
    )

    def features(clip, copy):
        if draw == "sampled":
            return oracle.te_features(clip, Sampling(3, 60, False, 0).draw(len(clip), copy))
        return (oracle.all_features if draw == "exact" else oracle.hankel_columns)(clip, 3)

    def subspace(clips, first_copy, dimension):
        clips = sorted(clips, key=fingerprint)
        pooled = [s for copy, clip in enumerate(clips, first_copy) for s in features(clip, copy)]
        return oracle.equation_3(pooled, options.get(dimension), options.get("energy"))

    members = [
        [clip for clip, c in zip(training, classes, strict=True) if c == number]
        for number in range(3)
    ]
    references = [subspace(clips, 1, "reference_dimension") for clips in members]
    expected = [
        [
            oracle.equation_5(subspace([clip], 0, "input_dimension"), each, options.get("angles"))
            for each in references
        ]
        for clip in test
    ]
    np.testing.assert_allclose(classifier.decision_function(test), expected, atol=2e-4)
    np.testing.assert_array_equal(classifier.predict(test), np.argmax(expected, axis=1))


def test_faint_motion_on_a_bright_background_is_not_lost_to_rounding():
    clip = 1000 + walks(30, width=20)[0] / 10
    subspace = Sampling(4, None, True, 0).each([clip], 3, None)[0]
    assert (
        subspace_angles(subspace.T, oracle.equation_3(oracle.hankel_columns(clip, 4), 3)).max()
        < 1e-3
    )


def test_canonical_vectors_form_the_angles_that_scipy_finds():
    first, second = Sampling(5, 100, False, 0).each(walks(30, 41), 4, None).astype(float)
    cosines, left, right = canonical_vectors(first, second)
    np.testing.assert_allclose(cosines, np.cos(subspace_angles(first.T, second.T))[::-1], atol=1e-3)
    np.testing.assert_allclose(left @ right.T, np.diag(cosines), atol=1e-6)
    assert subspace_angles(left.T, first.T).max() < 1e-6


def test_every_smaller_dimension_comes_from_the_largest():
    subspaces = Sampling(5, 100, False, 0).each(walks(30, 41, 6), 8, None)
    expected = mean_squared_cosines(subspaces[:, :3], subspaces[:, :7])
    np.testing.assert_allclose(
        nested_similarities(subspaces, subspaces)[..., 2, 6], expected, atol=1e-5
    )


def test_sampled_rtw_converges_to_exact():
    clip = walks(40)
    exact = Sampling(6, None, False, 0).each(clip, 4, None)
    errors = [
        np.mean(
            [
                1 - mean_squared_cosines(Sampling(6, r, False, seed).each(clip, 4, None), exact)
                for seed in range(4)
            ]
        )
        for r in (20, 500, 20_000)
    ]
    assert errors[0] > 5 * errors[1] > 25 * errors[2]
    assert errors[2] < 1e-3


@pytest.mark.parametrize("samples", [100, None])
def test_reversed_sequences_are_told_apart(samples):
    clip = gaussian_filter1d(walks(60)[0], 2, axis=0)
    classifier = kw.RTWClassifier(5, samples).fit([clip, clip[::-1]], ["forward", "back"])
    warped = clip[(59 * np.linspace(0, 1, 45) ** 1.4).astype(int)]
    assert classifier.predict([warped, warped[::-1]]).tolist() == ["forward", "back"]


def test_a_clip_shorter_than_n_is_interpolated_to_twice_n():
    ends = walks(2)[0]
    classifier = kw.RTWClassifier(6).fit(walks(20, 25, 3), range(3))
    short, stretched = classifier.decision_function([ends, np.linspace(*ends, 12)])
    np.testing.assert_allclose(short, stretched, atol=1e-4)


def test_gda_agrees_with_equation_10():
    subspaces = Sampling(4, 50, False, 0).each(walks(*range(20, 32)), 3, None)
    kernel, classes = mean_squared_cosines(subspaces, subspaces).astype(float), np.arange(12) % 4
    kernel = (kernel + kernel.T) / 2
    ours, expected = (
        discriminant_directions(kernel, classes, 0.01),
        oracle.equation_10(kernel, classes, 0.01),
    )
    np.testing.assert_allclose(ours * np.sign(ours[0] * expected[0]), expected, atol=1e-6)

    def refitted(index):
        rest = np.delete(np.arange(12), index)
        mapped = kernel[:, rest] @ oracle.equation_10(
            kernel[np.ix_(rest, rest)], classes[rest], 0.01
        )
        return classes[rest][euclidean(mapped[[index]], mapped[rest]).argmin()] == classes[index]

    assert leave_one_out(kernel, classes, 0.01, no_progress).tolist() == list(
        map(refitted, range(12))
    )


@pytest.mark.parametrize("width", [1, 3])
def test_dtw_agrees_with_the_recurrence(width):
    clips = walks(5, 8, 2, 7, width=width)
    expected = np.array([[oracle.dtw(a, b) for b in clips] for a in clips])
    np.testing.assert_allclose(dtw_distances(clips, None), expected, rtol=1e-5)
    np.testing.assert_allclose(dtw_distances(clips[:1], clips[1:]), expected[:1, 1:], rtol=1e-5)


def test_k_neighbours_outvote_the_nearest():
    clips = [np.full(3, level) for level in (0.0, 1.0, 1.1)]
    answers = [
        kw.DTWClassifier(k).fit(clips, list("abb")).predict([np.zeros(4)])[0] for k in (1, 2, 3)
    ]
    assert answers == ["a", "a", "b"]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_trains_saves_and_spots(tmp_path, people, clips, labels, method):
    model = kw.train(clips[:12], labels[:12], method=method)
    assert np.mean(np.array(model.classify(clips[12:])) == labels[12:]) > 0.9
    model.save(tmp_path / "m.kw")
    loaded = kw.load(tmp_path / "m.kw")
    assert loaded.method == model.method
    np.testing.assert_allclose(
        [loaded.scores([c])[0] for c in clips[:20]], model.scores(clips)[:20], atol=1e-4
    )
    assert {segment.label for segment in loaded.spot(people[1])} <= set(labels)


@pytest.mark.parametrize(
    "estimator",
    [
        kw.RTWClassifier(),
        kw.RTWClassifier(3, None, energy=0.9),
        kw.GDAClassifier(),
        kw.GDAClassifier(hankel=True),
        kw.DTWClassifier(),
    ],
)
@pytest.mark.parametrize("count", [1, 3])
def test_still_short_and_lone_examples_give_finite_scores(estimator, count):
    clips = [np.zeros((9, 2)), np.ones((2, 2)), np.ones((2, 2))]
    confidence = clone(estimator).fit(clips[:count], range(count)).confidence(clips)
    assert ((confidence >= 0) & (confidence <= 1)).all()


def test_options_can_be_searched_or_choose_themselves(clips, labels):
    search = GridSearchCV(kw.GDAClassifier(), {"blocks": np.array([2, 4])}, cv=2).fit(
        clips[:24], labels[:24]
    )
    assert search.best_score_ == 1
    chosen = kw.RTWClassifier(cross_validate=True).fit(clips[:24], labels[:24])
    assert chosen.method_.input_dimension is not None
    assert chosen.score(clips[24:], labels[24:]) > 0.9
    with pytest.warns(kw.KinewarpWarning, match="two examples"):
        clone(chosen).fit(clips[:6], labels[:6])


@pytest.mark.parametrize(
    "options", [{"blocks": 0}, {"energy": 99}, {"samples": "many"}, {"block": 3}, {"hankel": "no"}]
)
def test_bad_options_are_named(clips, labels, options):
    with pytest.raises(kw.KinewarpError, match=next(iter(options))):
        kw.train(clips, labels, method="rtw", **options)


@pytest.mark.parametrize("power", [0.6, 1.7])
def test_corresponding_frames_follow_a_known_warp(power):
    film = gaussian_filter1d(np.random.default_rng(0).normal(size=(80, 40)), 4, axis=0)
    warp = 79 * np.linspace(0, 1, 60) ** power
    noise = np.random.default_rng(1).normal(0, film.std() / 2, (60, 40))
    comparison = kw.compare(film, film[warp.round().astype(int)] + noise)
    first, second = comparison.path.T
    assert (
        np.abs(first - warp[second]).mean() < 1.2 < 8 < np.abs(np.linspace(0, 79, 60) - warp).mean()
    )
    assert comparison.first_patterns.shape == (10, 10, 40)
    assert len(kw.plot_comparison(comparison).get_axes()) == 21


@pytest.mark.parametrize("clip", [np.sin(np.arange(30) / 9), np.zeros((5, 2))])
def test_one_channel_and_stillness_can_be_compared(clip):
    assert kw.compare(clip, clip).path.tolist() == [[frame, frame] for frame in range(len(clip))]


@pytest.mark.parametrize(
    "estimator", [kw.GDAClassifier(dimension=30), kw.RTWClassifier(3, energy=1)]
)
def test_subspaces_that_fill_the_space_are_pointed_out(estimator):
    with pytest.warns(kw.KinewarpWarning, match="fill all"):
        estimator.fit(walks(*[40] * 60, width=2), np.arange(60) % 3)
