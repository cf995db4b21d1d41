"""One body in many rigs, axes and units; sensors in other units and on uneven clocks."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import kinewarp as kw
from kinewarp.core.units import conversion
from kinewarp.preprocess.preprocessor import Preprocessor

SHARED_BY_MOST = ["*_shoulder", "*_elbow", "*_wrist", "*_hip", "*_knee", "*_ankle"]


def moved(clip, matrix=None, scale=1, shift=0):
    points = clip.values.reshape(len(clip), -1, 3) @ (np.eye(3) if matrix is None else matrix)
    return clip.replace(values=(points * scale + shift).reshape(len(clip), -1))


def turn(axes, degrees):
    return Rotation.from_euler(axes, degrees, degrees=True).as_matrix().T


AXES = {
    "z up": turn("yx", [70, 90]),
    "x up": turn("yz", [200, -90]),
    "y down": turn("yx", [10, 180]),
    "z up, left-handed": np.eye(3)[[0, 2, 1]],
}


@pytest.mark.parametrize("axes", AXES)
def test_up_axis_units_place_and_facing_change_nothing(model, clips, axes):
    others = [moved(clip, AXES[axes], 1000, (5000, -200, 30)) for clip in clips]
    # A posture that is flat from front to back does not show the axes' hand.
    tolerance = 0.05 if "handed" in axes else 5e-3
    np.testing.assert_allclose(model.scores(others), model.scores(clips), atol=tolerance)


def test_lying_stays_distinct_from_standing_when_it_is_taught(clips, labels):
    waves = [clip for clip, label in zip(clips, labels, strict=True) if label == "wave"]
    hips = [clip.select(["right_hip"]).values - clip.select(["left_hip"]).values for clip in waves]
    backwards = [Rotation.from_rotvec(1.57 * each[0] / np.linalg.norm(each[0])) for each in hips]
    lying = [moved(clip, each.as_matrix()) for clip, each in zip(waves, backwards, strict=True)]
    model = kw.train([*clips[:6], lying[0]], [*labels[:6], "lying wave"])
    assert model.classify(waves + lying) == ["wave"] * 8 + ["lying wave"] * 8


def lain(recording):
    return moved(recording, turn("x", 90))


def test_discovery_joins_recordings_with_other_up_axes(people):
    mixed = [
        people[0],
        moved(people[1], AXES["z up"], 100),
        people[2],
        moved(people[3], AXES["x up"]),
    ]
    found = kw.discover(mixed, groups=6)
    pairs = {
        (truth.label, each.label)
        for person, segments in zip(people, found.segments, strict=True)
        for truth, each in zip(person.annotations, segments, strict=True)
    }
    assert len(pairs) == 6


def test_one_example_each_from_recordings_with_other_up_axes(people):
    names = sorted({each.label for each in people[0].annotations})
    marks = [
        [next(each for each in person.annotations if each.label == name) for name in some]
        for person, some in zip(people, (names[:3], names[3:]), strict=False)
    ]
    model = kw.train([people[0], moved(people[1], AXES["z up"], 100)], marks)
    assert [each.label for each in model.spot(people[2])] == [
        each.label for each in people[2].annotations
    ]


@pytest.mark.parametrize("marked", [1, 4])
@pytest.mark.parametrize("action", ["wave", "bow"])
def test_a_recording_of_a_lying_action_is_not_stood_up(action, marked):
    first, second = (kw.generate(4, actions=[name], seed=3) for name in ("wave", action))
    marks = [kw.Segment(each.start, each.stop, "lying") for each in second.annotations]
    model = kw.train([first, lain(second)], [first.annotations[:marked], marks[:marked]])
    np.testing.assert_allclose(
        model.examples[-1].values, lain(second)[marks[marked - 1]].values, atol=1e-5
    )


def test_another_rig_uses_the_shared_joints(model, clips, labels):
    others = [moved(clip, AXES["z up"], 100).select(SHARED_BY_MOST) for clip in clips]
    with pytest.warns(kw.KinewarpWarning, match="only the 12 joints"):
        assert model.classify(others + clips) == labels + labels


def test_a_rig_without_the_joints_that_move_is_refused(model, clips):
    with pytest.raises(kw.KinewarpError, match=r"no channel for .*right_.* happens"):
        model.classify(clips[0].select(["left_*", "head", "hip_center", "right_hip"]))


def test_mixed_rigs_train_and_save_as_one(clips, labels, tmp_path):
    others = [moved(clip, AXES["z up"], 100).select(SHARED_BY_MOST) for clip in clips[:2]]
    with pytest.warns(kw.KinewarpWarning, match="different rigs.* 12 joints"):
        model = kw.train(others + clips[2:6], labels[:6])
    model.add(clips[6:7], labels[6:7]).save(tmp_path / "m.kw")
    assert kw.load(tmp_path / "m.kw").classify(clips) == labels


@pytest.mark.parametrize("dimensions", [2, 3])
def test_hands_keep_their_orientation_and_path(dimensions):
    random = np.random.default_rng(0)
    hand = random.normal(size=(21, 3)) * (0.02, 0.05, 0.01) + (0, 0.04, 0)
    sweep = np.linspace(-0.2, 0.2, 30)[:, None, None]

    def gestures():
        motions = {
            "thumb up": hand + sweep * (0, 0, 0.1) + sweep * (0, 0.2, 0),
            "thumb down": hand @ turn("z", 180) + sweep * (0, 0, 0.1) + sweep * (0, 0.2, 0),
            "swipe right": hand + sweep * (1, 0, 0),
            "swipe left": hand - sweep * (1, 0, 0),
        }
        noisy = [each + random.normal(0, 0.001, each.shape) + 0.5 for each in motions.values()]
        return [kw.Recording(each[..., :dimensions], 30) for each in noisy], list(motions)

    clips, names = gestures()
    assert kw.train(*gestures()).classify(clips) == names


def imu(seed, unit="g", gain=1.0):
    """Three gestures of an accelerometer that feels gravity."""
    time = np.linspace(0, 1, 60)[:, None]
    noise = np.random.default_rng(seed).normal(0, 0.01, (3, 60, 3))
    waves = np.array([np.sin(2 * np.pi * time * speeds) for speeds in np.eye(3) + 1]) * 0.5
    names = [f"acc_{axis} ({unit})" if unit else f"acc_{axis}" for axis in "xyz"]
    return [kw.Recording((each + np.eye(3)[2]) * gain, 50, names) for each in waves + noise]


def test_stated_units_are_converted():
    model = kw.train(imu(0), list("abc"))
    converted = model.scores(imu(1, "m/s²", 9.80665))
    np.testing.assert_allclose(converted, model.scores(imu(1)), atol=1e-3)
    with pytest.raises(kw.KinewarpError, match="measures something else"):
        model.classify(imu(1, "deg/s"))


@pytest.mark.parametrize(
    ("given", "wanted", "factor"),
    [
        ("G", "µT", 100),
        ("mT", "mG", 1e4),
        ("G", "m/s²", 9.80665),
        ("g's", "ft/s^2", 32.174),
        ("º/s", "mdps", 1000),
        ("kN", "N", 1000),
    ],
)
def test_units_as_devices_write_them(given, wanted, factor):
    assert conversion(given, wanted) == pytest.approx(factor, rel=1e-4)


@pytest.mark.parametrize("gain", [9.81, 1e3, 0.102])
def test_an_unstated_unit_is_found_and_undone(gain):
    model, session = kw.train(imu(0), list("abc")), with_rests(imu(1), (0, 0, 1))
    with pytest.warns(kw.KinewarpWarning, match="acc are in another unit"):
        scores = model.scores(imu(1, "", gain))
    np.testing.assert_allclose(scores, model.scores(imu(1)), atol=0.01)
    with pytest.warns(kw.KinewarpWarning, match="acc are in another unit"):
        found = model.spot(session.replace(values=session.values * gain))
    assert [each.label for each in found] == list("abc")


def test_a_scale_that_no_unit_explains_is_refused():
    model, counts = kw.train(imu(0), list("abc")), imu(1, "", 16384)
    for use, given in (model.classify, counts), (model.spot, with_rests(counts, (0, 0, 16384))):
        with pytest.raises(kw.KinewarpError, match="acc are of another size"):
            use(given)


def gyroscope(seed, gain=1.0):
    names = ["gyro_x", "gyro_y", "gyro_z"]
    return [c.replace(values=(c.values - (0, 0, 1)) * gain, channels=names) for c in imu(seed)]


def with_rests(clips, level, noise=0.01):
    rests = np.random.default_rng(0).normal(level, noise, (len(clips) + 1, 150, 3))
    parts = [part for pair in zip(rests, [c.values for c in clips]) for part in pair]  # noqa: B905
    return clips[0].replace(values=np.concatenate([*parts, rests[-1]]))


def test_a_sensor_at_rest_is_not_a_change_of_unit():
    model, session = kw.train(gyroscope(0), list("abc")), with_rests(gyroscope(1), 0, 0.5 / 57)
    assert model.classify(session[:60]) == ["unknown"]
    assert [each.label for each in model.spot(session)] == list("abc")
    with pytest.warns(kw.KinewarpWarning, match="multiplied by 57.3"):
        assert model.classify(gyroscope(1, 1 / 57.3)) == list("abc")


def test_a_gentle_movement_is_not_a_change_of_unit():
    names = ["user_acc_x", "user_acc_y", "user_acc_z", "gyro_x", "gyro_y", "gyro_z"]
    clips = [c.replace(values=np.tile(c.values, 2), channels=names) for c in gyroscope(0)]
    preprocessor = Preprocessor.fit(clips)
    gentle = [each.replace(values=each.values / 7) for each in clips]
    np.testing.assert_allclose(preprocessor(gentle)[0], preprocessor(clips)[0] / 7, atol=1e-5)


def test_a_vigorous_movement_is_not_a_change_of_unit():
    preprocessor, clip = Preprocessor.fit(imu(0)), imu(1)[0]
    level = np.linalg.norm(clip.values, axis=1).mean()
    (values,) = preprocessor([clip.replace(values=clip.values * 5.8 / level)])
    assert np.linalg.norm(values, axis=1).mean() == pytest.approx(5.8)


def test_a_stream_that_begins_at_rest_still_finds_another_unit():
    model, session = kw.train(gyroscope(0), list("abc")), with_rests(gyroscope(1) * 2, 0)
    with pytest.warns(kw.KinewarpWarning, match="divided by 57.3"):
        found = model.spot(session.replace(values=session.values * 57.3))
    assert [each.label for each in found][-5:] == list("bcabc")


def test_a_steadily_turning_gyroscope_without_a_name_is_no_accelerometer():
    swell = np.sin(np.linspace(0, np.pi, 60))[:, None] ** 2
    clips = [np.c_[each.values, swell * axis] for each, axis in zip(imu(0), np.eye(3), strict=True)]
    quiet = np.c_[np.tile([0, 0, 1], (20, 1)), np.full((20, 3), 0.015)]
    assert kw.train(clips, list("abc")).classify([quiet]) == ["unknown"]


def test_a_point_in_another_place_is_not_in_another_unit():
    points = [c.replace(values=c.values + 2, channels=["paw.x", "paw.y", "paw.z"]) for c in imu(0)]
    nearer = points[0].replace(values=points[0].values - 2 - (0, 0, 0.8))
    (values,) = kw.train(points, list("abc")).recogniser.preprocessor([nearer])
    np.testing.assert_allclose(values, nearer.values, atol=1e-6)


def test_a_session_that_starts_at_rest(shared):
    folder = shared / "cases/session_at_rest"
    model, session = kw.Archive(folder / "examples").train(), kw.read(folder / "session.csv")
    assert [each.label for each in model.spot(session)] == ["roll", "turn", "nod"]
    assert model.classify(kw.read(folder / "still.csv")) == ["unknown"]


def test_uneven_timestamps_are_followed(model, clips):
    clip = clips[7]
    kept = np.r_[0 : len(clip) // 2, len(clip) // 2 : len(clip) - 1 : 3, len(clip) - 1]
    thinned = kw.Recording(clip.values[kept], channels=clip.channels, times=kept / 30)
    errors = [
        np.abs(model.scores(each) - model.scores(clip)).max()
        for each in (thinned, thinned.replace(times=None))
    ]
    assert errors[0] < 0.6 * errors[1]


@pytest.fixture(scope="module")
def precog(shared):
    clips = kw.read_all(shared / "data/clips/precog.npz").recordings
    labels = [clip.annotations[0].label for clip in clips]
    return kw.train(clips[::2], labels[::2]), clips[1::2]


@pytest.mark.parametrize("axes", AXES)
def test_real_recordings_in_other_axes(precog, axes):
    model, clips = precog
    others = model.classify([moved(clip, AXES[axes], 39.4, 100) for clip in clips])
    assert np.mean(np.equal(others, model.classify(clips))) >= 0.98


def test_real_left_and_right_limbs_stay_distinct(precog):
    model, clips = precog
    punches = [clip for clip in clips if model.classify(clip) == ["right_punch"]]
    names = [
        name.replace("left", "@").replace("right", "left").replace("@", "right")
        for name in clips[0].channels
    ]
    mirrored = [moved(clip, np.diag([-1, 1, 1])).replace(channels=names) for clip in punches]
    assert np.mean(np.equal(model.classify(mirrored), "left_punch")) > 0.7


def test_a_kinect_model_spots_in_mocap_of_another_rig_and_rate(shared):
    kinect = kw.read_all(shared / "data/streams/precog.npz").recordings[::3]
    model = kw.train(kinect, [each.annotations for each in kinect])
    mocap = kw.read_all(shared / "data/streams/cmu86.npz").recordings[0]
    found = model.spot(mocap)
    during = [max(mocap.annotations, key=each.overlap).label for each in found]
    right = [true.split("_")[-1] in each.label for each, true in zip(found, during, strict=True)]
    assert {"punch", "leg_kick"} <= set(during)
    assert np.mean(right) >= 0.75
