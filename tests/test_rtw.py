from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import subspace_angles

from kinewarp.rtw import similarity
from kinewarp.rtw.draws import exact_draw, lenient_draw, selection_moments, time_elastic_features
from kinewarp.rtw.similarity import similarities
from kinewarp.rtw.subspaces import (
    hypo_subspaces,
    merged_subspace,
    soft_subspaces,
)


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def subspaces_of(clips, dimension):
    return hypo_subspaces(clips, exact_draw(selection_moments(clips.shape[1], 1)), dimension)


@given(st.integers(1, 9), st.integers(1, 9), st.integers(1, 3))
def test_closed_form_equals_full_enumeration(frames, blocks, width):
    blocks = min(blocks, frames)
    clip = normal(frames, width)
    every = np.array([clip[list(chosen)].ravel() for chosen in combinations(range(frames), blocks)])
    features = time_elastic_features(clip[None], exact_draw(selection_moments(frames, blocks)))[0]
    np.testing.assert_allclose(features.T @ features, every.T @ every / len(every), atol=1e-11)


def test_a_lenient_draw_pools_a_clip_with_its_trimmed_copies():
    clip = normal(9, 2)
    features = time_elastic_features(clip[None], lenient_draw(9, 3, 27, slack=2, taper=0))[0]
    expected = 0
    for part in (clip, clip[2:], clip[:-2]):
        every = np.array([np.ravel(chosen) for chosen in combinations(part, 3)])
        expected += every.T @ every / len(every)
    np.testing.assert_allclose(features.T @ features, expected, atol=1e-5)


def test_each_block_takes_exactly_one_frame():
    np.testing.assert_allclose(selection_moments(24, 6).sum(axis=(1, 3)), 1)


def test_subspace_holds_the_leading_uncentred_eigenvectors():
    clips, draw = normal(1, 12, 10) + 2, exact_draw(selection_moments(12, 3))
    features = time_elastic_features(clips, draw)
    leading = np.linalg.eigh(features[0].T @ features[0])[1][:, -4:]
    np.testing.assert_allclose(
        subspace_angles(hypo_subspaces(clips, draw, 4)[0].T, leading), 0, atol=1e-7
    )


def test_similarity_is_the_summed_squared_cosine_of_the_canonical_angles():
    first, second = subspaces_of(normal(2, 8, 20), 3)
    expected = np.sum(np.cos(subspace_angles(first.T, second.T)) ** 2)
    assert similarities(first[None], second[None]).item() == pytest.approx(expected)


@given(st.integers(0, 100), st.sampled_from([0.001, 0.03, 1]))
def test_similarity_is_a_normalised_kernel(seed, softness):
    subspaces = soft_subspaces(normal(7, 8, 20, seed=seed).astype(np.float32), softness)
    kernel = similarities(subspaces, subspaces)
    assert kernel.dtype == np.float32
    np.testing.assert_allclose(kernel, kernel.T, atol=1e-6)
    np.testing.assert_allclose(kernel.diagonal(), 1, atol=1e-5)
    assert np.linalg.eigvalsh(kernel).min() > -1e-5


def test_directions_that_are_not_spanned_are_zero():
    features = np.stack([np.ones((5, 9)), np.zeros((5, 9))]).astype(np.float32)
    lengths = np.linalg.norm(subspaces_of(features, 3), axis=2)
    np.testing.assert_allclose(lengths, [[1, 0, 0], [0, 0, 0]], atol=1e-6)


def test_similarities_are_the_same_in_any_block_size(monkeypatch):
    first, second = normal(9, 3, 10), normal(5, 4, 10, seed=1)
    expected = np.square(np.einsum("aiw,bjw->abij", first, second)).sum(axis=(2, 3))
    monkeypatch.setattr(similarity, "_MOST_ELEMENTS", 200)
    np.testing.assert_allclose(similarities(first, second), expected)


def test_a_soft_subspace_weighs_the_eigenvectors_by_their_damped_eigenvalues():
    features = normal(1, 5, 9)
    values, vectors = np.linalg.eigh(features[0].T @ features[0])
    weights = values / (values + 0.03 * values.sum())
    rows = soft_subspaces(features, 0.03)[0]
    expected = (vectors * weights / np.linalg.norm(weights)) @ vectors.T
    np.testing.assert_allclose(rows.T @ rows, expected, atol=1e-9)


def test_no_features_give_an_empty_soft_subspace():
    assert not soft_subspaces(np.zeros((1, 4, 6), np.float32), 0.03).any()


def test_merging_noisy_subspaces_recovers_what_they_share():
    shared = normal(1, 3, 60)
    noisy = soft_subspaces(normal(20, 3, 3, seed=1) @ shared + normal(20, 3, 60, seed=2), 0.03)
    merged, truth = merged_subspace(noisy, 0.03)[None], soft_subspaces(shared, 0.03)
    assert similarities(merged, truth).item() > similarities(noisy, truth).max()


def test_mixes_of_all_the_blocks_change_no_inner_product():
    clips = normal(2, 9, 2)
    plain, mixed, fewer = (
        time_elastic_features(clips, lenient_draw(9, 4, 5, 2, 0.2, mixes)) for mixes in (None, 4, 3)
    )
    np.testing.assert_allclose(mixed[0] @ mixed[1].T, plain[0] @ plain[1].T, atol=1e-5)
    assert fewer.shape == (2, 5, 6)
    assert np.square(fewer).sum() > 0.75 * np.square(plain).sum()


def test_a_subspace_of_one_feature_is_its_direction():
    features = normal(5, 1, 30)
    whitened = soft_subspaces(np.concatenate([features, 0 * features], axis=1), 0.03)
    np.testing.assert_allclose(soft_subspaces(features, 0.03), whitened[:, :1], atol=1e-6)
