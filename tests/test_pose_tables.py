import numpy as np
import pandas as pd
import pytest
from table_samples import (
    FRAMES,
    JOINTS,
    deeplabcut,
    long_rows,
    motive,
    moving,
    numbered,
    packed_hands,
    text_of,
    two_hands,
    vicon,
)

import kinewarp as kw
from kinewarp.io.rigs import RIGS
from kinewarp.io.tables.shapes import from_table

ANN, BO = moving(4), (moving(4, seed=1) + 5).round(4)


def resaved(text):
    """As a German spreadsheet saves it: every row as wide as the widest."""
    width = max(line.count(",") for line in text.splitlines())
    lines = (line + "," * (width - line.count(",")) for line in text.splitlines())
    return "\ufeff" + "\r\n".join(lines).replace(",", ";").replace(".", ",") + "\r\n"


@pytest.fixture(params=[str, resaved], ids=["as written", "resaved"])
def read(request, tmp_path):
    def write_and_read(text, **options):
        (tmp_path / "take.csv").write_bytes(request.param(text).encode())
        return kw.read(tmp_path / "take.csv", **options)

    return write_and_read


def assert_holds(recording, points, joints=JOINTS):
    assert recording.joints == tuple(joints)
    np.testing.assert_allclose(recording.values, points.reshape(len(points), -1))


def rated(points, rating=0.9):
    return np.concatenate([points, np.full((*points.shape[:2], 1), rating)], axis=2)


@pytest.mark.parametrize(
    ("spelling", "good", "bad"),
    [
        ("visibility_{}", 0.6, 0.4),
        ("{}_score", 0.3, 0.05),
        ("{}_v", 1, 0),
        ("{}_conf", 80, 5),
        ("{}TrackingState", 1, 0),
        ("{}_state", "Inferred", "NotTracked"),
        ("{}_confidence_level", 2, 0),
    ],
)
def test_low_confidence_is_a_gap(read, spelling, good, bad):
    names = [name for j in JOINTS for name in (f"{j}_x", f"{j}_y", f"{j}_z", spelling.format(j))]
    cells = np.concatenate([ANN, np.full((FRAMES, 4, 1), good, object)], axis=2)
    cells[5, 1, 3] = bad
    expected = ANN.copy()
    expected[5, 1] = np.nan
    assert_holds(read(text_of(["frame", *names], *numbered(cells))), expected)


def test_points_that_are_never_rated_and_an_open_hand_are_no_gaps(read):
    names = [f"{joint}_{part}" for joint in JOINTS for part in ("x", "y", "z", "visibility")]
    rows = numbered(rated(ANN, 0), lambda frame: frame % 3)
    assert_holds(read(text_of(["frame", "WristLeftState", *names], *rows)), ANN)


def test_deeplabcut_follows_the_animal_that_is_asked_for(read):
    ann, bo = rated(ANN[..., :2]), rated(BO[..., :2])
    ann[3, 2, 2] = 0.5
    expected = np.where(ann[..., 2:] > 0.6, ANN[..., :2], np.nan)
    assert_holds(read(deeplabcut({"ann": ann})), expected)
    text = deeplabcut({"ann": ann, "bo": bo, "single": bo})
    assert read(text).channels[::8] == ("ann/head.x", "bo/head.x", "head.x")
    np.testing.assert_allclose(read(text).values[:, :8], expected.reshape(FRAMES, -1))
    assert read(text, body="bo").values.shape == (FRAMES, 16)
    with pytest.raises(kw.KinewarpError, match="ann, bo"):
        read(text, body="cy")


@pytest.mark.parametrize("joint", ["joint", "JointType", "name", "bodypart", "label"])
@pytest.mark.parametrize("order", [None, 2])
def test_a_row_a_joint(read, joint, order):
    rows = long_rows({7: ANN})
    rows.sort(key=lambda row: (order and row[order] == "hip_center") or 0)
    assert_holds(read(text_of(["frame", "body_id", joint, "x", "y", "z"], *rows)), ANN)


def test_a_row_a_joint_without_frame_numbers(read):
    rows = [row[2:] for row in long_rows({7: ANN})]
    assert_holds(read(text_of(["joint", "x", "y", "z"], *rows)), ANN)


def test_a_row_a_numbered_landmark_keeps_times_labels_and_confidence(read):
    points = moving(33)
    rows = [
        [row[0] * 40, *row[2:], 0.1 if row[:3:2] == [2, 5] else 0.9, "hop" * (row[0] > 3)]
        for row in long_rows({0: points}, range(33))
    ]
    text = text_of(["time_ms", "id", "x", "y", "z", "visibility", "label"], *rows)
    assert any("--rig" in note and "mediapipe_pose" in note for note in read(text).notes)
    recording = read(text, rig="mediapipe_pose")
    points[2, 5] = np.nan
    assert_holds(recording, points, RIGS["mediapipe_pose"])
    assert (recording.fps, recording.annotations) == (25, [kw.Segment(4, FRAMES, "hop")])


def test_frames_without_the_body_are_gaps(read):
    ann, bo = ANN.copy(), BO.copy()
    ann[[4, 7]] = bo[[0, 1, 7]] = np.nan
    header, rows = ["frame", "person", "joint", "x", "y", "z"], long_rows({3: ann, 8: bo})
    both = [f"{body}/{joint}" for body in (3, 8) for joint in JOINTS]
    assert_holds(read(text_of(header, *rows)), np.hstack([ann, bo]), both)
    assert_holds(read(text_of(header, *rows), body="8"), bo)
    assert_holds(from_table(pd.DataFrame(rows, columns=header), body="8"), bo)


@pytest.mark.parametrize("with_ids", [True, False])
def test_a_row_a_body_in_any_order(read, with_ids):
    names = [f"{joint}_{axis}" for joint in JOINTS for axis in "xyz"]
    rows = [
        [frame, *[body] * with_ids, *points[frame].ravel()]
        for frame in range(FRAMES)
        for body, points in [(1, 2 * ANN), (2, BO)][:: 1 if frame % 3 == 0 else -1]
    ]
    text = text_of(["frame", *["TrackingID"] * with_ids, *names], *rows)
    assert_holds(read(text, body="1"), 2 * ANN)
    assert len(read(text).layout.bodies) == 1 + with_ids
    assert_holds(read(text, body="2"), BO)


def test_a_body_that_is_not_there_is_an_error(read):
    text = text_of(["frame", "body_id", "joint", *"xyz"], *long_rows({7: ANN}))
    assert_holds(read(text, body="7"), ANN)
    with pytest.raises(kw.KinewarpError, match="no body '8'"):
        read(text, body="8")


def test_bodies_side_by_side(read):
    names = [f"person{n}_{joint}_{axis}" for n in (1, 2) for joint in JOINTS for axis in "xyz"]
    text = text_of(["frame", *names], *numbered(np.concatenate([ANN, BO], axis=1)))
    assert_holds(read(text, body="2"), BO)


def test_sessions_that_follow_each_other_and_a_coarse_clock_are_one_body(read):
    names = [f"{joint}_{axis}" for joint in JOINTS for axis in "xyz"]
    rows = numbered(ANN, lambda frame: frame // 6, lambda frame: frame // 3)
    assert_holds(read(text_of(["row", "subject", "time (s)", *names], *rows)), ANN)


def test_a_lone_hand_takes_its_side_by_continuity(read):
    hands = two_hands()
    recording = read(packed_hands(hands))
    np.testing.assert_allclose(recording.values, hands.reshape(FRAMES, -1))
    assert recording.fps == 25


def test_a_left_hand_that_goes_where_the_right_was_stays_left(read):
    hands = two_hands()
    hands[:, 0] = moving(21, seed=1)
    hands[8:, 0], hands[6:, 1], hands[6:8, 0] = hands[2:6, 1], np.nan, np.nan
    np.testing.assert_allclose(read(packed_hands(hands)).values, hands.reshape(FRAMES, -1))


@pytest.mark.parametrize("header", ["x y z state", "x y z score", "head_x head_y head_z head_v"])
def test_other_states_scores_and_speeds_make_no_gaps(read, header):
    rows = [[*point, frame % 3 * 0.7] for frame, point in enumerate(ANN[:, 0])]
    np.testing.assert_allclose(read(text_of(header.split(), *rows)).values[:, :3], ANN[:, 0])


def test_a_row_a_hand_with_some_sides_missing(read):
    hands = two_hands()
    rows = [
        [frame, "" if frame in (2, 3) else ("Left", "Right")[side], *hands[frame, side].ravel()]
        for frame, side in np.argwhere(np.isfinite(hands[:, :, 0, 0]))
    ]
    header = ["frame", "handedness", *(f"{axis}{n}" for n in range(21) for axis in "xyz")]
    recording = read(text_of(header, *rows), rig="mediapipe_hand")
    np.testing.assert_allclose(recording.values, hands.reshape(FRAMES, -1))
    assert recording.joints[::21] == ("left_wrist", "right_wrist")


def test_a_rig_names_a_table_with_no_header(read):
    points, joints = moving(20), RIGS["kinect_v1"]
    frames = text_of(*([190 + n * 5 // 2, *row.ravel()] for n, row in enumerate(points)))
    assert_holds(read(frames, rig="kinect_v1"), points, joints)
    assert read(frames).values.shape == (FRAMES, 60)
    assert any("--rig" in note for note in read(frames).notes)
    flagged = text_of(*([33_333 * n, *row.ravel()] for n, row in enumerate(rated(points, 1))))
    assert_holds(read(flagged, rig="kinect_v1"), points, joints)
    assert read(flagged, rig="kinect_v1").fps == pytest.approx(30, rel=1e-3)
    with pytest.raises(kw.KinewarpError, match="25 joints"):
        read(frames, rig="kinect_v2")


def test_a_rig_tells_a_confidence_from_a_depth(read):
    pixels = (100 * moving(17, 2)).round(2)
    text = text_of(*([*row.ravel(), 3] for row in rated(pixels)))
    assert_holds(read(text, rig="coco"), pixels, RIGS["coco"])


def test_a_row_a_joint_with_no_header_needs_its_rig(read):
    text = text_of(*rated(moving(20)).reshape(-1, 4))
    assert_holds(read(text, rig="msr"), moving(20), RIGS["msr"])
    with pytest.raises(kw.KinewarpError, match="--rig"):
        read(text)
    with pytest.raises(kw.KinewarpError, match="every 25 joints"):
        read(text, rig="kinect_v2")


def test_a_whole_body_s_quaternions_are_set_aside(read):
    joints = RIGS["azure_kinect"]
    names = [f"{j}_{part}" for j in joints for part in ("x", "y", "z", "qw", "qx", "qy", "qz")]
    values = moving(32, 7)
    assert_holds(read(text_of(["frame", *names], *numbered(values))), values[..., :3], joints)


def test_motive_gives_a_skeleton_s_joints(read):
    bones = ("Ann", "LShoulder", "LUArm", "LFArm", "LHand")
    things = [("Bone", f"Ann:{b}", kind, "XYZ") for b in bones for kind in ("Rotation", "Position")]
    things += [("Marker", "Unlabeled 1000", "Position", "XYZ")]
    values = moving(11)
    values[:3] = np.nan
    recording = read(motive(things, values))
    joints = ("hip_center", "left_clavicle", "left_shoulder", "left_elbow", "left_wrist")
    assert_holds(recording, values[:, 1::2], joints)
    assert (recording.fps, recording.channels[0][-4:]) == (120, "(mm)")
    with pytest.raises(kw.KinewarpError, match="world coordinates"):
        read(motive(things, values, "Local"))


def test_motive_keeps_a_rigid_body_s_pose_and_not_its_error(read):
    things = [("Rigid Body", "wand", kind, "XYZ") for kind in ("Rotation", "Position")]
    values = moving(7, 1)[..., 0]
    recording = read(motive([*things, ("Rigid Body", "wand", "Mean Marker Error", [""])], values))
    np.testing.assert_allclose(recording.values, values[:, :6])
    assert recording.channels[2:4] == ("wand rotation z (deg)", "wand.x (mm)")


def test_vicon_gives_one_subject_s_trajectories_among_its_sections(read):
    markers = moving(7) * [1, 2, 3]
    markers[4:, -1] = np.nan
    names = ["box:a1", "box:a2", *(f"Ann:M{n}" for n in range(4)), "*6"]
    forces = vicon("Devices", 1000, ["Plate - Force"], ["Fx", "Fy", "Fz"], "N", moving(1))
    angles = vicon("Model Outputs", 100, ["Ann:LHipAngles"], list("XYZ"), "deg", moving(1))
    paths = vicon("Trajectories", 100, names, list("XYZ"), "mm", markers).replace(",,,\n", "\n")
    recording = read(forces + paths + angles)
    np.testing.assert_allclose(recording.values, markers[:, 2:6].reshape(FRAMES, -1))
    assert (recording.fps, recording.channels[0]) == (100, "M0.x (mm)")
    assert (read(forces).fps, read(forces).channels[0]) == (1000, "Plate - Force Fx (N)")


@pytest.mark.parametrize(
    ("name", "rig", "frames", "joints", "fps"),
    [
        ("kinect_v1/utkinect_joints_s01_e01.txt", "kinect_v1", 560, 20, None),
        ("kinect_v1/msr_a01_s01_e01_skeleton3D.txt", "msr", 54, 20, None),
        ("kinect_v1/msrc12_P1_1_1_p06.csv", "kinect_v1", 1027, 20, 30),
        ("kinect_v2/kinect_recorder_test2.csv", None, 447, 25, 30),
        ("kinect_v2/krajjat_ainhoa.tsv", None, 1100, 21, 16),
        ("mediapipe/envision_body.csv", None, 210, 33, 30),
        ("mediapipe/envision_hands.csv", None, 210, 42, 30),
        ("deeplabcut/bsoid_clip1.csv", None, 7200, 6, None),
        ("optitrack_csv/motive_1.23.csv", None, 499, 5, 120),
        ("vicon_csv/nexus_trajectories.csv", None, 580, 45, 100),
        ("phyphox/pendulum_Raw_Data.csv", None, 3188, 0, 100),
        ("sensorlogger/TotalAcceleration.csv", None, 725, 0, 100),
        ("phone_csv_other/running.csv", None, 237, 0, 20),
    ],
)
def test_real_files(shared, name, rig, frames, joints, fps):
    recording = kw.read(shared / "formats" / name, rig=rig)
    assert (len(recording), len(recording.joints)) == (frames, joints)
    assert recording.fps == (fps and pytest.approx(fps, rel=0.1))
