"""Time budgets, transitions and the other exports have the right values."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import kinewarp as kw
from kinewarp.io.exporting import FORMATS
from kinewarp.io.label_files.ethogram import label_colours
from kinewarp.io.segment_table import read_rows
from kinewarp.store.recordings import LazyRecording, metadata_of

VALUES = np.random.default_rng(0).normal(size=(200, 2))
TAKE = kw.Recording(VALUES, 10, ["a", "b"], name="take")
BOUTS = [
    kw.Segment(20, 40, "walk", repetitions=3),
    kw.Segment(40, 50, "rear"),
    kw.Segment(90, 130, "walk", repetitions=5),
    kw.Segment(150, 160, "walk"),
]
PAUSED = kw.Recording(VALUES, channels=["a", "b"], times=np.r_[0:100, 700:800] / 10, name="take")


def test_the_time_budget_counts_only_tracked_time_and_lists_absent_labels():
    values = VALUES.copy()
    values[160:] = values[20:30] = np.nan
    recordings = [TAKE.replace(values=values), TAKE.replace(name="still")]
    budget = kw.summarise(recordings, [BOUTS, []]).set_index(["recording", "label"])
    assert budget.loc["take", "walk"].to_dict() == pytest.approx(
        {"count": 3, "total_s": 7, "mean_s": 7 / 3, "shortest_s": 1, "longest_s": 4}
        | {"total_frames": 70, "repetitions": 8, "share": 6 / 15, "latency_s": 2, "tracked_s": 15}
    )
    assert budget.loc["still", "rear"][["count", "total_s", "share"]].tolist() == [0, 0, 0]
    assert np.isnan(budget.loc["still", "rear"]["latency_s"])


def test_bins_split_the_time_and_count_a_bout_where_it_starts():
    bins = kw.summarise([TAKE], [BOUTS], bin_seconds=6).query("label == 'walk'")
    assert bins.bin_stop_s.tolist() == [6, 12, 18, 20]
    assert bins["count"].tolist() == [1, 1, 1, 0]
    assert bins.total_s.tolist() == [2, 3, 2, 0]
    assert bins.total_frames.tolist() == [20, 30, 20, 0]
    assert bins.share.tolist() == pytest.approx([2 / 6, 3 / 6, 2 / 6, 0])
    assert bins.latency_s.tolist()[:3] == [2, 3, 3]


def test_without_a_rate_the_share_is_of_frames():
    budget = kw.summarise([TAKE.replace(fps=None)], [BOUTS])
    assert budget.share.tolist() == pytest.approx([0.05, 0.35])
    assert budget.total_s.isna().all()


def test_a_recording_whose_file_is_gone_has_durations_but_no_share():
    def load():
        raise kw.KinewarpError("take: is gone.")

    budget = kw.summarise([LazyRecording(metadata_of(TAKE), len(TAKE), load)], [BOUTS])
    assert budget.total_s.tolist() == [1, 7]
    assert budget.share.isna().all()


def test_transitions_count_what_follows_what():
    assert kw.transitions([TAKE], [BOUTS[::-1]]).to_numpy().tolist() == [
        ["take", "rear", "walk", 1, 1.0],
        ["take", "walk", "rear", 1, 0.5],
        ["take", "walk", "walk", 1, 0.5],
    ]


@pytest.mark.parametrize("name", ["segments", "json", "elan", "boris", "audacity", "webvtt"])
def test_a_segment_that_ends_before_a_pause_ends_there(tmp_path, name):
    segments = [[kw.Segment(50, 100, "a"), kw.Segment(100, 120, "b")]]
    path = kw.write_segments(tmp_path / f"take{FORMATS[name].suffix}", [PAUSED], segments, to=name)
    assert [row.seconds for row in read_rows(path)] == [(5, 10), (70, 72)]
    assert kw.read_segments(path, [PAUSED]) == segments


def test_a_pause_is_in_no_duration_and_old_tables_that_span_one_open(tmp_path):
    budget = kw.summarise([PAUSED], [[kw.Segment(50, 100, "a"), kw.Segment(90, 120, "b")]])
    assert budget.total_s.tolist() == pytest.approx([5, 3])
    assert budget.tracked_s.tolist() == pytest.approx([20, 20])
    (tmp_path / "a.csv").write_text(
        "recording,start_frame,stop_frame,start_s,stop_s\ntake,50,100,5,70"
    )
    assert kw.read_segments(tmp_path / "a.csv", [PAUSED]) == [[kw.Segment(50, 100)]]


def test_zero_one_columns_keep_overlaps_and_are_the_same_in_every_file(tmp_path):
    recordings = [TAKE, TAKE.replace(name="still")]
    segments = [[kw.Segment(0, 3, "walk"), kw.Segment(2, 4, "=sniff")], [kw.Segment(0, 9, "walk")]]
    kw.write_segments(tmp_path, recordings, segments, to="onehot")
    lines = (tmp_path / "take.csv").read_text().splitlines()
    assert lines[:4] == [
        "frame,time_s,'=sniff,walk",
        "0,0.0000,0,1",
        "1,0.1000,0,1",
        "2,0.2000,1,1",
    ]
    assert (tmp_path / "still.csv").read_text().startswith(lines[0])
    assert kw.read_segments(tmp_path, recordings) == segments


def test_a_boris_project_links_the_video_and_keeps_touching_bouts_apart(tmp_path):
    (tmp_path / "m1.mp4").touch()
    tracks = TAKE.replace(path=str(tmp_path / "m1DLC_resnet50_aJan1shuffle1_10.csv"))
    segments = [[kw.Segment(0, 10, "walk"), kw.Segment(10, 30, "walk")]]
    path = kw.write_segments(tmp_path / "a.boris", [tracks], segments)
    observation = json.loads(path.read_text())["observations"]["take"]
    assert Path(observation["file"]["1"][0]).name == "m1.mp4"
    assert [event[0] for event in observation["events"]] == [0, 0.999, 1, 3]
    assert kw.read_segments(path, [tracks]) == segments


def test_the_best_guess_has_a_column_only_when_there_is_one(tmp_path):
    segments = [[kw.Segment(0, 9, "unknown", 0.2, best_guess="wave"), kw.Segment(9, 20, "a")]]
    path = kw.write_segments(tmp_path / "a.csv", [TAKE], segments)
    assert path.read_text().splitlines()[0].endswith("label,score,best_guess")
    assert kw.read_segments(path, [TAKE]) == segments


@pytest.mark.parametrize("name", ["segments", "frames", "onehot", "summary", "transitions"])
def test_csv_with_accents_is_marked_for_excel(tmp_path, name):
    for label, mark in (("léchage", True), ("lick", False)):
        segments = [[kw.Segment(0, 9, label), kw.Segment(9, 20, label)]]
        content = kw.write_segments(tmp_path / "a.csv", [TAKE], segments, to=name).read_bytes()
        assert content.startswith(b"\xef\xbb\xbf") == mark
        assert label in content.decode("utf-8-sig")


def test_the_ethogram_draws_each_label_for_its_time(tmp_path):
    pixels = np.asarray(Image.open(kw.write_segments(tmp_path / "a.png", [TAKE], [BOUTS])))
    widths = {
        label: (pixels[..., :3] == tuple(bytes.fromhex(colour[1:]))).all(axis=2).any(axis=0).sum()
        for label, colour in label_colours(["rear", "walk"]).items()
    }
    assert widths["walk"] / widths["rear"] == pytest.approx(7, rel=0.05)
    drawing = kw.write_segments(tmp_path / "a.svg", [TAKE], [[kw.Segment(0, 9, "$<b>$")]])
    assert "$&lt;b&gt;$" in re.findall(r">([^<]+)</text>", drawing.read_text("utf-8"))


def test_convert_summarises_over_time(run):
    kw.write_recordings("take.csv", TAKE.replace(annotations=BOUTS))
    run("convert", "take.csv", "-o", "bins.csv", "--bin", 10)
    assert Path("bins.csv").read_text().splitlines()[2].startswith("take,0.0000,10.0000,walk,2,3.0")
    run("convert", "take.csv", "-o", "a.eaf", "--bin", 10, "--to", "elan", code=2)


def test_a_summary_of_several_raters_keeps_them_apart(run):
    Path("m1.csv").write_text("rater,start_s,stop_s,label\nann,1,3,rear\nbob,2,3,rear\n")
    run("convert", "m1.csv", "--to", "summary", "-o", "budget.csv")
    rows = [line.split(",")[:4] for line in Path("budget.csv").read_text().splitlines()[1:]]
    assert rows == [["m1 (ann)", "rear", "1", "2.0000"], ["m1 (bob)", "rear", "1", "1.0000"]]


def test_the_video_shows_each_frame_s_points_and_labels(run):
    av = pytest.importorskip("av")
    with av.open("m1.mov", "w") as container:
        stream, sound = container.add_stream("mpeg4", 10), container.add_stream("aac", 8000)
        stream.width, stream.height = 320, 240
        for _ in range(20):
            container.mux(stream.encode(av.VideoFrame.from_image(Image.new("RGB", (320, 240)))))
        silence = av.AudioFrame.from_ndarray(np.zeros((2, 16000), "f4"), "fltp", "stereo")
        silence.sample_rate = 8000
        container.mux([*stream.encode(), *sound.encode(silence), *sound.encode()])
    x = 60 + 10.0 * np.arange(20)
    points = np.column_stack([x, 0 * x + 100, x - 30, 0 * x + 140])
    tracks = kw.Recording(points, channels=["nose.x", "nose.y", "tail.x", "tail.y"])
    kw.write_recordings("m1_tracks.csv", tracks)
    Path("bouts.csv").write_text("start_s,stop_s,label\n1,1.5,rear\n")  # the video gives the rate
    run("convert", "m1_tracks.csv", "--labels", "bouts.csv", "-o", "check.mp4")
    with av.open("check.mp4") as container:
        assert len(container.streams.audio) == 1
        frames = list(container.decode(video=0))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(20) / 10, abs=0.01)
    pictures = [frame.to_ndarray(format="rgb24") for frame in frames]
    assert all(
        each[100, int(at), 2] > 150 > each[100, int(at) + 10, 2]
        for each, at in zip(pictures, x, strict=True)
    )
    assert [n for n, each in enumerate(pictures) if each[6:16, 6:30].mean() > 50] == [
        *range(10, 15)
    ]
    assert "one of the inputs" in run("convert", "m1_tracks.csv", "-o", "m1.mov", code=1).stderr
