"""OpenSim's tables, and what C3D writers disagree on."""

import struct

import mocap_files as files
import numpy as np
import pytest
from mocap_files import POINTS
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import kinewarp as kw

ANGLES = """Coordinates
version=1
nRows=3
nColumns=3
inDegrees=yes

endheader
time\tpelvis_tx\tknee_angle_r
  0.50\t 0.1\t 10
  0.52\t 0.2\t NaN
  0.54\t 0.3\t 30
"""


def read_text(folder, name, text):
    (folder / name).write_text(text)
    return kw.read(folder / name)


@pytest.mark.parametrize(
    "change",
    [
        str,
        lambda t: t.replace("\t", " "),
        lambda t: t.replace("\t", ";").replace(".", ","),
        lambda t: t.replace("\n", "\t\r\n"),
    ],
)
def test_joint_angles_keep_their_names_unit_and_clock(tmp_path, change):
    recording = read_text(tmp_path, "squat.mot", change(ANGLES))
    assert (recording.channels, recording.fps) == (("pelvis_tx", "knee_angle_r (deg)"), 50)
    assert_allclose(recording.values, [[0.1, 10], [0.2, np.nan], [0.3, 30]])


def test_states_are_named_as_coordinates_are(tmp_path):
    text = "inDegrees=no\nendheader\ntime\t/jointset/knee_r/knee_angle_r/value\n0\t1\n0.1\t2\n"
    assert read_text(tmp_path, "states.sto", text).channels == ("knee_angle_r (rad)",)


@pytest.mark.parametrize("name", ["a.sto", "a.txt"])
@pytest.mark.parametrize(
    ("kind", "cell", "parts"),
    [("Quaternion", "1,2,3,4", "qw qx qy qz"), ("Vec3", "~[1,2,3]", "x y z")],
)
def test_cells_of_several_numbers(tmp_path, name, kind, cell, parts):
    rows = "".join(f"{time}\t{cell}\t{cell}\n" for time in (0, 0.01))
    recording = read_text(tmp_path, name, f"DataType={kind}\nendheader\ntime\tarm\tleg\n{rows}")
    assert recording.channels == tuple(f"{b}.{p}" for b in ("arm", "leg") for p in parts.split())
    assert recording.values[1, :3].tolist() == [1, 2, 3]


def test_a_short_row_is_an_error_unless_it_is_the_last(tmp_path):
    assert len(read_text(tmp_path, "a.mot", ANGLES.removesuffix(" 30\n"))) == 2
    with pytest.raises(kw.KinewarpError, match="line 10 has 2 values"):
        read_text(tmp_path, "a.mot", ANGLES.replace("NaN", ""))


def test_c3d_parameters_overrule_the_header(tmp_path):
    path = files.write_c3d(tmp_path, names=["GXno", *files.MARKERS[1:]])
    data = bytearray(path.read_bytes().replace(b"GXno", "Géno".encode("latin-1")))
    data[8:10], data[20:24] = struct.pack("<H", 500), bytes(4)
    path.write_bytes(data)
    recording = kw.read(path)
    assert (len(recording), recording.fps) == (len(POINTS), 60)
    assert recording.channels[0] == "Géno.x (mm)"


def read_poses(folder, poses):
    """``poses`` is (frames, 3 segments, 4, 4)."""
    file = pytest.importorskip("ezc3d").c3d()
    file["parameters"]["POINT"]["RATE"]["value"] = [60]
    file["data"]["points"] = np.zeros((4, 0, len(poses)))
    file.add_parameter("ROTATION", "LABELS", ["l_thigh_4X4", "l_shank_4X4", "l_foot_4X4"])
    file.add_parameter("ROTATION", "RATE", [60.0])
    file["data"]["rotations"] = poses.transpose(2, 3, 1, 0)
    file.write(str(folder / "theia.c3d"))
    return kw.read(folder / "theia.c3d")


def test_c3d_of_segment_poses_gives_joints_or_else_rotations(tmp_path):
    poses = np.tile(np.eye(4), (len(POINTS), 3, 1, 1))
    poses[..., :3, :3] = Rotation.random(len(POINTS), 0).as_matrix()[:, None]
    assert_allclose(read_poses(tmp_path, poses).values[:, :3], poses[:, 0, :3, 0], atol=1e-6)
    poses[..., :3, 3] = POINTS[:, :3]
    recording = read_poses(tmp_path, poses)
    assert (recording.joints, recording.fps) == (("left_hip", "left_knee", "left_ankle"), 60)
    assert_allclose(recording.values, POINTS[:, :3].reshape(len(POINTS), -1), rtol=1e-6)
