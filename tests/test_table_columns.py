"""Which columns are motion, labels and time, and where each row lies."""

import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from table_samples import JOINTS, deeplabcut, moving, numbered, text_of, vicon
from test_other_producers import ROWS, VALUES, XYZ, table

import kinewarp as kw
from kinewarp.io.reading import find_sources

ACCELERATION = tuple(XYZ.split(","))
POSE = [f"{joint}_{axis}" for joint in JOINTS for axis in "xyz"]


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, **options):
        (tmp_path / "take.csv").write_text(text, encoding="utf-8")
        return kw.read(tmp_path / "take.csv", **options)

    return write_and_read


def spans(recording):
    return [(each.start, each.stop, each.label) for each in recording.annotations]


def lost(recording):
    return np.flatnonzero(np.isnan(recording.values).all(axis=1)).tolist()


KEPT = [3, 4, 5, 8, 9, 10, 11]
POINTS = moving(4)
NUMBERED = {
    "wide": text_of(["frame", *POSE], *(numbered(POINTS)[n] for n in KEPT)),
    "timed": text_of(
        ["frame", "time", *POSE], *(numbered(POINTS, lambda n: n / 25)[n] for n in KEPT)
    ),
    "a row a joint": text_of(
        ["frame", "joint", *"xyz"],
        *([n, joint, *POINTS[n, place]] for n in KEPT for place, joint in enumerate(JOINTS)),
    ),
    "SLEAP": text_of(["track", "frame_idx", *POSE], *(["a", *numbered(POINTS)[n]] for n in KEPT)),
    "Anipose": text_of([*POSE, "fnum"], *([*POINTS[n].ravel(), n] for n in KEPT)),
    "Vicon": vicon("Trajectories", 25, JOINTS, list("XYZ"), "mm", POINTS[:0]).rstrip()
    + "\n"
    + text_of(*([n + 1, 0, *POINTS[n].ravel()] for n in KEPT)),
}


@pytest.mark.parametrize("layout", NUMBERED)
def test_left_out_rows_are_gaps(read, layout):
    recording = read(NUMBERED[layout])
    assert lost(recording) == [0, 1, 2, 6, 7]
    assert_allclose(recording.values[KEPT], POINTS[KEPT].reshape(len(KEPT), -1))
    assert recording.fps is None or recording.seconds_at(8) == pytest.approx(8 / 25)


def test_deeplabcut_s_left_out_rows_are_gaps(read):
    lines = deeplabcut({"ann": POINTS}).splitlines(keepends=True)
    assert lost(read("".join(lines[:3] + [lines[3 + n] for n in KEPT]))) == [0, 1, 2, 6, 7]


def test_labels_keep_their_frames_across_gaps(read):
    def row(n, values):
        return f"{1 + n + 5 * (n >= 50)},{values},{'rear' * (40 <= n < 60)}"

    assert spans(read(table(f"frame,{XYZ},label", row))) == [(40, 65, "rear")]


@pytest.mark.parametrize(
    ("header", "number"),
    [
        ("frame", lambda n: 5_000_000 + n),  # a camera's count since it was switched on
        ("frame", lambda n: n % 40),
        ("frame", lambda n: 9999 if n == 50 else "" if n == 70 else n),
        ("packet", lambda n: 700 + n),
        ("time,frame", lambda n: f"{n / 50},{700 + n}"),
    ],
)
def test_other_numbers_move_no_row(read, header, number):
    assert_allclose(read(table(f"{header},{XYZ}", lambda n, v: f"{number(n)},{v}")).values, VALUES)


@pytest.mark.parametrize(
    ("step", "unit", "fps"), [(1, "ms", 1000), (1000, "ms", 1), (0.5, "ms", 2000), (10**6, "us", 1)]
)
def test_a_unit_of_time_that_cannot_be_told_is_asked_for(read, step, unit, fps):
    text = table(f"time,{XYZ}", lambda n, v: f"{n * step},{v}")
    assert read(text).fps is None
    assert any("unclear" in note and "--time-column" in note for note in read(text).notes)
    assert read(text, time_column=f"time:{unit}").fps == pytest.approx(fps)


def test_a_rate_that_contradicts_the_clock_is_told(read):
    text = table(f"time,{XYZ}", lambda n, v: f"{n / 50},{v}")
    assert any("contradicts" in note and "50 fps" in note for note in read(text, fps=30).notes)
    assert not any("contradicts" in note for note in read(text, fps=50).notes)


@pytest.mark.parametrize("odd", [1.7, 57, 1e6, -5, "error"])
def test_one_odd_confidence_changes_no_other_point(read, odd):
    cells = np.concatenate([POINTS[..., :2], np.full((12, 4, 1), 0.9)], axis=2).astype(object)
    cells[3, 1, 2], cells[7, 2, 2] = 0.3, odd
    gaps = np.isnan(read(deeplabcut({"ann": cells})).values[:, ::2])
    gaps[7, 2] = False
    assert np.argwhere(gaps).tolist() == [[3, 1]]


def test_the_cut_off_is_named_and_can_be_lowered(tmp_path):
    cells = np.concatenate([POINTS[..., :2], np.full((12, 4, 1), 0.4)], axis=2)
    (tmp_path / "take.csv").write_text(deeplabcut({"ann": cells}))
    with pytest.raises(kw.KinewarpError, match=r"below 0\.6.*--confidence"):
        kw.read_all(tmp_path)
    assert np.isfinite(kw.read_all(tmp_path, confidence=0.3).recordings[0].values).all()


NOT_MOTION = {
    "N": lambda n: n // 45,
    "phase": lambda n: 0.5 if n == 7 else n // 45,
    "node": lambda _: 1600,
    "watch": lambda _: 3,
    "cnt": lambda n: (200 + n) % 256,
    "strides": lambda n: n // 7,
    "Steps": lambda n: n % 3,
    "in_zone": lambda n: n % 2,
    "valid": lambda n: n > 3,
    "y_pred": lambda n: n % 5,
    "walk_proba": lambda n: n % 7 / 7,
    "Probability_attack": lambda n: n % 7 / 7,
    "Latitude,Longitude": lambda n: f"{50 + n / 9},{8 - n / 9}",
    "north,east": lambda n: f"{50.1 + n * 1e-6},{8.2 - n * 2e-6}",
}


@pytest.mark.parametrize("name", NOT_MOTION)
def test_what_is_not_motion_is_set_aside(read, name):
    recording = read(table(f"{XYZ},{name}", lambda n, v: f"{v},{NOT_MOTION[name](n)}"))
    assert (recording.channels, recording.annotations) == (ACCELERATION, [])


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        ("pressure", lambda _: 0),
        ("tilt (deg)", lambda n: n // 45),
        ("s1,s2", lambda n: f"{n * 7 % 13},512"),
        ("mag_x,mag_y", lambda n: f"{n // 30},4"),
        ("lux", lambda n: n * 7 % 13),
    ],
)
def test_a_sensor_at_rest_is_still_motion(read, names, cells):
    recording = read(table(f"{XYZ},{names}", lambda n, v: f"{v},{cells(n)}"))
    assert recording.channels == (*ACCELERATION, *names.split(","))


def test_a_column_that_is_asked_for_is_a_channel(read):
    text = table(f"{XYZ},N,status", lambda n, v: f"{v},{n // 45},1")
    assert read(text, channels=["acc", "N", "status"]).channels == (*ACCELERATION, "N", "status")


@pytest.mark.parametrize(("gravity", "swing"), [(1, 0.5), (9.81, 0.01), (1000, 0.4), (0, 1)])
def test_accelerometers_named_like_joints_are_no_skeleton(read, gravity, swing):
    random = np.random.default_rng(0)
    waves = np.sin(np.arange(ROWS)[:, None] * random.uniform(0.2, 0.5, 12) + random.random(12))
    values = (gravity or 1) * swing * waves + gravity * np.tile([0, 0.6, 0.8], 4)
    for recording in (read(text_of(POSE, *values.round(4))), kw.Recording(values, 30, POSE)):
        assert not recording.joints
        assert {"leftwrist.x", "head.z"} <= set(recording.layout.keys)


@pytest.mark.parametrize("scale", [1, 1000])
def test_a_skeleton_a_metre_away_is_still_one(read, people, scale):
    points = people[0].values.reshape(len(people[0]), -1, 3)
    points = (points - points.mean(axis=(0, 1))) * 0.4 + [0, 0, 1.1]
    names = [f"{joint}_{axis}" for joint in people[0].joints for axis in "xyz"]
    recording = read(text_of(names, *(scale * points.reshape(len(points), -1)).round(4)))
    assert recording.joints == people[0].joints


def test_a_joint_that_starts_with_s_has_no_unit():
    names = [
        f"{b}/{j}.{a}" for b in "ab" for j in ("spine", "shoulder_left", "head") for a in "xyz"
    ]
    assert len(kw.Recording(np.ones((2, 18)), channels=names).joints) == 6


def test_columns_are_named_by_the_user(tmp_path):
    text = table("", lambda n, v: f"{'pq'[n // 60]},{n * 1000},{v},{n // 20 % 3}")
    (tmp_path / "a.csv").write_text(text)
    options = {"subject_column": 1, "time_column": "2:us", "label_column": 6, "background": 0}
    first, second = kw.read_all(tmp_path, **options).recordings
    assert (first.subject, second.subject, second.fps) == ("p", "q", 1000)
    assert spans(second) == [(20, 40, "1"), (40, 60, "2")]
    assert_allclose(second.values, VALUES[60:])


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"label_column": "M"}, "no column 'M'.*acc_z, N"), ({"time_column": "N:weeks"}, "no unit")],
)
def test_a_wrong_column_is_refused(read, options, cause):
    with pytest.raises(kw.KinewarpError, match=cause):
        read(table(f"{XYZ},N", lambda n, v: f"{v},{n}"), **options)


def test_train_lists_the_likely_label_columns(run, tmp_path):
    (tmp_path / "a.csv").write_text(table(f"{XYZ},N", lambda n, v: f"{v},{n // 45}"))
    told = run("train", tmp_path / "a.csv", "-o", tmp_path / "m.kw", code=1).stderr
    assert "--label-column" in told.partition("Error")[2]
    assert "'N'" in told.partition("Error")[2]


def test_a_0_1_column_a_behaviour_gives_labels(read):
    def row(n, values):
        return f"{values},{int(10 <= n < 30)},0,{25 <= n < 50},{int(n > 9)}"

    text = table(f"{XYZ},attack,mount,sniff,In zone", row)
    assert spans(read(text)) == [(10, 30, "attack"), (25, 50, "sniff")]
    assert spans(read(text, label_column="sniff,mount")) == [(25, 50, "sniff")]
    assert read(text).channels == ACCELERATION


def test_ethovision_gives_its_units_and_one_tier_of_behaviours(read):
    names = ["Trial time", "X center", "Y center", "Area", "In zone(Arena / center-point)"]
    names += ["Walk(Posture)", "Rear(Posture)", "Eat(Task)", "Drink(Task)", "Result 1"]
    rows = [
        [n, *(v if n != 5 else ["-"] * 3), 1, int(n < 60), int(n >= 60), int(n > 99), 0, 1]
        for n, v in enumerate(VALUES)
    ]
    above = [["Number of header lines:", 5], ["Subject ID", 0], [" "]]
    text = text_of(*above, names, ["s", "cm", "cm", "cm²", *[""] * 6], *rows).replace(",", ";")
    recording = read(text)
    assert recording.channels == ("X center (cm)", "Y center (cm)", "Area (cm²)")
    assert (recording.fps, lost(recording)) == (1, [5])
    assert spans(recording) == [(0, 60, "Walk"), (60, ROWS, "Rear")]
    assert spans(read(text, label_column="*(Task)")) == [(100, ROWS, "Eat")]


@pytest.mark.parametrize(
    ("spelling", "bodies"),
    [
        ("{body}:{part}.{axis}", ("ann", "bo")),
        ("{body}_{part}_{axis}", ("intruder", "resident")),
        ("{part}_{body}_{axis}", ("1", "2")),
        ("{body}_{part}_{axis}", ("mouse1", "mouse2")),
    ],
)
def test_bodies_side_by_side_are_all_kept(read, spelling, bodies):
    parts = ("nose", "tail_base")
    names = [spelling.format(body=b, part=p, axis=a) for b in bodies for p in parts for a in "xy"]
    text = text_of(names, *POINTS[..., :2].reshape(12, -1))
    assert read(text).joints == tuple(f"{body}/{part}" for body in bodies for part in parts)
    assert_allclose(read(text, body=bodies[1]).values, POINTS[:, 2:, :2].reshape(12, -1))


def test_numbered_fingers_are_one_hand(read):
    names = [f"{f}_{n}_{axis}" for f in ("thumb", "index") for n in (1, 2) for axis in "xyz"]
    assert len(read(text_of(names, *POINTS.reshape(12, -1))).layout.bodies) == 1


@pytest.mark.parametrize("column", ["id", "fish", "particle"])
def test_one_point_an_animal(read, column):
    rows = [[n, fish + 1, *POINTS[n, fish, :2]] for n in range(12) for fish in range(3)]
    wide = [f"fish{n}_{axis}" for n in (1, 2, 3) for axis in "xy"]
    for text in (
        text_of(["frame", column, *"xy"], *rows),
        text_of(wide, *POINTS[:, :3, :2].reshape(12, 6)),
    ):
        assert len(read(text).layout.bodies) == 3
        assert_allclose(read(text).values, POINTS[:, :3, :2].reshape(12, 6))


def test_deeplabcut_saved_again_by_pandas(read, tmp_path):
    expected = read(deeplabcut({"ann": POINTS}))
    again = read(pd.read_csv(tmp_path / "take.csv").to_csv())
    assert again.channels == expected.channels
    assert_allclose(again.values, expected.values)


def test_captury_gives_the_joints_positions(read):
    groups = [
        cell
        for n in ("LWrist", "LElbow", "LHip")
        for q in ("Positions", "Angles")
        for cell in (n + q, "", "")
    ]
    values = moving(8)
    text = text_of(
        ["Recorded at", "2026-01-01 10:00:00"],
        ["Frames", 12],
        ["", "", "", *groups],
        ["Frame", "Sub Frame", "Annotations", *"XYZ" * 6],
        ["", "", "", *(["mm"] * 3 + ["deg"] * 3) * 3, ""],
        *([*row, ""] for row in numbered(values, lambda _: 0, lambda n: "jump" * (n == 4))),
        [],
        ["Camera Calibration", "Origin", "", "", "Forward"],
        ["", *"XYZXYZ"],
        *([f"Camera {n}", *values[n, :2].ravel(), ""] for n in range(8)),
    )
    recording = read(text.replace(",", ";"))
    assert recording.joints == ("left_wrist", "left_elbow", "left_hip")
    assert_allclose(recording.values, values[:, :6:2].reshape(12, 9))


def test_rows_that_are_windows_are_refused(read):
    windows = np.sin(np.arange(40 * 64).reshape(40, 64) / 7).round(3)
    with pytest.raises(kw.KinewarpError, match="windows"):
        read(text_of(*windows))
    assert read(text_of(*windows.T)).values.shape == (64, 40)


def test_gzip(tmp_path):
    packed = gzip.compress(table(f"time,{XYZ}", lambda n, v: f"{n / 50},{v}").encode())
    (tmp_path / "a.csv.gz").write_bytes(packed)
    (tmp_path / "b.tar.gz").write_bytes(packed)
    (tmp_path / "c.csv.gz").write_bytes(packed[:-30])
    collection = kw.read_all(tmp_path)
    assert [(each.name, each.fps, len(each)) for each in collection] == [("a", 50, ROWS)]
    assert [path.name for path in collection.passed_over] == ["b.tar.gz"]
    assert "c.csv.gz: is damaged" in collection.unusable[0]


@pytest.mark.parametrize(
    ("first", "second", "name"),
    [
        ("A_{}_Accelerometer_12.500Hz_1.4.csv", "A_{}_Gyroscope_25.000Hz_1.4.csv", "A_{}_1.4"),
        ("acc_{}.txt", "gyro_{}.txt", "{}"),
    ],
)
def test_the_sensor_files_of_a_session_are_one_recording(tmp_path, first, second, name):
    for take in ("squat", "bench"):
        for file, start, step in ((first, 200, 80), (second, 0, 40)):
            stamps = range(start, 4000, step)
            rows = ([17 * 10**11 + t, (t - start) / 1e3, t / 8, t / 16] for t in stamps)
            text = text_of(["epoch (ms)", "elapsed (s)", "x-axis", "y-axis"], *rows)
            (tmp_path / file.format(take)).write_text(text)
    bench, squat = kw.read_all(tmp_path).recordings
    assert (bench.name, squat.name, squat.fps) == (name.format("bench"), name.format("squat"), 12.5)
    assert_allclose(squat.values[:, 2:], squat.values[:, :2], atol=1e-3)


def test_the_videos_of_tracks_are_no_recordings(tmp_path):
    (tmp_path / "m1DLC_resnet50_aJan1shuffle1_100.csv").write_text(deeplabcut({"ann": POINTS}))
    (tmp_path / "m2.csv").write_text("start_s,stop_s,label\n1,2,rear\n")
    for name in ("m1.mp4", "m2.mp4"):
        (tmp_path / name).touch()
    sources = find_sources(tmp_path).sources
    assert [source.path.name for source in sources if source.path.suffix == ".mp4"] == ["m2.mp4"]


@pytest.mark.parametrize(
    ("name", "options", "shape", "fps", "labels"),
    [
        ("animals/ethovision.xlsx", {}, (8992, 9), 15, {"Walking", "Stationary", "Rearing"}),
        ("animals/simba_crim13.csv", {}, (101, 32), 0, {"approach_prediction", "sniff_prediction"}),
        ("wearables/actigraph.csv.gz", {}, (240_500, 3), 100, set()),
        ("wearables/metamotion", {}, (338, 6), 12, set()),
        (
            "wearables/daphnet_S03R02.txt",
            {"label_column": "N", "background": 0},
            (38774, 9),
            64,
            {*"12"},
        ),
        (
            "wearables/wisdm_data_1600_accel_watch.txt",
            {"label_column": 2},
            (14400, 3),
            0,
            {*"ABCDEM"},
        ),
    ],
)
def test_real_files(shared, name, options, shape, fps, labels):
    recording = kw.read(shared / "formats" / name, **options)
    assert (recording.values.shape, int((recording.fps or 0) + 0.1)) == (shape, fps)
    assert {each.label for each in recording.annotations} == labels


def test_a_subject_column_does_not_hide_bodies_side_by_side(read):
    names = [f"{body}:{part}.{a}" for body in ("ann", "bo") for part in JOINTS[:2] for a in "xyz"]
    text = text_of(["id", "subject", *names], *numbered(POINTS, lambda _: "pair 3"))
    assert_allclose(read(text, body="bo").values, POINTS[:, 2:].reshape(12, -1))


def test_accelerometers_in_fast_strokes_are_no_skeleton():
    random = np.random.default_rng(0)
    waves = np.sin(np.arange(ROWS)[:, None] * random.uniform(0.2, 0.5, 12) + random.random(12))
    in_mg = 1000 * (waves * np.repeat([1.4, 1.1, 0.9, 0.8], 3) + np.tile([0, 0.6, 0.8], 4))
    assert np.median(np.linalg.norm(in_mg[:, :3], axis=1)) > 1700
    assert not kw.Recording(in_mg, 30, POSE).joints


def test_a_constant_setting_is_no_channel_but_a_sensor_at_rest_is(read):
    recording = read(table(f"{XYZ},load_cell,gain", lambda _, v: f"{v},0.25,12.5"))
    assert recording.channels == (*ACCELERATION, "load_cell")


@pytest.mark.parametrize("mark", ["-", "-nan", "-NaN"])
def test_a_lone_dash_among_numbers_is_a_gap(read, mark):
    values = read(table(f"{XYZ},u", lambda n, v: f"{v},{mark if n == 61 else np.sin(n)}")).values
    assert_allclose(values[:, 3], np.where(np.arange(ROWS) == 61, np.nan, np.sin(np.arange(ROWS))))


@pytest.mark.parametrize("to", ["segments", "json", "audacity", "frames", "onehot"])
def test_exported_labels_are_no_recording_under_any_name(tmp_path, people, to):
    segments = [kw.Segment(10, 40, "1"), kw.Segment(40, 70, "2"), kw.Segment(90, 120, "1")]
    written = kw.write_segments(tmp_path / "labels.out", people[:1], [segments], to=to)
    renamed = written.rename(tmp_path / "take.txt")
    with pytest.raises(kw.KinewarpError, match="not a recording"):
        kw.read(renamed)
    found = kw.read_segments(renamed, people[:1])[0]
    assert [(each.start, each.stop) for each in found] == [(10, 40), (40, 70), (90, 120)]
