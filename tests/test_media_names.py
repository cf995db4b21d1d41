"""Trackers and annotators add to a video's name; labels are spelt and stored in several ways."""

import numpy as np
import pytest

import kinewarp as kw
from kinewarp.core.labels import segments_from_indicators, with_usual_spellings
from kinewarp.io.media_names import NameIndex, find_video


@pytest.mark.parametrize(
    "form",
    [
        "{}DLC_resnet50_fieldJan1shuffle1_100000",
        "{}DLC_dlcrnetms5_DLC_ratJan24shuffle1_5000_el_filtered",
        "{}DeepCut_resnet50_courseMay9shuffle1_1030000",
        "{}DLC_HrnetW32_mazeMar3shuffle2_detector_200_snapshot_200",
        "{}_superanimal_topviewmouse_hrnet_w32",
        "labels.v001.000_{}.analysis",
        "{}.mp4.predictions",
        "{}.mp4.240101_120000.predictions",
        "{}_pose_est_v6",
        "day1/{}",
    ],
)
def test_a_video_matches_its_own_tracks_only(form):
    index = NameIndex(form.format(name) for name in ("mouse10", "mouse1", "my_DLC_test", "1"))
    assert index.matches(r"C:\films\Mouse1.MP4") == [1]
    assert index.matches("my_DLC_test.avi") == [2]
    assert index.matches("1_annot") == [3]
    assert index.matches("mouse1_day2.mp4") == index.matches("mouse") == []


def test_folders_tell_equal_names_apart_and_the_rest_is_ambiguous():
    index = NameIndex(["day1/a_pose", "day2/a_pose"])
    assert index.matches("/films/day2/videos/a.mp4") == [1]
    assert index.matches("a.mp4") == [0, 1]


def test_the_video_beside_the_tracks_is_found(tmp_path):
    tracks = "aDLC_resnet50_xshuffle1_1"
    for name in ("a.mp4", "ab.mp4", f"{tracks}_labeled.mp4"):
        (tmp_path / name).touch()
    assert find_video(tmp_path / f"{tracks}.csv") == tmp_path / "a.mp4"
    assert find_video(tmp_path / "b.csv") is None


def test_runs_of_ones_become_segments():
    columns = np.array([[1, 0, 0, 0, 0], [0, 1, 1, np.nan, 1], [0, 0, 1, 1, 0]]).T
    assert segments_from_indicators(["Background", "walk", "sniff"], columns) == [
        kw.Segment(1, 3, "walk"),
        kw.Segment(2, 4, "sniff"),
        kw.Segment(4, 5, "walk"),
    ]


def test_the_commonest_spelling_of_a_label_wins():
    segments = [
        [kw.Segment(0, 1, label) for label in ("rear", "Rear", 3)],
        [kw.Segment(0, 1, "Rear")],
    ]
    labels = [each.label for some in with_usual_spellings(segments) for each in some]
    assert labels == ["Rear", "Rear", 3, "Rear"]
