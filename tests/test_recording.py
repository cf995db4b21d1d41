import numpy as np
import pandas as pd
import pytest

import kinewarp as kw
from kinewarp.core.layout import layout_of
from kinewarp.features.resampling import resample
from kinewarp.preprocess.filling import bridge
from kinewarp.preprocess.gaps import missing_share


@pytest.mark.parametrize(
    "spelling",
    [
        "{Part}Right{A}",
        "right_{part}_{a}",
        "{A}_RIGHT_{PART}",
        "{part}_right.{a}",
        "R{Part} {A} (mm)",
        "{PART}RIGHT{A}",
        "{part}right{a}",
        "r_{part}_pos_{a}",
        "Subject:Right{Part}.{a}",
        "{Part}_R[{a}]",
    ],
)
@pytest.mark.parametrize("axes", ["xy", "zyx"])
def test_usual_spellings_name_the_same_joints(spelling, axes):
    names = [
        spelling.format(part=part, Part=part.title(), PART=part.upper(), a=a, A=a.upper())
        for part in ("wrist", "elbow", "ankle")
        for a in axes
    ]
    recording = kw.Recording(np.ones((2, len(names))), channels=names)
    assert recording.joints == ("right_wrist", "right_elbow", "right_ankle")
    assert recording.layout.keys[:2] == ("rightankle.x", "rightankle.y")


@pytest.mark.parametrize(
    "stems", ["acc_ gyro_ mag_", "a g m", "hip.r knee.r ankle.r", "wrist_acc_ hip_acc_ ankle_acc_"]
)
def test_sensors_and_angles_are_no_skeleton(stems):
    assert not layout_of(tuple(stem + axis for stem in stems.split() for axis in "xyz")).joints


def test_unknown_rigs_are_skeletons():
    assert layout_of(tuple(f"{a}{n}" for n in range(3) for a in "xy")).joints[0] == "joint_0"
    assert len(kw.Recording(np.ones((4, 5, 3))).joints) == 5
    assert (
        kw.Recording(np.ones((4, 3, 2)), channels=["Snout", "Paw L", "tail"]).joints[1]
        == "left_paw"
    )


def test_seconds_follow_the_timestamps():
    recording = kw.Recording(np.arange(6.0), times=[10, 10.1, 10.2, 15, 15.1, 15.2])
    assert recording.fps == pytest.approx(10)
    assert [recording.seconds_at(frame) for frame in (0, 3, 6)] == pytest.approx([0, 5, 5.3])
    assert [recording.frame_at(recording.seconds_at(frame)) for frame in range(7)] == list(range(7))
    assert kw.Recording(np.arange(6.0)).seconds_at(2) is None


def test_select_takes_joints_in_any_spelling_and_wildcards(people):
    chosen = people[0].select(["WristRight", "*knee*", "head.y"])
    assert chosen.joints == ("left_knee", "right_wrist", "right_knee")
    assert len(chosen.channels) == 10
    with pytest.raises(kw.KinewarpError, match="'tail'"):
        people[0].select(["tail"])


@pytest.mark.parametrize(
    "arguments",
    [([],), ([["a"]],), (np.ones((2, 2, 5)),), (np.ones((3, 2)), 0), (np.ones((3, 2)), 30, ["a"])],
)
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(kw.KinewarpError):
        kw.Recording(*arguments)


def test_a_lost_joint_travels_with_the_body():
    path = np.sin(np.linspace(0, 6, 50))[:, None, None]
    whole = kw.Recording(path + np.arange(1, 13).reshape(4, 3))
    values = whole.values.copy()
    values[5:40, 1] = np.nan
    values[45, 6:9] = 0
    np.testing.assert_allclose(bridge(values, whole.layout), whole.values, atol=1e-5)
    assert missing_share(whole.replace(values=values)) == (36 / 200, 0)


def test_zeros_are_data_in_plain_channels_and_at_the_root(people):
    assert missing_share(kw.Recording(np.zeros((5, 3)))) == (0, 0)
    rooted = people[0].values - np.tile(people[0].values[:, :3], 16)
    rooted[7] = 0
    assert missing_share(people[0].replace(values=rooted)) == (1 / len(rooted), 1)


def test_stretching_keeps_a_line_and_averages_away_what_it_cannot_show():
    line, buzz = np.linspace(0, 1, 5)[:, None], np.tile([1.0, -1], 200)[:, None]
    stretched = resample([line, buzz], 17)[..., 0]
    np.testing.assert_allclose(stretched[0], np.linspace(0, 1, 17))
    assert np.abs(stretched[1, 1:-1]).max() < 0.01


def test_times_that_come_in_bursts_give_the_mean_rate():
    frames = np.arange(900)
    times = frames // 3 * 0.1 + frames % 3 * 0.001
    assert kw.Recording(frames, times=times).fps == pytest.approx(30, rel=0.01)


def test_a_data_frame_s_time_and_labels_never_become_channels():
    table = pd.DataFrame({"time": [0, 0.1, 0.2], "a": [1, 2, 3], "label": [None, "hop", "hop"]})
    recording = kw.Recording(table)
    assert (recording.channels, recording.fps) == (("a",), 10)
    assert recording.annotations == [kw.Segment(1, 3, "hop")]


def test_a_data_frame_is_understood_as_its_file_would_be(tmp_path):
    table = pd.DataFrame({"Unnamed: 0": range(4), "nose_x": 1.5, "nose_y": 2.5, "nose_c": 0.9})
    table["time"] = pd.date_range("2026-01-01", periods=4, freq="20ms")
    table = table.assign(subject="ann", activity="day", label="hop")
    table.to_csv(tmp_path / "take.csv", index=False)
    for recording in (kw.Recording(table), kw.read(tmp_path / "take.csv")):
        assert (recording.channels, recording.fps) == (("nose_x", "nose_y"), 50)
        assert (recording.subject, recording.annotations) == ("ann", [kw.Segment(0, 4, "hop")])


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2026-01-01", periods=6, freq="20ms", tz="Europe/Paris"),
        pd.to_timedelta(np.arange(6) * 20, unit="ms"),
        pd.Index(np.arange(6) * 20, name="time_ms"),
    ],
)
def test_a_data_frame_may_have_text_gaps_and_time_as_its_index(index):
    counts = pd.array([4, None, 1, 7, 2, 2], dtype="Int64")
    table = pd.DataFrame({"a": counts, "place": "lab", "b": list("123-56")}, index)
    recording = kw.Recording(table.assign(label=pd.Categorical([None, "hop"] * 3)))
    assert (recording.channels, recording.fps) == (("a", "b"), 50)
    np.testing.assert_equal(recording.values[1:4], [[np.nan, 2], [1, 3], [7, np.nan]])
    assert len(recording.annotations) == 3


def test_a_data_frame_without_names_is_its_array():
    values = np.arange(20.0).reshape(2, 10).T
    recording = kw.Recording(pd.DataFrame(values))
    assert recording.channels == kw.Recording(values).channels
    np.testing.assert_equal(recording.values, values)


def test_deeplabcut_s_own_data_frame():
    levels = [["net"], ["snout", "paw", "tail"], ["x", "y", "likelihood"]]
    header = pd.MultiIndex.from_product(levels, names=["scorer", "bodyparts", "coords"])
    table = pd.DataFrame(np.full((4, 9), 0.9), columns=header)
    table.iloc[2, 5] = 0.1
    recording = kw.Recording(table)
    assert recording.joints == ("snout", "paw", "tail")
    assert np.argwhere(np.isnan(recording.values)).tolist() == [[2, 2], [2, 3]]


def test_a_data_frame_with_a_row_a_joint_is_never_taken_for_frames():
    rows = [(t, joint, t + 0.5, 1.0) for t in range(4) for joint in ("head", "neck", "tail")]
    with pytest.raises(kw.KinewarpError, match="from_table"):
        kw.Recording(pd.DataFrame(rows, columns=["frame", "joint", "x", "y"]))


def test_a_segment_ends_before_a_pause_and_a_time_in_the_pause_is_the_frame_after():
    recording = kw.Recording(np.arange(6.0), times=[0, 0.1, 0.2, 60, 60.13, 60.2], fps=10)
    stops = [recording.seconds_at_stop(stop) for stop in range(1, 7)]
    assert stops == pytest.approx([0.1, 0.2, 0.3, 60.13, 60.2, 60.3])
    assert list(map(recording.frame_at, stops)) == [1, 2, 3, 4, 5, 6]
    assert [recording.frame_at(seconds) for seconds in (0.21, 5, 59)] == [2, 3, 3]


def test_slicing_and_copying_keep_every_channel():
    recording = kw.Recording.from_channels(np.ones((6, 3)), 30, ["a", "time", "label"])
    for copy in (recording[1:4], recording.replace(name="b"), recording.select(["*"])):
        assert copy.channels == ("a", "time", "label")
