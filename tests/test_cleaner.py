"""The cleaner gives the same rows for a file as for a stream, however it is split."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kinewarp as kw
from kinewarp.core.frames import Break, Frames
from kinewarp.preprocess.cleaner import runs_in
from kinewarp.preprocess.preprocessor import Preprocessor, clean

NAMES = [
    f"{body}/{point}.{axis}" for body in "ab" for point in ("ear", "nose", "tail") for axis in "xy"
]
SHAPE = np.array([[0, 1], [2, 1], [-3, 0]])


def pair(frames=200, extra=()):
    """Two rigid bodies that move apart on curved paths."""
    path = np.c_[np.arange(frames) / 7, np.sin(np.arange(frames) / 9)][:, None]
    points = np.hstack([SHAPE + 100 + 5 * path, SHAPE + 50 - 3 * path]).reshape(frames, -1)
    others = [np.cos(np.arange(frames) / 5)[:, None] for _ in extra]
    return kw.Recording(np.hstack([points, *others]), 30, [*NAMES, *extra])


def hidden(recording, *spans):
    values = recording.values.copy()
    for rows, columns in spans:
        values[rows, columns] = np.nan
    return recording.replace(values=values)


def streamed(cleaner, values, times, size):
    """The pieces, each of which must come with the push that holds the frame that it names."""
    pieces = []
    for start in range(0, len(values), size):
        rows = slice(start, start + size)
        for piece in cleaner.push(values[rows], None if times is None else times[rows]):
            due = [piece.frame] if isinstance(piece, Break) else piece.ready
            assert start <= min(due) <= max(due) < start + size
            pieces.append(piece)
    return pieces + cleaner.flush()


@given(st.integers(0, 999), st.sampled_from([None, 10, 24, 70]), st.sampled_from([1, 7, 50]))
def test_a_stream_equals_the_file(seed, rate, size):
    random, whole = np.random.default_rng(seed), pair(120, extra=["light"])
    starts, lengths = random.integers(-5, 120, 25), random.choice([1, 3, 8, 9, 40], 25)
    columns = [0, 3, 4, 6, 9, 11, 12, slice(0, 6), slice(6, 12), slice(None)]
    spans = [
        (slice(max(a, 0), a + n), columns[random.integers(10 - (n > 9) * (seed % 2))])
        for a, n in zip(starts, lengths, strict=True)
    ]
    noisy = whole.replace(values=whole.values + random.normal(0, 0.1, whole.values.shape))
    values = hidden(noisy, *spans[: seed % 26]).values
    steps = random.choice([0, 0.02, 1 / 30, 0.08, 2, -5], 120, p=[0.1, 0.2, 0.5, 0.18, 0.01, 0.01])
    times = steps.cumsum() if seed % 3 else None
    preprocessor = Preprocessor.fit([whole])
    at_once, in_parts = (
        streamed(preprocessor.cleaner(whole.layout, 30, rate), values, times, each)
        for each in (len(values), size)
    )
    assert [p for p in at_once if isinstance(p, Break)] == [
        p for p in in_parts if isinstance(p, Break)
    ]
    for first, second in zip(runs_in(at_once), runs_in(in_parts), strict=True):
        assert first.values.dtype == np.float32
        assert np.isfinite(first.values).all()
        for name in ("values", "missing", "edges", "ready"):
            np.testing.assert_array_equal(getattr(first, name), getattr(second, name))


def test_clean_frames_pass_unchanged(people):
    (frames,) = clean(people[0])
    expected = people[0].layout.arrange(people[0].values).astype(np.float32)
    np.testing.assert_array_equal(frames.values, expected)
    assert not frames.has_gaps
    assert frames[10:20].segment(2, 5) == kw.Segment(12, 15)


def test_a_short_gap_is_interpolated_and_a_long_one_is_held_without_waiting():
    ramp = kw.Recording(np.arange(100.0)[:, None] * [1, 1], 20)
    (frames,) = clean(hidden(ramp, (slice(10, 15), 0), (slice(40, 80), 0)))
    assert frames.values[:, 0].tolist() == [*range(40), *[39] * 40, *range(80, 100)]
    assert frames.missing.sum(axis=0).tolist() == [45, 0]
    assert (frames.ready - frames.edges[:-1]).max() == 5
    assert frames.ready[45:].tolist() == list(range(45, 100))


def test_a_hidden_point_stays_on_its_own_body():
    whole = pair()
    spans = (slice(20, 150), 0), (slice(90, None), 3), (slice(0, 170), 11)
    (frames,) = Preprocessor.fit([whole]).runs(hidden(whole, *spans))
    np.testing.assert_allclose(frames.values, whole.layout.arrange(whole.values), atol=1e-3)


def test_one_body_may_leave_without_a_break():
    (frames,) = clean(hidden(pair(), (slice(50, 150), slice(6, 12))))
    assert (frames.values[50:150, 6:] == frames.values[49, 6:]).all()
    assert frames.missing[50:150, 6:].all()


def test_a_long_loss_or_a_pause_is_a_break():
    lost = hidden(pair(), (slice(30, 50), slice(None)), (slice(100, 140), slice(None)))
    paused = pair().replace(times=np.arange(200) / 30 + 600 * (np.arange(200) >= 80))
    assert [(run.edges[0], run.edges[-1]) for run in clean(lost)] == [(0, 100), (140, 200)]
    assert clean(lost)[0].missing.all(axis=1).nonzero()[0].tolist() == list(range(30, 50))
    assert [(run.edges[0], run.edges[-1]) for run in clean(paused)] == [(0, 80), (80, 200)]


def test_a_faster_source_is_averaged_and_keeps_its_frame_numbers():
    (frames,) = clean(kw.Recording(np.arange(10.0), 90), 30)
    assert frames.values.ravel().tolist() == [1, 4, 7, 9]
    assert frames.edges.tolist() == [0, 3, 6, 9, 10]
    assert frames.rows_at([0, 4, 5, 10]).tolist() == [0, 1, 2, 4]


def test_uneven_and_repeated_stamps_are_followed():
    times = np.random.default_rng(0).uniform(0.003, 0.04, 200).cumsum()
    (frames,) = clean(kw.Recording(times - times[0], 50, times=times))
    np.testing.assert_allclose(frames.values[:, 0], np.arange(len(frames)) / 50, atol=1e-4)
    (frames,) = clean(kw.Recording(np.arange(200.0), 50, times=np.arange(200) // 50))
    assert frames.values[:, 0].tolist() == list(range(200))


def test_memory_is_constant_while_a_point_stays_hidden():
    whole = pair(500)
    cleaner, values = (
        Preprocessor.fit([whole]).cleaner(whole.layout, 30),
        hidden(whole, (..., 0)).values,
    )
    tracemalloc.start()
    sizes = []
    for _ in range(30):
        cleaner.push(values)
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] < sizes[2] + values.nbytes


def test_joined_slices_are_the_whole():
    (frames,) = clean(hidden(pair(), (slice(5, 9), 0)), 20)
    joined = Frames.join([frames[:50], frames[50:]])
    for name in ("values", "missing", "edges"):
        np.testing.assert_array_equal(getattr(joined, name), getattr(frames, name))


def without(recording, *prefixes):
    columns = [name.startswith(prefixes) for name in recording.channels]
    return hidden(recording, (..., columns))


@pytest.mark.parametrize(
    "prefixes",
    [
        ("left",),
        ("left", "right_knee", "right_ankle", "right_hip", "hip"),
        ("head",),
    ],
)
def test_the_visible_part_of_a_body_is_enough(model, people, prefixes):
    person = without(people[1], *prefixes)
    waves = [each for each in person.annotations if each.label == "wave"]
    assert model.classify([person[each] for each in waves]) == ["wave"] * 2
    found = [each for each in model.spot(person) if each.label == "wave"]
    assert [max(each.overlap(wave) for each in found) > 0.5 for wave in waves] == [True] * 2


def test_a_single_frame_is_an_example_of_a_pose(people):
    person = people[0]
    middles = {each.label: (each.start + each.stop) // 2 for each in person.annotations}
    poses = [person[middles[name] : middles[name] + 1] for name in ("squat", "wave")]
    model = kw.train(poses, ["down", "hand up"])
    held = [each.replace(values=each.values.repeat(20, axis=0)) for each in poses]
    assert model.classify(poses + held) == ["down", "hand up"] * 2
