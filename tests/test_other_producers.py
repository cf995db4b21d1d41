"""Generated tables in the layouts of sensor makers, trackers and public data sets."""

import numpy as np
import pandas as pd
import pytest
from table_samples import deeplabcut, motive, moving, text_of

import kinewarp as kw
from kinewarp.core.matching import take_channels
from kinewarp.core.vocabulary import split_unit

ROWS = 120
VALUES = np.random.default_rng(0).normal(size=(ROWS, 3)).round(3)
XYZ = "acc_x,acc_y,acc_z"


def table(header, row, values=VALUES):
    """``row`` writes a line from its number and its three values."""
    lines = (row(n, ",".join(map(str, each))) for n, each in enumerate(values))
    return "\n".join([header] * bool(header) + list(lines)) + "\n"


@pytest.fixture
def read(tmp_path):
    def write_and_read(text):
        (tmp_path / "take.csv").write_text(text, encoding="utf-8")
        return kw.read_all(tmp_path / "take.csv").recordings

    return write_and_read


AT_50_HZ = {
    "WISDM": table("", lambda n, v: f"33,Jogging,{49105962326000 + n * 20_000_000},{v};"),
    "PAMAP2": table("", lambda n, v: f"{8 + n / 50:.2f},{n // 50},{v}"),
    "Axivity": table("", lambda n, v: f"2026-03-01 10:00:{n / 50:06.3f},{v}"),
    "a title and no header": table("Trial,,,\n,,,", lambda n, v: f"10:00:{n / 50:06.3f},{v}"),
    "Empatica": table("1495437325.0,1495437325.0,1495437325.0\n50.0,50.0,50.0", lambda _, v: v),
    "Xsens MTi": table(f"SampleTimeFine,{XYZ},Status", lambda n, v: f"{200 * n},{v},0"),
    "Xsens DOT, past its counter's end": table(
        f"SampleTimeFine,{XYZ}", lambda n, v: f"{(2**32 + 20_000 * (n - 40)) % 2**32},{v}"
    ),
    "a rate that gives the unit": table(
        f"Update rate: 50 Hz\nticks,{XYZ}", lambda n, v: f"{2 * n},{v}"
    ),
    "ROS": table(
        f"header.seq,sec,nanosec,{XYZ}",
        lambda n, v: f"{n},{1_700_000_000 + n // 50},{n % 50 * 20_000_000},{v}",
    ),
    "a column for each part of the date": table(
        f"year,month,day,hour,minute,second,millisecond,{XYZ}",
        lambda n, v: f"2026,3,1,10,{(n // 50 + 59) // 60},{(n // 50 + 59) % 60},{n % 50 * 20},{v}",
    ),
    "whole seconds": table(f"time,{XYZ}", lambda n, v: f"10:00:0{(n + 40) // 50},{v}"),
    "ids and an empty column": table(
        f"time,face_id,Velocity,{XYZ}", lambda n, v: f"{n / 50},7,,{v}"
    ),
    "Anipose": table(
        "time,paw_x,paw_y,paw_z,paw_error,paw_ncams,M_00,center_0,fnum",
        lambda n, v: f"{n / 50},{v},{n % 7 / 2},3,1,0,{n}",
    ),
}


@pytest.mark.parametrize("layout", AT_50_HZ)
def test_only_the_motion_is_read_and_at_its_rate(read, layout):
    (recording,) = read(AT_50_HZ[layout])
    np.testing.assert_allclose(recording.values, VALUES)
    assert recording.fps == pytest.approx(50)


def test_a_last_column_of_labels_beside_whole_counts_is_set_aside(read):
    counts = (VALUES * 1000).astype(int)
    (recording,) = read(table("", lambda n, v: f"{v},{n // 70}", counts))
    np.testing.assert_equal(recording.values, counts)


def test_actigraph_s_counts_come_once_an_epoch(read):
    header = "--- ActiGraph GT3X+ at 30 Hz ---\nEpoch Period (hh:mm:ss) 00:00:{}\n---\n" + XYZ
    assert [read(table(header.format(s), lambda _, v: v))[0].fps for s in ("00", "10")] == [30, 0.1]


@pytest.mark.parametrize("name", ["subject", "trial", "id", "label", "movement", ""])
def test_takes_whose_clocks_start_again_are_recordings(read, name):
    def row(n, values):
        take = f"take{n // 40}" if name else n // 40
        return f"{take},{1_700_000_000_000 + n % 40 * 20},{values}"

    takes = read(table(name and f"{name},time,x,y,z", row))
    assert [(take.name, take.fps) for take in takes] == [(f"take#{n}", 50) for n in range(3)]
    np.testing.assert_allclose(np.concatenate([take.values for take in takes]), VALUES)


def test_a_label_that_changes_within_a_take_does_not_split_it(read):
    takes = read(table("label,time,x,y,z", lambda n, v: f"move{n // 20},{n % 60 / 50},{v}"))
    assert [(len(take), len(take.annotations)) for take in takes] == [(60, 3)] * 2


def test_a_table_with_a_joint_at_a_time_is_still_one_body(read):
    joints = ("nose", "tail", "paw")
    (recording,) = read(table("name,time,x,y,z", lambda n, v: f"{joints[n // 40]},{n % 40},{v}"))
    assert (len(recording), recording.joints) == (40, joints)


def test_neighbouring_clips_with_one_label_stay_apart(read):
    (recording,) = read(table(f"sequence_id,{XYZ},label", lambda n, v: f"S{n // 60},{v},wave"))
    assert recording.annotations == [kw.Segment(0, 60, "wave"), kw.Segment(60, 120, "wave")]


def test_a_ucr_file_has_a_clip_on_each_row(tmp_path):
    clips = VALUES.T.copy()
    clips[1, 100:] = np.nan
    np.savetxt(tmp_path / "Wave_TRAIN.tsv", np.column_stack([[1, 2, 1], clips]), delimiter="\t")
    found = kw.read_all(tmp_path / "Wave_TRAIN.tsv").recordings
    assert [(len(c), c.annotations[0].label) for c in found] == [(120, "1"), (100, "2"), (120, "1")]
    np.testing.assert_allclose(found[2].values[:, 0], VALUES[:, 2])


def test_a_length_is_a_position_whatever_its_name():
    names = [f"{marker}.{axis} (mm)" for marker in ("L_RAD", "Sensor1", "Top") for axis in "xyz"]
    assert len(kw.Recording(np.ones((2, 9)), channels=names).joints) == 3


def test_a_glove_s_index_is_a_finger(read):
    (recording,) = read(table("thumb,index,middle", lambda _, v: v))
    assert recording[5:9].channels == ("thumb", "index", "middle")


def test_a_data_frame_keeps_ramps_flags_and_gaps():
    frame = pd.DataFrame({"height": range(ROWS), "contact": VALUES[:, 0] > 0, "lost": np.nan})
    np.testing.assert_equal(kw.Recording(frame).values, frame.to_numpy(float))


def test_a_pen_s_pressure_is_no_confidence():
    values = np.abs(VALUES) / np.abs(VALUES).max()
    np.testing.assert_equal(kw.Recording(values, 30, ["pen_x", "pen_y", "pen_p"]).values, values)


def test_all_the_animals_side_by_side_can_be_kept(tmp_path):
    animals = {"ann": moving(4), "bo": moving(4, seed=1)}
    (tmp_path / "pair.csv").write_text(deeplabcut(animals))
    joints = kw.read(tmp_path / "pair.csv").joints
    assert (len(joints), joints[0], joints[4]) == (8, "ann/head", "bo/head")


@pytest.mark.parametrize(
    ("name", "factor"),
    [("acc_{}_g", 9.80665), ("acc{}_ms2", 1), ("Acc_{}_mg", 0.00980665), ("acc {} m_s2", 1)],
)
def test_a_unit_may_be_a_bare_suffix(name, factor):
    wanted = kw.Recording(VALUES, channels=[f"acc_{axis} (m/s^2)" for axis in "xyz"]).layout
    given = kw.Recording(VALUES, channels=[name.format(axis) for axis in "XYZ"]).layout
    np.testing.assert_allclose(take_channels(VALUES, given, wanted, ""), VALUES * factor, 1e-6)


@pytest.mark.parametrize("name", ["x_g", "imu_x_m", "mag_x_G", "Spine_M", "time_ms", "deg"])
def test_a_suffix_with_another_meaning_is_no_unit(name):
    assert split_unit(name) == (name, "")


@pytest.mark.parametrize(("unit", "joints"), [("g", ()), ("mm", ("head", "left_hip", "neck"))])
def test_a_suffix_tells_sensors_from_joints(unit, joints):
    names = [f"{joint}_{axis}_{unit}" for joint in ("head", "LHip", "neck") for axis in "xyz"]
    assert kw.Recording(np.ones((2, 9)), channels=names).joints == joints


@pytest.mark.parametrize("counters", [0, 2])
def test_qualisys(read, counters):
    points = moving(3)
    names = ["Frame", "Time", *(f"{m} {axis}" for m in ("Top", "Mid", "Low") for axis in "XYZ")]
    settings = [["NO_OF_FRAMES", 12], ["FREQUENCY", 200], ["MARKER_NAMES", "Top", "Mid", "Low"]]
    rows = [[n + 1, n / 200][:counters] + list(row.ravel()) for n, row in enumerate(points)]
    (recording,) = read(text_of(*settings, *[names] * bool(counters), *rows).replace(",", "\t"))
    assert (recording.fps, recording.channels[0]) == (200, "Top.x (mm)")
    np.testing.assert_allclose(recording.values, points.reshape(12, 9))


def test_a_rigid_body_at_the_origin_is_not_yet_seen(read):
    values = moving(2)
    values[:4] = 0
    things = [("Rigid Body", "Glider", quantity, "XYZ") for quantity in ("Rotation", "Position")]
    (recording,) = read(motive(things, values))
    assert np.isnan(recording.values).all(axis=1).tolist() == [True] * 4 + [False] * 8


def test_lightning_pose_s_last_column(read):
    header = "scorer,net,net,net,set\nbodyparts,paw,paw,paw,\ncoords,x,y,z,"
    np.testing.assert_allclose(read(table(header, lambda n, v: f"{n},{v},train"))[0].values, VALUES)


def test_frames_that_sleap_skips_are_gaps(read):
    (recording,) = read(table("track,frame_idx,x,y,z", lambda n, v: f",{n + 5 * (n > 9)},{v}"))
    assert np.flatnonzero(np.isnan(recording.values[:, 0])).tolist() == [10, 11, 12, 13, 14]


def test_freemocap_s_joints_are_named_without_their_model(read):
    joints = ("body,nose", "body,left_hip", "body,right_hip", "com,head")
    text = table("frame,model,keypoint,x,y,z", lambda n, v: f"{n // 4},{joints[n % 4]},{v}")
    assert read(text)[0].joints == ("nose", "left_hip", "right_hip", "head")
