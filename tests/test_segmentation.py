import subprocess
import sys

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks, lfilter

import kinewarp as kw
from kinewarp.datasets.generator import generate_sustained
from kinewarp.decode import activity
from kinewarp.decode.peaks import prominent_peaks
from kinewarp.evaluation.segment_metrics import score_segments


def f1(recording):
    return score_segments([kw.segment(recording)], [recording.annotations]).segment_f1


@pytest.mark.parametrize("fps", [12, 30, 120])
def test_it_finds_every_action_at_any_rate(fps):
    assert f1(kw.generate(fps=fps, seed=5)) == 1


@pytest.mark.parametrize("action", ["wave", "bow", "punch", "squat"])
def test_repetitions_of_one_exercise_are_one_segment_each(action):
    assert f1(kw.generate(actions=[action])) == 1


def test_each_segment_knows_what_moves_most():
    recording = kw.generate(4, actions=["punch", "kick", "wave", "bow"])
    pairs = zip(recording.annotations, kw.segment(recording), strict=True)
    assert {true.label: found.dominant for true, found in pairs} == {
        "punch": "left_wrist",
        "kick": "right_ankle",
        "wave": "right_wrist",
        "bow": "head",
    }


def test_the_rest_pose_follows_drift():
    recording = kw.generate(90)
    values = recording.values.copy()
    values[:, 15:21] += np.linspace(0, 0.8, len(values))[:, None]
    assert f1(recording.replace(values=values)) == 1


def test_flat_landmarks_and_unknown_rigs(people):
    points = people[0].values.reshape(len(people[0]), -1, 3)
    assert f1(people[0].replace(values=points, channels=None)) == 1
    sideways = kw.generate(actions=["wave", "jumping_jack"])
    assert f1(sideways.select(["*.x", "*.y"])) == 1


def test_a_sensor_that_shakes_now_and_then():
    values = np.random.default_rng(0).normal(0, 0.02, (60_000, 2)) + np.array([9.8, 0])
    truth = [kw.Segment(start, start + 150) for start in (5000, 30_000, 30_400)]
    for segment in truth:
        values[segment.start : segment.stop, 1] += np.sin(np.arange(150) / 4)
    recording = kw.Recording(values * (1000, 1), 100, ["load", "twist"], annotations=truth)
    assert f1(recording) == 1
    assert kw.segment(recording)[0].dominant == "twist"


@pytest.mark.parametrize(
    ("action", "pause", "noise"),
    [
        (np.ones(30), 45, 0),
        (np.hanning(30), 15, 0),
        (np.hanning(30), 20, 0.02),
        (np.hanning(30), 45, 0.1),
        (np.hanning(90), 90, 0.05),
        (np.hanning(210), 210, 0.02),
        (np.sin(2 * np.arange(60)), 60, 0.02),
    ],
    ids=["square", "brief pauses", "short pauses", "noisy", "slow", "very slow", "buzzing"],
)
def test_plain_signals(action, pause, noise):
    values = np.r_[np.zeros(pause), np.tile(np.r_[action, np.zeros(pause)], 5)]
    values += np.random.default_rng(0).normal(0, noise, len(values))
    assert len(kw.segment(kw.Recording(values, 30))) == 5


NOISES = {
    "still": lambda white: 0 * white + 3.3,
    "white": lambda white: white,
    "slow": lambda white: lfilter([1], [1, -0.95], white, axis=0),
    "filtered": lambda white: gaussian_filter1d(white, 2, axis=0),
    "wandering": lambda white: white.cumsum(axis=0),
    "partly frozen": lambda white: white * (np.arange(len(white)) > len(white) / 3)[:, None],
    "coarse": lambda white: np.round(0.2 * white),
    "often lost": lambda white: np.where(np.indices(white.shape)[0] % 75 < 50, white, np.nan),
    "seldom flickering": lambda white: np.round(0.14 * white),
}


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("shape", [(3, 2), (150, 1), (9000, 6)])
@pytest.mark.parametrize("method", ["default", "changes"])
def test_noise_holds_no_actions(noise, shape, method):
    values = NOISES[noise](np.random.default_rng(0).normal(size=shape))
    assert kw.segment(kw.Recording(values, 30), method=method) == []


@pytest.mark.parametrize("noise", [0, 0.005, 0.1])
def test_a_standing_person_holds_no_actions(people, noise):
    values = people[0].values[0] + np.random.default_rng(0).normal(0, noise, (5000, 48))
    assert kw.segment(people[0].replace(values=values)) == []
    assert kw.segment(people[0].replace(values=values), method="changes") == []


def test_swaying_is_no_action(people):
    seconds = np.arange(900)[:, None] / 30
    sway = 0.008 * np.sin(1.1 * seconds + np.arange(48)) * np.sin(seconds / 3)
    assert kw.segment(people[0].replace(values=people[0].values[0] + sway)) == []


def test_a_channel_of_noise_hides_no_action():
    signal = np.tile(np.r_[np.zeros(100), np.hanning(30)], 5)
    noise = np.random.default_rng(0).normal(size=(len(signal), 3))
    assert len(kw.segment(kw.Recording(np.c_[signal, noise], 30))) == 5


@pytest.mark.parametrize("length", [1, 2, 300])
def test_peaks_and_prominences_agree_with_scipy(length):
    signal = np.random.default_rng(0).integers(0, 9, length).astype(float)
    expected, found = find_peaks(signal, prominence=2)
    peaks, prominences = prominent_peaks(signal, 2)
    np.testing.assert_array_equal(peaks, expected)
    np.testing.assert_array_equal(prominences, found["prominences"])


def test_cutting_imports_neither_scikit_learn_nor_scipy_signal():
    code = "import sys, kinewarp.store.cutting; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "scipy.signal", "scipy.stats"} & set(loaded)


def test_short_gaps_are_bridged_and_frames_still_count_from_the_source(people):
    values = people[0].values.copy()
    values[:20] = 0
    values[np.random.default_rng(0).random(values.shape) < 0.03] = np.nan
    values[:, 9:12] = np.nan
    for segment in people[0].annotations:
        values[segment.start + 8 : segment.start + 12] = 0
    assert f1(people[0].replace(values=values)) == 1


def test_no_segment_spans_a_long_loss_of_the_body():
    recording = kw.generate(4, actions=["wave"])
    middle = recording.annotations[1].start + 30
    values = np.insert(recording.values, [middle] * 90, 0, axis=0)
    segments = kw.segment(recording.replace(values=values))
    assert len(segments) >= 3
    assert not any(segment.overlap(kw.Segment(middle, middle + 90)) for segment in segments)


def test_it_says_when_it_assumes_a_rate(people):
    with pytest.warns(kw.KinewarpWarning, match="30 fps"):
        assert kw.segment(people[0].replace(fps=None)) == kw.segment(people[0])


def covering(recording, method="default"):
    return score_segments([kw.segment(recording, method=method)], [recording.annotations]).covering


def cycling(activities, fps=50, noise=0.05):
    """A generated sensor: one activity after another, each given as (seconds, cycles a second)."""
    random = np.random.default_rng(0)
    pieces, truth = [], []
    for seconds, tempo in activities:
        phase = 2 * np.pi * tempo * np.arange(seconds * fps)[:, None] / fps
        waves = [
            random.normal(size=3) / k * np.sin(k * phase + random.uniform(0, 7, 3)) for k in (1, 3)
        ]
        start = sum(map(len, pieces))
        pieces.append(sum(waves) * bool(tempo))
        if tempo:
            truth.append(kw.Segment(start, start + len(phase), repetitions=round(seconds * tempo)))
    values = np.concatenate(pieces)
    return kw.Recording(values + random.normal(0, noise, values.shape), fps, annotations=truth)


def assert_counted(recording, slack=1):
    found = kw.segment(recording)
    assert len(found) == len(recording.annotations)
    for segment, true in zip(found, recording.annotations, strict=True):
        assert segment.overlap(true) > 0.8
        assert abs(segment.repetitions - true.repetitions) <= slack


@pytest.mark.parametrize("fps", [15, 30, 120])
def test_sustained_activities_are_cut_and_counted(fps):
    assert_counted(generate_sustained(fps=fps, seed=1))


@pytest.mark.parametrize("fps", [16, 50, 200])
def test_a_sensor_that_never_rests(fps):
    assert_counted(cycling([(10, 1), (8, 2.5), (20, 0.5), (12, 1.5)], fps))


def test_an_activity_may_outlast_many_windows():
    assert_counted(cycling([(300, 1), (65, 2), (10, 0.7), (200, 1.5)]), slack=2)


def test_an_activity_that_drifts_stays_one():
    recording = cycling([(200, 1)])
    drift = 0.4 * np.sin(np.arange(len(recording))[:, None] / 50 / [11, 17, 23])
    assert_counted(recording.replace(values=recording.values + drift))


@pytest.mark.parametrize("fps", [0.01, 1, 1e5])
@pytest.mark.parametrize("frames", [1, 6, 400])
def test_absurd_rates_and_lengths_give_ordered_segments(fps, frames):
    segments = kw.segment(generate_sustained(2)[:frames].replace(fps=fps), method="changes")
    edges = [0, *(edge for each in segments for edge in (each.start, each.stop)), frames]
    assert edges == sorted(edges)


def test_one_unbroken_activity_is_one_segment():
    assert_counted(cycling([(40, 1.25)]), slack=0)


@pytest.mark.parametrize("noise", [0, 0.1])
def test_stillness_between_activities_is_left_out(noise):
    assert_counted(cycling([(20, 0), (30, 1), (15, 0), (30, 2), (100, 0)], noise=noise))


def test_walking_round_a_corner_changes_nothing():
    recording = generate_sustained(seed=2)
    points = recording.values.reshape(len(recording), -1, 3)
    angle = np.linspace(0, 12, len(points))[:, None]
    x, y, z = points.transpose(2, 0, 1)
    turned = [x * np.cos(angle) + z * np.sin(angle), y, z * np.cos(angle) - x * np.sin(angle)]
    assert_counted(recording.replace(values=np.stack(turned, 2).reshape(len(points), -1)))


def test_a_collection_is_cut_in_one_way():
    paused = kw.generate(6, actions=["squat"])
    assert len(kw.segment(paused)) == 6
    together = kw.Archive([paused, *(generate_sustained(seed=n) for n in (1, 2))]).segment()
    assert [each.repetitions for each in together[0]] == [6]


def test_a_length_that_cannot_be_heeded_is_refused(people):
    with pytest.raises(kw.KinewarpError, match="above zero"):
        kw.segment(people[0], seconds=0)
    with pytest.raises(kw.KinewarpError, match="no time scale"):
        kw.segment(people[0], method="excursions", seconds=2)


def test_the_choice_can_be_overridden():
    recording = generate_sustained(3)
    assert kw.segment(recording, method="changes") == kw.segment(recording)
    assert len(kw.segment(recording, method="excursions")) > 6
    with pytest.raises(kw.KinewarpError, match="excursions, changes"):
        kw.segment(recording, method="peaks")


@pytest.mark.parametrize("make", [kw.generate, generate_sustained])
def test_uneven_timestamps_are_followed(make):
    recording = make(fps=120)
    frames = np.arange(len(recording))
    kept = frames[(frames // 500 % 2 == 0) | (frames % 8 == 0)]
    uneven = kw.Recording(recording.values[kept], channels=recording.channels, times=kept / 120)
    found = [kw.Segment(kept[s.start], kept[s.stop - 1]) for s in kw.segment(uneven)]
    assert score_segments([found], [recording.annotations]).segment_f1 == 1


def test_pieces_of_a_long_recording_join_unseen(monkeypatch):
    body = kw.generate(60)
    sensor = cycling([(40, 0), (2, 2)] * 6 + [(5, 0)])
    monkeypatch.setattr(activity, "_PIECE_ROWS", 900)
    assert f1(body) == f1(sensor) == 1


@pytest.mark.parametrize("name", ["cmu86", "cmu86_4d"])
def test_real_sustained_activities(shared, name):
    recordings = kw.read_all(shared / "data" / "streams" / f"{name}.npz").recordings
    assert np.mean(list(map(covering, recordings))) >= 0.85


@pytest.mark.parametrize(("pace", "counts"), [(1, [10]), (2.5, [25, 12]), (1.5, [8, 10, 12])])
def test_sets_between_rests_are_counted(pace, counts):
    rest, parts = np.tile([0, 0, 0.3], (200, 1)), []
    for count in counts:
        phase = 2 * np.pi * pace * np.arange(int(50 * count / pace)) / 50
        parts += [rest, np.c_[np.sin(phase), 0.7 * np.sin(2 * phase), 0.3 * np.cos(phase)]]
    values = np.concatenate([*parts, rest])
    values += np.random.default_rng(0).normal(0, 0.03, values.shape)
    assert [each.repetitions for each in kw.segment(kw.Recording(values, 50))] == counts
