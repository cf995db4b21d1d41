import numpy as np
import pytest

from kinewarp.core.errors import KinewarpError
from kinewarp.core.vocabulary import joint_name, words_of
from kinewarp.io.bodies import choose_body, follow_bodies
from kinewarp.io.options import ReadOptions
from kinewarp.io.points import tracks_recording
from kinewarp.io.rigs import RIGS, joints_of_rig

SIZES = {
    "kinect_v1": 20,
    "msr": 20,
    "kinect_v2": 25,
    "azure_kinect": 32,
    "openni": 15,
    "mediapipe_pose": 33,
    "mediapipe_hand": 21,
    "coco": 17,
    "coco_wholebody": 133,
    "halpe_26": 26,
    "halpe_68": 68,
    "halpe_136": 136,
    "mpii": 16,
    "openpose_body_25": 25,
    "openpose_body_25b": 25,
    "openpose_body_135": 135,
    "openpose_coco": 18,
    "openpose_mpi": 15,
    "h36m": 17,
    "smpl": 24,
}


@pytest.mark.parametrize("rig", RIGS)
def test_a_rig_has_its_number_of_distinct_canonical_joints(rig):
    joints = joints_of_rig(rig.upper(), "file")
    assert len(set(joints)) == len(joints) == SIZES[rig]
    assert [joint_name(words_of(joint)) for joint in joints] == list(joints)


def follow_body(*arguments):
    bodies, notes = follow_bodies(*arguments)
    (rows,) = bodies.values()
    return rows, notes


def crowd():
    """A large body and a small one cross; each is sometimes lost, and rows come in any order."""
    random = np.random.default_rng(0)
    pose = random.uniform(-0.5, 0.5, (12, 2))
    rows = [
        (frame, who, pose * size + [speed * (frame - 40), 0] + random.normal(0, 0.005, (12, 2)))
        for frame in range(80)
        for who, size, speed in (("big", 1, 0.03), ("small", 0.6, -0.03))
        if not (who == "big" and 10 <= frame < 20) and not (who == "small" and frame % 17 == 3)
    ]
    shuffled = (rows[index] for index in random.permutation(len(rows)))
    frames, who, points = map(np.array, zip(*shuffled, strict=True))
    points[random.random(points.shape[:2]) < 0.2] = np.nan
    return points, frames, who


@pytest.mark.parametrize(("wish", "wanted"), [(None, "big"), ("2", "small")])
def test_bodies_without_usable_ids_are_followed_through_a_crossing(wish, wanted):
    points, frames, who = crowd()
    rows, notes = follow_body(points, frames, np.full(len(who), -1), wish, "file")
    assert sorted(rows) == list(np.flatnonzero(who == wanted))
    assert (np.diff(frames[rows]) > 0).all()
    assert "of 2" in notes[0]


def test_ids_are_followed_by_name():
    points, frames, who = crowd()
    rows, notes = follow_body(points, frames, who, "SMALL", "file")
    assert set(who[rows]) == {"small"}
    assert "followed body small" in notes[0]
    with pytest.raises(KinewarpError, match=r"no body '3'.*big"):
        follow_body(points, frames, who, "3", "file")


def test_a_person_who_gets_a_new_id_stays_one_body():
    rows, _ = follow_body(np.ones((6, 3, 3)), np.arange(6), [4, 4, 4, 9, 9, 9], None, "file")
    assert len(rows) == 6


def test_the_first_body_is_preferred_unless_it_is_seen_much_less():
    assert choose_body(["a", "b"], [95, 100], None, "file")[0] == 0
    assert choose_body(["a", "b"], [50, 100], None, "file")[0] == 1


def tracked(spans, **options):
    """``spans`` gives each id's first frame, stop frame and place."""
    rows = [(n, name, x) for name, (start, stop, x) in spans.items() for n in range(start, stop)]
    frames, ids, places = map(np.array, zip(*rows, strict=True))
    points = places[:, None, None] + np.array([[1.0, 1], [2, 2]])
    return tracks_recording(points, frames, ids, ["nose", "tail"], "file", ReadOptions(**options))


def test_lasting_individuals_are_all_kept_and_passers_by_are_not():
    spans = {"resident": (5, 100, 0), "intruder": (70, 100, 10), "shadow": (8, 10, 20)}
    recording = tracked(spans)
    assert recording.channels[::4] == ("resident/nose.x", "intruder/nose.x")
    np.testing.assert_equal(recording.values[[4, 5, 70], ::4], [[np.nan] * 2, [1, np.nan], [1, 11]])
    assert tracked(spans, body="intruder").channels[::4] == ("nose.x",)
    assert len(tracked(spans, body="all").channels) == 12
    assert tracked({"1": (0, 100, 0), "2": (40, 70, 10)}).channels[::4] == ("nose.x",)


def test_the_fragments_of_a_sleap_track_are_one_animal():
    recording = tracked({"track_0": (0, 200, 0), "track_1": (0, 60, 10), "track_2": (120, 200, 30)})
    assert recording.channels[::4] == ("track_0/nose.x", "track_1/nose.x")
    np.testing.assert_equal(recording.values[[59, 60, 120], 4], [11, np.nan, 31])
