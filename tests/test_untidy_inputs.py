"""Label files and tables as other labs write them, each with its right reading."""

import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kinewarp as kw

SECONDS = np.arange(600) / 30
BOUTS = [(30, 75, "rear"), (120, 180, "groom")]
TABLE = pd.DataFrame(BOUTS, columns=["start_frame", "stop_frame", "action"])
LINES = ["none"] * 30 + ["rear"] * 45 + ["none"] * 45 + ["groom"] * 60 + ["none"] * 420
LABEL_FILES = {
    "mouse.csv.gz": gzip.compress(TABLE.to_csv(index=False).encode()),
    "mouse.txt": "\n".join(LINES).encode(),
    "mouse.tsv": "\n".join(["Behaviour", *LINES, ""]).encode(),
    "mouse.csv": b"time,label,status\n1,rear,START\n2.5,rear,STOP\n4,groom,START\n6,groom,STOP\n",
    "mouse.dat": b"Frame;Edge;What;t\n30;begin;rear;1\n75;end;rear;2\n120;begin;groom;4\n"
    b"180;end;groom;6\n",
}


def bouts_in(path):
    recording = kw.Recording(np.sin(SECONDS), fps=30, name="mouse")
    (segments,) = kw.read_segments(path, [recording], background="none")
    return [(each.start, each.stop, each.label) for each in segments]


def read_table(tmp_path, columns, **options):
    pd.DataFrame(columns).to_csv(tmp_path / "take.csv", index=False)
    return kw.read(tmp_path / "take.csv", **options)


def accelerometer(name="acc", scale=1.0, phase=0.0):
    tilt = 0.5 * np.sin((3 + phase) * SECONDS + phase)
    noise = np.random.default_rng(int(phase)).normal(0, 0.15, (3, len(SECONDS)))
    axes = scale * (np.array([np.sin(tilt), 0 * tilt, np.cos(tilt)]) + noise)
    return {f"{name}_{axis}": values for axis, values in zip("xyz", axes, strict=True)}


@pytest.mark.parametrize("name", LABEL_FILES)
def test_label_files_give_the_same_bouts_alone_and_in_a_folder(tmp_path, name):
    (tmp_path / name).write_bytes(LABEL_FILES[name])
    assert bouts_in(tmp_path / name) == bouts_in(tmp_path) == BOUTS


def test_labels_in_parquet(tmp_path):
    pytest.importorskip("pyarrow")
    TABLE.to_parquet(tmp_path / "mouse.parquet")
    assert bouts_in(tmp_path / "mouse.parquet") == bouts_in(tmp_path) == BOUTS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("start_ms,end_ms,label\n1.0,2.5,rear\n4.0,6.0,groom\n", "If the times are seconds"),
        ("start,end,label\n00:00:01:00,00:00:02:15,rear\n", "is a timecode"),
        ("time,label,edge\n1,a,start\n2,a,stop\n3,a,start\n", "line 4: this bout lacks"),
    ],
)
def test_doubtful_label_times_are_refused_with_their_cause(tmp_path, text, cause):
    (tmp_path / "mouse.csv").write_text(text)
    with pytest.raises(kw.KinewarpError, match=cause):
        bouts_in(tmp_path / "mouse.csv")


def test_a_rate_that_agrees_with_the_clock_keeps_its_gaps(tmp_path):
    columns = {"time_s": SECONDS + 10 * (SECONDS >= 10), **accelerometer()}
    assert read_table(tmp_path, columns, fps=30).frame_at(21) == 330
    assert read_table(tmp_path, columns, fps=60).frame_at(5) == 300


def test_tracks_sorted_by_id_stand_side_by_side(tmp_path):
    frames = np.r_[40:300, 360:700]
    rows = [(f, n, 100 * n + np.sin(f / 9), np.cos(f / 7)) for n in (1, 2) for f in frames]
    recording = read_table(tmp_path, pd.DataFrame(rows, columns=["frame", "id", "x", "y"]))
    assert recording.values.shape == (700, 4)
    assert np.flatnonzero(np.isfinite(recording.values).all(axis=1)).tolist() == frames.tolist()


@pytest.mark.parametrize("counts_a_g", [64, 256, 4096, 16384])
def test_accelerometers_in_raw_counts_are_no_skeleton(tmp_path, counts_a_g):
    columns = {}
    for phase, name in enumerate(["left_wrist", "right_hip", "left_ankle"]):
        columns |= accelerometer(name, counts_a_g, phase)
    assert read_table(tmp_path, columns).joints == ()


def test_battery_and_place_are_no_features_under_longer_names(tmp_path):
    names = ["battery_v", "watchBatteryLevel", "speed_gps", "locationLatitude_WGS84"]
    columns = accelerometer() | {name: 4 + np.cos(SECONDS) for name in names}
    assert read_table(tmp_path, columns).channels == ("acc_x", "acc_y", "acc_z")


def test_accents_do_not_split_a_joint_s_name():
    recording = kw.Recording(np.ones((5, 3, 2)), channels=["Géno", "tête", "Épaule"])
    assert recording.joints == ("géno", "tête", "épaule")


def test_three_joints_far_from_the_camera_stay_a_skeleton(tmp_path):
    columns = {
        f"{name}_{axis}": centre + 200 * np.sin((1 + n) * SECONDS + place)
        for n, name in enumerate(["head", "left_hand", "right_hand"])
        for place, (axis, centre) in enumerate(zip("xyz", (0, 0, 2048), strict=True))
    }
    assert len(read_table(tmp_path, columns).joints) == 3


def sensor_session(repeats):
    """Rolls and turns of one second, with rests between them."""
    swing, rest = np.sin(np.linspace(0, 2 * np.pi, 50))[:, None], np.zeros((100, 6))
    actions = {"roll": swing * [0, 3, 0, 3, 0, 0], "turn": swing * [3, 0, 0, 0, 0, 3]}
    parts = [part for action in actions.values() for part in (rest, action)] * repeats + [rest]
    values = np.concatenate(parts) + np.array([0, 0, 9.81, 0, 0, 0])
    values += np.random.default_rng(repeats).normal(0, 0.02, values.shape)
    marks = [
        kw.Segment(100 + 150 * n, 150 + 150 * n, [*actions][n % 2]) for n in range(2 * repeats)
    ]
    names = [f"{sensor}_{axis}" for sensor in ("acc", "gyro") for axis in "xyz"]
    return kw.Recording(values, 50, names, annotations=marks)


@pytest.mark.parametrize("factor", [57.3, 1 / 57.3])
def test_a_unit_that_shows_late_holds_from_the_start_of_a_file(factor):
    taught, new = sensor_session(3), sensor_session(4)
    model = kw.train([taught[each] for each in taught.annotations], ["roll", "turn"] * 3)
    with pytest.warns(kw.KinewarpWarning, match="another unit"):
        found = model.spot(new.replace(values=new.values * np.repeat([1, factor], 3)))
    assert [each.label for each in found] == ["roll", "turn"] * 4


def test_a_model_s_channel_is_read_even_where_it_looks_like_a_flag(tmp_path):
    taught = sensor_session(2)
    taught = kw.Recording(
        np.c_[taught.values, np.abs(taught.values[:, 0])], 50, [*taught.channels, "trigger"]
    )
    model = kw.train([taught], [sensor_session(2).annotations])
    table = pd.DataFrame(taught.values[100:150], columns=taught.channels).assign(trigger=0)
    table.to_csv(tmp_path / "roll.csv", index=False)
    assert "trigger" not in kw.read(tmp_path / "roll.csv").channels
    assert kw.Archive(tmp_path / "roll.csv", fps=50).classify(model)[0][0].label == "roll"


def test_a_review_of_format_1_gets_the_file_s_frames_and_keeps_its_channels(tmp_path):
    frames = np.r_[40:300, 360:700]
    columns = accelerometer() | {"inzone": (SECONDS > 10) * 1}
    pd.DataFrame({"frame": frames} | columns).to_csv(tmp_path / "take.csv", index=False)
    content = json.loads(
        (Path(__file__).parent / "stored/studio_format_1/review/studio.json").read_text()
    )
    origin = {"name": "take", "path": "take.csv", "member": "", "frames": 600, "fps": 30.0}
    content |= {
        "channels": list(columns),
        "recordings": [origin | {"seconds": 20.0, "wishes": {"fps": 30.0}}],
        "segments": [[0, 0, 300, 350, 0, 0, "confirmed", 1.0, None]],
    }
    (tmp_path / "studio.json").write_text(json.dumps(content))
    for _ in range(2):
        review = kw.Review(tmp_path)
        assert [(mark.start, mark.stop) for mark in review.state.live] == [(400, 450)]
        assert review.recordings.recording(0).values.shape == (700, 4)
