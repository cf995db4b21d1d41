"""Clips of pairs, of animals from above, of dense bodies and of worn sensors. All generated."""

import numpy as np
import pytest

import kinewarp as kw
from kinewarp.features.body import point_weights
from kinewarp.features.clip_statistics import clip_statistics

PARTS = ("nose", "back", "tail")
CORNERS = np.array([0, 300, 300j])


def animal(path, random):
    """``(frames, 3)`` complex points of a body that faces along its path."""
    heading = np.gradient(path) / np.abs(np.gradient(path))
    noise = random.normal(0, 0.05, (len(path), 3, 2)) @ [1, 1j]
    return path[:, None] + heading[:, None] * [10, 0, -12] + noise


def recording(points, names):
    channels = [f"{name}.{axis}" for name in names for axis in "xy"]
    return kw.Recording(
        np.dstack([points.real, points.imag]).reshape(len(points), -1), 30, channels
    )


def encounter(kind, seed, *, swapped=False, turn=1):
    random, time = np.random.default_rng(seed), np.linspace(0, 1, 40)
    other = {"meet": 200 - 50 * time, "chase": 50 + 80 * time, "part": -40 - 50 * time}[kind]
    paths = random.uniform(85, 115) * time + 0j, other + 1j * random.normal(0, 5)
    points = [turn * animal(path, random) for path in paths][:: -1 if swapped else 1]
    return recording(np.hstack(points), [f"individual{n}/{part}" for n in "12" for part in PARTS])


def test_a_pair_gives_the_same_scores_in_any_order_and_heading(tmp_path):
    kinds = ["meet", "chase", "part"]
    model = kw.train([encounter(kind, seed) for seed in (0, 1) for kind in kinds], kinds * 2)
    model.save(tmp_path / "pair.kw")
    plain = [encounter(kind, 5) for kind in kinds]
    changed = [encounter(kind, 5, swapped=True, turn=np.exp(2j)) for kind in kinds]
    assert model.classify(plain) == kinds
    loaded = kw.load(tmp_path / "pair.kw")
    np.testing.assert_allclose(loaded.scores(changed), model.scores(plain), atol=5e-3)
    halved = [clip.replace(values=clip.values[::2], fps=15) for clip in plain]
    assert model.classify(halved, sensitivity=1) == kinds


def test_a_lone_animal_is_known_at_any_heading():
    def walk(bend, turn, seed):
        path = np.cumsum(3 * np.exp(1j * bend * np.linspace(0, 2, 40)))
        return recording(turn * animal(path, np.random.default_rng(seed)), PARTS)

    model = kw.train([walk(bend, 1, 0) for bend in (-1, 0, 1)], [-1, 0, 1])
    assert model.classify([walk(bend, -1j, 1) for bend in (-1, 0, 1)]) == [-1, 0, 1]


def test_the_arena_is_a_place_to_be_near():
    def visit(corner, seed):
        random = np.random.default_rng(seed)
        start = CORNERS[corner] + random.normal(0, 8, 2) @ [1, 1j]
        path = start + np.exp(2j * np.pi * random.random()) * np.linspace(0, 30, 30)
        points = np.hstack([animal(path, random), np.tile(CORNERS, (30, 1))])
        return recording(points, [*PARTS, "feeder", "nest", "wheel"])

    model = kw.train([visit(n % 3, n) for n in range(9)], [0, 1, 2] * 3)
    assert model.classify([visit(n % 3, n) for n in range(9, 18)], sensitivity=1) == [0, 1, 2] * 3


def test_a_flat_hand_keeps_its_orientation():
    def thumb(turn, seed):
        noise = np.random.default_rng(seed).normal(0, 0.02, (20, 3, 2)) @ [1, 1j]
        return recording(turn * np.array([0, 1, 2j]) + noise, ["wrist", "index_tip", "thumb_tip"])

    model = kw.train([thumb(turn, seed) for seed, turn in enumerate([1, -1] * 2)], [1, -1] * 2)
    assert model.classify([thumb(1, 8), thumb(-1, 9)], sensitivity=1) == [1, -1]


def with_face(clip):
    points = clip.values.reshape(len(clip), -1, 3)
    head = points[:, [clip.joints.index("head")]]
    random = np.random.default_rng(int(1e6 * abs(points.sum())))
    mesh = np.random.default_rng(0).normal(0, 0.04, (468, 3))
    face = head + mesh + random.normal(0, 0.01, (len(clip), 468, 3))
    names = [*clip.joints, *(f"face_{number}" for number in range(468))]
    return kw.Recording(np.hstack([points, face]), clip.fps, names)


def test_a_face_mesh_weighs_as_one_limb(clips, labels):
    dense = [with_face(clip) for clip in clips[:18]]
    squares = point_weights(dense[0].values.reshape(len(dense[0]), -1, 3)) ** 2
    assert squares[-468:].sum() == pytest.approx(4, abs=1)
    assert np.count_nonzero(squares) < 50
    assert kw.MotionClassifier().fit(dense[:6], labels[:6]).score(dense[6:], labels[6:18]) == 1


def test_statistics_of_two_waves_have_their_known_values():
    phases = 2 * np.pi * (np.arange(128) + 0.5) / 16
    waves = np.array([[3 + np.cos(phases), -2 * np.cos(phases)]], np.float32)
    means, quantiles, _, autocorrelations, correlations = clip_statistics(waves)
    assert means[0] == pytest.approx([3, 0], abs=1e-4)
    assert quantiles[0, [0, 6, 7, 13]] == pytest.approx([-1, 1, -2, 2], abs=0.05)
    assert autocorrelations[0, 2:5] == pytest.approx([0, -1, 1], abs=1e-3)  # lags 4, 8 and 16
    assert correlations[0] == pytest.approx([-1], abs=1e-3)


def test_repeating_motion_is_known_at_any_phase_and_however_the_sensor_is_turned():
    def bounce(axis, seed):
        random = np.random.default_rng(seed)
        wave = np.sin(np.linspace(0, 12 * np.pi, 150) + random.uniform(0, 7))
        values = [0, 0, 9.8] + 3 * np.outer(wave, np.eye(3)[axis]) + random.normal(0, 0.1, (150, 3))
        turn = np.linalg.qr(random.normal(size=(3, 3)))[0]
        return kw.Recording(values @ turn, 25, ["acc.x", "acc.y", "acc.z"])

    classifier = kw.MotionClassifier().fit([bounce(n % 2 * 2, n) for n in range(10)], [0, 2] * 5)
    assert classifier.score([bounce(n % 2 * 2, n) for n in range(10, 30)], [0, 2] * 10) >= 0.9
