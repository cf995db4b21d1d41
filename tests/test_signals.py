import numpy as np
import pytest
from numpy.testing import assert_allclose

from kinewarp.core.layout import layout_of
from kinewarp.features.arena import arena_points
from kinewarp.features.filters import running_sums, trailing_mean
from kinewarp.features.signals import PAST_SECONDS, Signals
from kinewarp.features.window_statistics import RunningSums


def mouse(seed, frames=600):
    """``(frames, 3)`` complex points of an animal that wanders and bends."""
    random = np.random.default_rng(seed)
    heading = np.exp(1j * np.cumsum(random.normal(0, 0.15, frames)))[:, None]
    shape = np.array([10, 0, -10]) + np.outer(np.sin(np.arange(frames) / 5), [3j, 0, 0])
    return np.cumsum(heading, axis=0) + heading * shape


def flat(*bodies):
    points = np.hstack(bodies)
    return np.dstack([points.real, points.imag]).reshape(len(points), -1).astype(np.float32)


def pair_signals(names):
    joints = ("a_nose", "body", "tail")
    layout = layout_of(tuple(f"{n}/{j}.{axis}" for n in names for j in joints for axis in "xy"))
    return Signals.fit([(flat(mouse(0), mouse(1)), None)], layout, 30)


def test_animals_from_above_have_no_place_heading_size_or_order():
    signals, one, other = pair_signals(["mouse1", "mouse2"]), mouse(2), mouse(3)
    moved = [3 * np.exp(2j) * each + 40 for each in (other, one)]
    assert_allclose(signals(flat(*moved)), signals(flat(one, other)), atol=0.01)


def test_bodies_named_for_roles_are_not_interchangeable():
    signals, one, other = pair_signals(["intruder", "resident"]), mouse(2), mouse(3)
    assert np.abs(signals(flat(other, one)) - signals(flat(one, other))).max() > 0.5


def test_signals_use_only_the_recent_past(people):
    layout = people[0].layout
    values = layout.arrange(people[0].values)
    signals, past = Signals.fit([(values, None)], layout, 30), round(30 * PAST_SECONDS)
    assert_allclose(signals(values[200:400])[past:], signals(values)[200 + past : 400], atol=1e-3)


def test_corners_are_the_arena_but_a_still_trunk_is_not(people):
    corners = np.array([-99, 99j]) + np.random.default_rng(0).normal(0, 0.1, (600, 2))
    assert arena_points(flat(mouse(0), corners).reshape(600, 5, 2)).tolist() == [0, 0, 0, 1, 1]
    for segment in people[0].annotations:
        assert not arena_points(people[0][segment].values.reshape(len(segment), -1, 3)).any()


@pytest.mark.parametrize("count", [1, 15, 16, 100])
def test_running_sums_and_moving_averages(count):
    values = np.random.default_rng(count).normal(size=(count, 2))
    assert_allclose(running_sums(values)[1:], values.cumsum(axis=0))
    padded = np.r_[[values[0, 0]] * 3, values[:, 0]]
    assert_allclose(trailing_mean(values.T, 4)[0], np.convolve(padded, [0.25] * 4, "valid"))


def test_window_statistics_of_a_square_wave():
    wave = np.tile([4.0, 0.0], 30)[:, None]
    mean, spread, step = RunningSums.of(wave, 2).statistics(np.array([3]), np.array([9])).ravel()
    assert (mean, np.exp(spread), np.exp(step)) == pytest.approx((2, 2, 4), abs=0.02)
