import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge

from kinewarp.learn.ridge import fit_kernel_ridge, fit_ridge


@pytest.mark.parametrize("shape", [(2500, 30), (20, 60)])
def test_weighted_ridge_agrees_with_scikit_learn(shape):
    random = np.random.default_rng(0)
    features = (random.normal(size=shape) + 3).astype(np.float32)
    targets, weights = random.random((shape[0], 4)), random.random(shape[0])
    weights[0] = 0
    before = features.copy()
    ours = fit_ridge(features, targets, 2.0, weights)
    theirs = Ridge(2.0).fit(features.astype(float), targets, weights)
    assert ours.predict(features) == pytest.approx(theirs.predict(features), abs=1e-4)
    assert (features == before).all()


@pytest.mark.parametrize("shape", [(50, 8), (8, 50)])
def test_a_relative_penalty_ignores_the_scale_of_features_and_weights(shape):
    random = np.random.default_rng(0)
    features, targets = random.normal(size=shape), random.random((shape[0], 2))
    plain = fit_ridge(features, targets, 0.3, relative=True)
    scaled = fit_ridge(100 * features, targets, 0.3, np.full(shape[0], 7), relative=True)
    assert scaled.predict(100 * features) == pytest.approx(plain.predict(features), abs=1e-4)


def test_constant_features_predict_the_mean():
    ridge = fit_ridge(np.ones((4, 3)), np.eye(2)[[0, 0, 0, 1]], 0.3, relative=True)
    assert ridge.predict(np.ones((1, 3)))[0] == pytest.approx([0.75, 0.25])


def test_kernel_ridge_and_its_leave_one_out_agree_with_scikit_learn():
    points = np.random.default_rng(0).normal(size=(12, 3))
    kernel = np.exp(-np.square(points[:, None] - points).sum(axis=2))
    targets = np.eye(3)[np.arange(12) % 3]
    coefficients, left_out = fit_kernel_ridge(kernel, kernel, targets, 0.1)
    theirs = KernelRidge(alpha=0.1, kernel="precomputed")
    assert coefficients == pytest.approx(theirs.fit(kernel, targets).dual_coef_, abs=1e-3)
    without = theirs.fit(kernel[1:, 1:], targets[1:]).predict(kernel[:1, 1:])
    assert left_out[:1] == pytest.approx(without, abs=1e-3)
