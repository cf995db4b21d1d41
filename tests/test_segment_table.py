import os

import numpy as np
import pytest

import kinewarp as kw
from kinewarp.io.output import write_file

TAKE = kw.Recording(np.arange(100.0), fps=20, name="day/take")


@pytest.mark.parametrize("label", ["=1+1", "'=x", "@a", "-1", 'a,"b"\nc', "<b>", "波", "'tis"])
def test_labels_stay_text_and_come_back(tmp_path, label):
    segments = [[kw.Segment(10, 30, label, 0.5)]]
    kw.write_segments(tmp_path / "s.csv", [TAKE], segments)
    lines = (tmp_path / "s.csv").read_text("utf-8-sig").splitlines()
    assert lines[0] == "recording,start_frame,stop_frame,start_s,stop_s,label,score"
    assert lines[1].startswith("day/take,10,30,0.5000,1.5000,")
    assert lines[1].split(",")[5][0] not in "=@"
    assert kw.read_segments(tmp_path / "s.csv", [TAKE]) == segments


@pytest.mark.parametrize(
    "text",
    [
        "recording,start_frame,stop_frame,label\nday/take,10,30,a",
        "My labels\r\n\r\nLabel;Recording;Start_s;Stop_s\r\n;;;\r\na;day\\Take.csv;0,5;1,5\r\n",
        "recording\tstart_frame\tstop_frame\tstart_s\tstop_s\tlabel\nday/take\t\t\t.5\t1.5\ta",
    ],
)
def test_frames_or_seconds_are_enough(tmp_path, text):
    (tmp_path / "s.csv").write_bytes(text.encode())
    assert kw.read_segments(tmp_path / "s.csv", [TAKE]) == [[kw.Segment(10, 30, "a")]]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("other,1,5,,,a", "no recording is called 'other'"),
        ("day/take,90,103,,,a", "has 100 frames"),
        ("day/take,5,5,,,a", "empty"),
        ("day/take,x,5,,,a", "plain number"),
        ("day/take,10,30,0.5,2.5,a", "disagree"),
        ("day/take,,,,,a", "no start_frame"),
    ],
)
def test_bad_rows_are_named(tmp_path, row, cause):
    (tmp_path / "s.csv").write_text(f"recording,start_frame,stop_frame,start_s,stop_s,label\n{row}")
    with pytest.raises(kw.KinewarpError, match=f"s.csv, line 2.*{cause}"):
        kw.read_segments(tmp_path / "s.csv", [TAKE])


def test_only_our_own_unedited_files_are_replaced(tmp_path):
    path = tmp_path / "out"
    path.write_bytes(b"theirs")
    with pytest.raises(kw.KinewarpError, match="already exists"):
        write_file(path, b"ours")
    write_file(path, b"ours", force=True)
    write_file(path, b"ours again")
    path.write_bytes(b"corrected")
    with pytest.raises(kw.KinewarpError, match="edited"):
        write_file(path, b"ours")
    assert path.read_bytes() == b"corrected"


@pytest.mark.parametrize("successes", [0, 1])
def test_a_failed_write_leaves_the_old_file_whole_and_ours(tmp_path, monkeypatch, successes):
    write_file(tmp_path / "out", b"old")
    calls = []

    def fill_up(descriptor):
        calls.append(descriptor)
        if len(calls) == successes + 1:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_up)
    with pytest.raises(kw.KinewarpError, match="No space"):
        write_file(tmp_path / "out", b"new")
    assert (tmp_path / "out").read_bytes() == b"old"
    assert not list(tmp_path.rglob("*.part"))
    write_file(tmp_path / "out", b"new")


@pytest.mark.parametrize("segments", [[], [kw.Segment(0, 2)], [[], []]])
def test_segments_that_do_not_fit_the_recordings_are_refused(tmp_path, segments):
    with pytest.raises(kw.KinewarpError, match="a list of segments for each"):
        kw.write_segments(tmp_path / "x.csv", [kw.Recording([[0.0], [1.0]])], segments)
