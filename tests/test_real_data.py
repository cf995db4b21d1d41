"""Checks on public recordings. They run where that data lies beside the project."""

import json
from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import kinewarp as kw
from kinewarp.core.typing import no_progress
from kinewarp.papers.datasets import load_kth, load_precog
from kinewarp.papers.neighbour_methods import Centres
from kinewarp.papers.reproductions.precog import precog
from kinewarp.papers.reproductions.precog_clusters import cluster_counts
from kinewarp.papers.reproductions.precog_figures import CLUSTER_TABLES


def test_discover_on_precog(run, shared):
    folder = shared / "data/precog"
    told = run("discover", folder, "--fps", 30, "-o", "out").stderr
    assert [line.split(":")[0] for line in told.splitlines() if "all zeros" in line] == [
        "Skipped Seq2_10.csv",
        "Skipped Seq4_10.csv",
    ]
    scores = json.loads(run("evaluate", "out/segments.csv", "--truth", folder, "--json").stdout)
    assert scores["segment_f1"] >= 0.90
    assert scores["labelled_f1"] >= 0.85
    found = kw.read_segments("out/segments.csv", kw.read_all(folder, fps=30).recordings)
    assert all(a.stop <= b.start for some in found for a, b in pairwise(some))


def test_precog_clips_are_recognised_turned_and_at_another_rate(shared):
    clips = kw.read_all(shared / "data/clips/precog.npz").recordings
    labels = np.array([clip.annotations[0].label for clip in clips])
    taught = np.array([clip.subject < "s07" for clip in clips])
    model = kw.train(
        [clip for clip, used in zip(clips, taught, strict=True) if used], labels[taught]
    )
    answers = np.array(model.classify(clips))
    assert (answers == labels)[~taught].mean() > 0.85
    turn = Rotation.from_euler("y", 90, degrees=True).as_matrix()
    changed = [
        c.replace(values=c.values.repeat(2, axis=0).reshape(-1, 20, 3) @ turn) for c in clips
    ]
    assert (model.classify(changed) == answers).mean() > 0.98


@pytest.mark.parametrize(
    ("name", "channels", "joints", "fps"),
    [
        ("kinect_v2/kinect_recorder_test1.csv", 75, 25, 30),
        ("kinect_v2/krajjat_ainhoa.tsv", 63, 21, 16),
        ("kinect_v1/utkinect_joints_s01_e01.txt", 60, 0, 0),
        ("mediapipe/envision_body.csv", 99, 33, 30),
        ("deeplabcut/bsoid_clip1.csv", 12, 6, 0),
        ("phyphox/pendulum_Raw_Data.csv", 4, 0, 100),
        ("sensorlogger/TotalAcceleration.csv", 3, 0, 100),
        ("phone_csv_other/running.csv", 3, 0, 20),
    ],
)
def test_tables_from_other_producers(shared, name, channels, joints, fps):
    recording = kw.read(shared / "formats" / name)
    assert (len(recording.channels), len(recording.joints)) == (channels, joints)
    assert round(recording.fps or 0) == fps


def test_the_second_paper_s_method_on_precog(shared):
    recordings = load_precog(shared / "data/precog")
    truth = [recording.annotations for recording in recordings]
    assert 55 < cluster_counts(recordings, truth, CLUSTER_TABLES[-1], Centres(), 0).accuracy < 68
    results = precog(shared / "data/precog", 0, no_progress)
    cutting, readings = next(results), next(results)
    assert 70 < cutting.rows[1][7] < cutting.rows[2][7]
    assert min(readings.rows, key=lambda row: row[-1]) is readings.rows[0]


def test_kth_videos_are_cut_at_their_published_ranges(shared):
    clips = load_kth(shared / "formats/video")
    assert [len(clip) for clip in clips[:4]] == [108, 92, 60, 24]
    assert (len(clips), clips[0].values.shape[1], clips[0].fps) == (12, 258, 25)


def test_every_set_of_a_lift_is_spotted_in_new_people(shared):
    path = shared / "data/streams/barbell.npz"
    recordings = kw.read_all(path).recordings
    with np.load(path) as arrays:
        is_taught = arrays["split"] == "train"
    taught, new = ([recordings[i] for i in np.flatnonzero(s)] for s in (is_taught, ~is_taught))
    model = kw.train(taught, [each.annotations for each in taught])
    for recording in new:
        assert [each.label for each in model.spot(recording)] == [recording.annotations[0].label]
