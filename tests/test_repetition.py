import numpy as np
import pytest
from scipy.signal import lfilter

import kinewarp as kw
from kinewarp.datasets.generator import generate_sustained
from kinewarp.decode.repetition import count_repetitions


def count(recording):
    layout = recording.layout
    return count_repetitions(layout.arrange(recording.values), recording.rate, layout)


def cycles(seconds_each, fps=50, pause=0):
    """A generated sensor that goes through one cycle in each of the given times."""
    phases = [np.linspace(0, 2 * np.pi, round(s * fps), endpoint=False) for s in seconds_each]
    phase = np.concatenate([np.r_[each, np.zeros(round(pause * fps))] for each in phases])
    values = np.c_[np.sin(phase), 0.7 * np.sin(2 * phase), 0.5 * np.cos(phase)]
    return kw.Recording(values + np.random.default_rng(0).normal(0, 0.05, values.shape), fps)


@pytest.mark.parametrize(("seconds", "times"), [(0.3, 40), (1, 4), (2.5, 10), (8, 6), (1, 300)])
@pytest.mark.parametrize("fps", [16, 100])
def test_a_steady_tempo(seconds, times, fps):
    assert count(cycles([seconds] * times, fps)) == pytest.approx(times, abs=times // 100)


def test_a_set_that_slows_down_or_pauses():
    assert count(cycles(np.linspace(1.7, 2.4, 12))) == 12
    assert count(cycles([2] * 8, pause=1)) == 8


def test_rest_at_the_ends_and_missing_values_do_not_count():
    recording = cycles([2] * 10)
    values = np.pad(recording.values, ((100, 150), (0, 0)), mode="edge")
    values[::37] = np.nan
    assert count(recording.replace(values=values)) == 10


def test_a_body():
    recording = generate_sustained(seed=1)
    for true in recording.annotations:
        assert count(recording[true]) == pytest.approx(true.repetitions, abs=1)


@pytest.mark.parametrize("memory", [0, 0.9, 1])
@pytest.mark.parametrize("frames", [1, 20, 500, 9000])
def test_noise_does_not_repeat(memory, frames):
    white = np.random.default_rng(0).normal(size=(frames, 3))
    assert count(kw.Recording(lfilter([1], [1, -memory], white, axis=0), 30)) is None


def test_stillness_and_one_action_do_not_repeat():
    assert count(kw.Recording(np.ones((300, 3)), 30)) is None
    assert count(cycles([3])) is None


def test_gym_sets(shared):
    path = shared / "data/streams/ulift.npz"
    visits = kw.read_all(path).recordings[:6]
    found = [count(visit[each]) or 0 for visit in visits for each in visit.annotations]
    assert np.mean(np.abs(found - np.load(path)["seg_repetitions"][: len(found)]) <= 1) >= 0.85
