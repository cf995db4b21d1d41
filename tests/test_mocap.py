"""The mocap and pose formats give known positions."""

import struct

import mocap_files as files
import numpy as np
import pytest
from mocap_files import POINTS, keypoints, write_text
from numpy.testing import assert_allclose

import kinewarp as kw
from kinewarp.io.formats import companions
from kinewarp.io.rigs import RIGS


def points_of(recording):
    return recording.values.reshape(len(recording), len(recording.joints), -1)


def joint(recording, name):
    return points_of(recording)[:, recording.joints.index(name)]


def test_bvh_with_any_order_of_rotations_and_positions(tmp_path):
    recording = kw.read(write_text(tmp_path, "bvh"))
    assert_allclose(points_of(recording), files.bvh_positions(), atol=1e-9)
    assert recording.joints == ("base", "upper_link", "slider", "last", "last_end")
    assert recording.fps == 120


def test_bvh_longer_than_a_block(tmp_path):
    head, rows = files.bvh_text().split("0.008333\n")
    recording = kw.read(write_text(tmp_path, "bvh", f"{head}0.0333667\n{rows * 400}"))
    assert_allclose(points_of(recording), np.tile(files.bvh_positions(), (400, 1, 1)), atol=1e-9)
    assert recording.fps == pytest.approx(29.97)


def test_bvh_with_two_people(tmp_path):
    tree = files.bvh_text().split("MOTION")[0]
    rows = "".join(files.row([0 * angles + 1, angles]) + "\n" for angles in files.ANGLES)
    text = tree + tree.replace("Base", "Bo") + f"MOTION\nFrames: 12\nFrame Time: 0.1\n{rows}"
    recording = kw.read(write_text(tmp_path, "bvh", text), body="bo")
    assert_allclose(points_of(recording), files.bvh_positions(), atol=1e-9)
    both = kw.read(tmp_path / "take.bvh")
    assert [body.name for body in both.layout.bodies] == ["1", "2"]
    assert_allclose(both.select(["2/*"]).values, recording.values)


def test_each_subject_of_a_marker_file_is_a_body(tmp_path):
    names = [f"{subject}:{marker}" for subject in ("Ann", "Bo") for marker in files.MARKERS]
    points = np.concatenate([POINTS, POINTS + 1000], axis=1)
    both = kw.read(write_text(tmp_path, "trc", files.trc_text(points, names)))
    assert [body.name.lower() for body in both.layout.bodies] == ["ann", "bo"]
    assert_allclose(points_of(both), points)
    assert_allclose(points_of(kw.read(tmp_path / "take.trc", body="bo")), POINTS + 1000)


def test_amc_turns_about_each_bones_own_axes(tmp_path):
    collection = kw.read_all(write_text(tmp_path, "amc").parent)
    assert_allclose(points_of(collection.recordings[0]), files.amc_positions(), atol=1e-9)
    assert not collection.passed_over


def test_amc_finds_its_own_skeleton(tmp_path):
    for name in ("8.asf", "86.ASF", "87.asf"):
        (tmp_path / name).write_text(files.ASF)
    assert companions(tmp_path / "86_01.amc") == [tmp_path / "86.ASF"]
    (tmp_path / "860_01.amc").write_text(files.amc_text())
    with pytest.raises(kw.KinewarpError, match=r"beside it as 860_01\.asf"):
        kw.read(tmp_path / "860_01.amc")


def test_trc_keeps_gaps_in_their_columns(tmp_path):
    points = POINTS.copy()
    points[2, 0] = points[3, 2:] = np.nan
    text = files.trc_text(points).replace("\t" * 6 + "\n", "\n")
    recording = kw.read(write_text(tmp_path, "trc", text))
    assert_allclose(points_of(recording), points)
    assert (recording.fps, recording.channels[3]) == (60, "Top Head.x (mm)")


def test_c3d_sets_aside_what_is_not_the_subject(tmp_path):
    names = [f"Ann:{name}" for name in files.MARKERS] + ["Ann:LKnee", "*7", "box:a", "box:b"]
    points = np.concatenate([POINTS, POINTS + 1], axis=1)
    recording = kw.read(files.write_c3d(tmp_path, points, names, angles=["Ann:LKnee"]))
    assert_allclose(points_of(recording), POINTS, rtol=1e-6)
    assert recording.fps == 60
    assert all(word in " ".join(recording.notes) for word in ("1 analog", "LKnee", "*7", "box"))


def test_c3d_with_more_frames_than_its_header_can_count(tmp_path):
    points = np.random.default_rng(0).uniform(1, 9, (65_600, 3, 3))
    recording = kw.read(files.write_c3d(tmp_path, points, ["M1", "M2", "M3"]))
    assert_allclose(points_of(recording), points, rtol=1e-6)


@pytest.mark.parametrize("whole_numbers", [False, True])
@pytest.mark.parametrize("processor", ["Intel", "DEC", "MIPS"])
def test_c3d_in_every_number_format(tmp_path, processor, whole_numbers):
    order = ">" if processor == "MIPS" else "<"

    def floats(values):
        if processor != "DEC":
            return np.array(values, f"{order}f4").tobytes()
        return (4 * np.array(values, "<f4")).ravel().view("<u2").reshape(-1, 2)[:, ::-1].tobytes()

    words = np.concatenate([POINTS.round(), np.zeros((12, 4, 1))], axis=2)
    words[5, 2, 3] = -1
    header = struct.pack(f"{order}2B5H", 2, 0x50, 4, 0, 1, 12, 0)
    header += (
        floats([0.5 if whole_numbers else -1]) + struct.pack(f"{order}2H", 3, 0) + floats([50])
    )
    group = struct.pack(f"{order}2b5sHB", 5, -1, b"POINT", 3, 0)
    labels = struct.pack(f"{order}2b6sHb3B8s", 6, 1, b"LABELS", 0, -1, 2, 2, 4, b"M1M2M3M4")
    section = bytes([1, 0x50, 1, 84 + ["Intel", "DEC", "MIPS"].index(processor)]) + group + labels
    data = (2 * words).astype(f"{order}i2").tobytes() if whole_numbers else floats(words)
    blocks = header.ljust(512, b"\0") + section.ljust(512, b"\0") + data.ljust(1024, b"\0")
    (tmp_path / "take.c3d").write_bytes(blocks)
    recording = kw.read(tmp_path / "take.c3d")
    assert_allclose(points_of(recording), np.where(words[..., 3:] < 0, np.nan, words[..., :3]))
    assert (recording.fps, recording.joints[3]) == (50, "m_4")


@pytest.mark.parametrize("name", ["optotrak", "trcreader_02", "vicon"])
def test_real_c3d_agrees_with_ezc3d(shared, name):
    path = shared / "formats" / "c3d" / f"{name}.c3d"
    reference, recording = pytest.importorskip("ezc3d").c3d(str(path)), kw.read(path)
    labels = reference["parameters"]["POINT"]["LABELS"]["value"]
    compared = 0
    for label, track in zip(labels, reference["data"]["points"][0], strict=True):
        if (channel := f"{label.removeprefix('Daphnee:')}.x (mm)") in recording.channels:
            assert_allclose(recording.values[:, recording.channels.index(channel)], track)
            compared += 1
    assert compared >= 43


def test_plug_in_gait_markers_give_joints(tmp_path):
    """The person faces +y, with +z up."""
    markers = {"ASI": (100, 0, 1000), "PSI": (40, -150, 1000), "SHO": (200, 0, 1500)}
    markers |= {"WRA": (300, 20, 900), "WRB": (300, -20, 900)}
    names = [side + name for side in "LR" for name in markers]
    pose = np.concatenate([np.multiply([*markers.values()], [sign, 1, 1]) for sign in (-1, 1)])
    recording = kw.read(write_text(tmp_path, "trc", files.trc_text(np.array([pose] * 3), names)))
    assert_allclose(joint(recording, "left_hip")[0], (-72, -38, 940))
    assert_allclose(joint(recording, "right_wrist")[0], (300, 0, 900))
    assert_allclose(joint(recording, "left_shoulder"), joint(recording, "lsho"))


def test_markers_with_no_pelvis_are_rooted_at_their_centroid(tmp_path):
    assert_allclose(kw.read(write_text(tmp_path, "trc")).layout.root, 0.25)


@pytest.mark.parametrize("dims", [None, ["frame", "track", "node", "xy"]])
def test_sleap_picks_one_animal_and_drops_weak_points(tmp_path, dims):
    path = files.write_sleap(tmp_path, dims=dims)
    female = POINTS[..., :2].copy()
    female[3, 1] = np.nan
    assert_allclose(points_of(kw.read(path, body="1")), female)
    assert_allclose(points_of(kw.read(path, body="male")), POINTS[..., 1:])
    assert "female, male" in kw.read(path).notes[-1]


def test_sleap_goes_on_with_a_renumbered_track(tmp_path):
    pose = POINTS[0, :, :2] + np.arange(12)[:, None, None]
    tracks = np.stack([pose, pose + 5000, pose + 5000, pose], axis=1)
    tracks[6:, :2] = tracks[:7, 2:] = np.nan
    recording = kw.read(files.write_sleap(tmp_path, tracks, [f"track_{i}" for i in range(4)]))
    assert_allclose(points_of(recording)[7:, :4], pose[7:])


def test_hdf5_that_points_to_another_file_is_refused(tmp_path):
    real = files.write_sleap(tmp_path)
    h5py = pytest.importorskip("h5py")
    with h5py.File(tmp_path / "link.h5", "w") as file:
        file["tracks"] = h5py.ExternalLink(str(real), "tracks")
    with pytest.raises(kw.KinewarpError, match="elsewhere"):
        kw.read(tmp_path / "link.h5")


def test_openpose_with_hands_two_people_and_lost_frames(tmp_path):
    body, hand = np.random.default_rng(0).uniform(100, 400, (2, 21, 2))
    weak = np.where(np.arange(18) == 4, 0.03, 0.8)
    frames = {
        frame: [
            {
                "person_id": [-1],
                "pose_keypoints_2d": keypoints(body[:18] + frame, weak),
                "hand_left_keypoints_2d": keypoints(hand),
            },
            {"person_id": [-1], "pose_keypoints_2d": keypoints(body[:18] / 2 + 900)},
        ][:: (-1) ** frame]
        for frame in (0, 1, 2, 4, 5)
    }
    folder = files.write_openpose(tmp_path, frames | {6: []})
    (folder / "report.html").write_text("")
    for number in range(7):
        (folder / f"take_{number:012}_rendered.png").write_bytes(b"")
    assert companions(folder) == sorted(folder.glob("*.json"))
    (recording,) = kw.read_all(tmp_path)
    assert recording.joints[:18] == RIGS["openpose_coco"]
    assert_allclose(joint(recording, "nose")[:, 0] - body[0, 0], [0, 1, 2, np.nan, 4, 5, np.nan])
    assert_allclose(joint(recording, "left_index_finger_tip")[1], hand[8])
    assert np.isnan(joint(recording, "right_wrist")).all()
    assert_allclose(joint(kw.read(folder, body="2"), "nose")[1], body[0] / 2 + 900)


def test_openpose_prefers_three_dimensions_and_parts_videos(tmp_path):
    body = np.random.default_rng(0).uniform(1, 2, (17, 3))
    person = {"pose_keypoints_2d": keypoints(body[:, :2]), "pose_keypoints_3d": keypoints(body)}
    for video in ("cam1", "cam2"):
        files.write_openpose(tmp_path, {0: [person], 1: [person], 2: [person]}, video)
    recordings = kw.read_all(tmp_path).recordings
    assert [each.name for each in recordings] == ["take#cam1", "take#cam2"]
    assert_allclose(points_of(recordings[1]), [body] * 3)


def test_the_real_amc_agrees_with_the_published_positions(shared):
    published = kw.read_all(shared / "data/streams/cmu86.npz").recordings[0]
    recording = kw.read(shared / "formats/asf_amc/86_01.amc")
    for name in published.joints:
        assert_allclose(joint(recording, name), joint(published, name), atol=1e-5)


@pytest.mark.parametrize(
    ("name", "frames", "fps"),
    [
        ("bvh/freebvh.bvh", 69, 30),
        ("bvh/mocapbank.bvh", 455, 30),
        ("bvh/pymo_walk.bvh", 1064, 120),
        ("c3d/trcreader_02.c3d", 100, 120),
        ("trc/trcreader_03.trc", 466, 60),
        ("openpose_json/pose2sim_multi", 100, None),
    ],
)
def test_real_bodies_have_human_proportions(shared, name, frames, fps):
    recording = kw.read(shared / "formats" / name)
    assert (len(recording), recording.fps) == (frames, fps)

    def length(first, second):
        ends = (joint(recording, f"right_{part}") for part in (first, second))
        return np.nanmedian(np.linalg.norm(np.subtract(*ends), axis=1))

    thigh = length("hip", "knee")
    assert 0.75 < length("knee", "ankle") / thigh < 1.3
    assert 0.5 < length("shoulder", "elbow") / thigh < 1.1
    end = "wrist" if "right_wrist" in recording.joints else "hand"
    assert 0.4 < length("elbow", end) / thigh < 0.9


def test_the_same_real_markers_as_c3d_and_trc_lose_the_same_prop(shared):
    c3d, trc = (kw.read(shared / "formats" / name) for name in ("c3d/vicon.c3d", "trc/pyomeca.trc"))
    assert set(c3d.joints) == set(trc.joints)
    assert not any("gauche" in name for name in c3d.joints)
