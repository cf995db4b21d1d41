import numpy as np
import pytest

import kinewarp as kw
from kinewarp.evaluation.segment_metrics import score_segments
from kinewarp.features.kinematics import FEATURES, segment_features
from kinewarp.papers.joint_speed import regions_of_interest, speed_segments
from kinewarp.papers.reproductions.precog_clusters import Counts
from kinewarp.papers.reproductions.precog_figures import CLUSTER_TABLES


def test_regions_grow_across_dips_of_three_frames_but_not_four():
    speed = np.zeros(200)
    speed[[10, 11, 15, 20, 60]] = 0.5, 10, 0.5, 0.5, 0.5
    assert regions_of_interest(speed) == [(10, 16)]


@pytest.mark.parametrize(
    ("overlap", "expected"),
    [
        ("half", [(10, 30), (30, 45)]),
        ("trim", [(8, 10), (10, 30), (30, 45)]),
        ("drop", [(10, 30)]),
        ("frame", [(8, 10), (10, 26), (26, 28), (28, 30), (30, 45)]),
    ],
)
def test_the_faster_joint_settles_overlaps(overlap, expected):
    speeds = np.zeros((300, 4))
    speeds[10:30, 2], speeds[8:20, 0], speeds[25:45, 1], speeds[26:28, 1] = 5, 2, 1, 6
    segments = speed_segments(speeds, overlap=overlap)
    assert [(segment.start, segment.stop) for segment in segments] == expected
    assert next(s.dominant for s in segments if s.start == 10) == "right_ankle"


def test_features_of_a_known_pose_and_movement(people):
    """The right forearm points ahead, and the whole body glides sideways at 3 m/s."""
    pose = {joint: np.zeros(3) for joint in people[0].joints}
    for side, x in (("right", 1), ("left", -1)):
        heights = {"shoulder": 3, "elbow": 2, "wrist": 1, "hip": 0, "knee": -1, "ankle": -2}
        pose |= {f"{side}_{part}": np.array([x, y, 0]) for part, y in heights.items()}
    pose["right_wrist"] = np.array([1, 2, 1])
    points = np.array(list(pose.values())) + np.arange(7)[:, None, None] * np.array([0.1, 0, 0])
    clip = kw.Recording(points, 30, list(pose))

    def described(features, parts=1):
        return segment_features(clip.layout.arrange(clip.values), clip.layout, 30, features, parts)

    np.testing.assert_allclose(described("speed+angles"), [3, 3, 3, 3, 90, 180, 180, 180])
    np.testing.assert_allclose(described("relative_speed"), 0, atol=1e-9)
    np.testing.assert_allclose(described("axis_speed", 4), [3, 0, 0] * 16)
    np.testing.assert_allclose(described("relative_position")[:3], [1, 2, 1])
    np.testing.assert_allclose(described("orientation")[:6], [0, -1, 0, 0, 0, 1], atol=1e-9)
    np.testing.assert_allclose(described("euler_angles")[:6], [0, 0, 0, -90, 0, 0], atol=1e-6)
    assert len(described("+".join(FEATURES))) == 100


@pytest.mark.parametrize("method", ["jardim", "jardim-dtw"])
@pytest.mark.parametrize("groups", [2, None])
def test_the_paper_s_pipeline_finds_punches_and_kicks(method, groups):
    people = [kw.generate(8, actions=["punch", "kick"], noise=0, seed=seed) for seed in range(3)]
    found = kw.discover(people, method=method, groups=groups)
    assert score_segments(found.segments, [p.annotations for p in people]).labelled_f1 > 0.9
    assert [s.label for s in found.model.spot(people[0])] == [s.label for s in found.segments[0]]


def test_it_asks_for_wrists_and_ankles(people):
    with pytest.raises(kw.KinewarpError, match=r"generated_0.*right_ankle"):
        kw.segment(people[0].select(["*wrist*", "*elbow*"]), method="jardim")


def test_the_printed_tables_add_up_and_give_their_accuracy():
    for table in CLUSTER_TABLES:
        np.testing.assert_allclose(Counts.printed(table).shares.sum(axis=1), 100, atol=0.02)
    assert Counts.printed(CLUSTER_TABLES[0]).accuracy == pytest.approx(100 * 52 / 60, abs=0.01)
