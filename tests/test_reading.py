from datetime import datetime, timedelta

import numpy as np
import pytest

import kinewarp as kw
from kinewarp.io.tables import cells

VALUES = np.random.default_rng(0).normal(size=(12, 3)).round(3)
ROWS = [
    f"{frame / 20},{','.join(map(str, row))},{'übung' * (4 <= frame < 9)}"
    for frame, row in enumerate(VALUES)
]
HEADER = "time,acc_x,acc_y,acc_z,label"
CLEAN = "\n".join([HEADER, *ROWS]) + "\n"


@pytest.fixture(params=["small", "in pieces"])
def read(request, tmp_path, monkeypatch):
    """Each test runs with the file in one piece, and again in many."""
    if request.param == "in pieces":
        monkeypatch.setattr(cells, "_PIECE", 200)

    def write_and_read(text, encoding="utf-8", **options):
        (tmp_path / "take.csv").write_bytes(text.encode(encoding))
        return kw.read(tmp_path / "take.csv", **options)

    return write_and_read


UNTIDY = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces after commas": CLEAN.replace(",", ", "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "upper case": CLEAN.replace(HEADER, HEADER.upper()),
    "title": "My study, day 2\nRate,20,,,\n\n" + CLEAN,
    "comments": "# by a logger\n# " + CLEAN.replace(ROWS[3], "# paused\n" + ROWS[3]),
    "empty rows": CLEAN.replace(ROWS[5], "\n,,,,\n" + ROWS[5]) + ",,,,\n\n",
    "units": CLEAN.replace(HEADER, HEADER + "\ns,m/s^2,m/s^2,m/s^2,"),
    "quoted": "\n".join('"' + row.replace(",", '","') + '"' for row in [HEADER, *ROWS]),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trimmed rows": CLEAN.replace(",\n", "\n"),
    "index": "\n".join([f",{HEADER}", *(f"{n},{row}" for n, row in enumerate(ROWS))]),
    "total": CLEAN + "Total,1,2,3,\n",
    "cut off": CLEAN + "0.6,0.12",
    "cr": CLEAN.replace("\n", "\r"),
    "cr cr lf": CLEAN.replace("\n", "\r\r\n"),
    "no last line break": CLEAN.rstrip(),
    "stated rate": "Sampling rate: 20 Hz\n"
    + "\n".join(r.partition(",")[2] for r in [HEADER, *ROWS]),
    "labels in another case": CLEAN.replace("übung", "Übung", 1),
    "minus sign": CLEAN.replace("-", "−"),
}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [pytest.param(text, "utf-8", id=name) for name, text in UNTIDY.items()]
    + [pytest.param(CLEAN, name, id=name) for name in ("utf-8-sig", "utf-16", "cp1252")],
)
def test_untidy_files_read_as_the_clean_one(read, text, encoding):
    recording = read(text, encoding)
    np.testing.assert_allclose(recording.values, VALUES)
    assert recording.layout.keys == ("acc.x", "acc.y", "acc.z")
    assert recording.fps == pytest.approx(20)
    assert recording.annotations == [kw.Segment(4, 9, "übung")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace(str(VALUES[6, 1]), "oops"), "line 8, column 3 has 'oops'"),
        (CLEAN.replace(ROWS[4], "0.2,1"), "line 6 has 2 cells"),
        (CLEAN.replace(ROWS[4], ROWS[4] + ",7"), "line 6 has 6 cells"),
        (CLEAN.replace("0.25,", "0.01,", 1), "back in time at line 7"),
        (CLEAN.replace(".", ","), "header has 5 names"),
        ("joint,angle\n" + "".join(f"{'abc'[n % 3]},1.5\n" for n in range(30)), "turns"),
        (CLEAN.replace(ROWS[4], "0.2,1,2").replace(ROWS[5], ROWS[5] + ",7,7"), "line 6 has 3"),
        pytest.param("1," * 60_000 + "1\n", "more than 50,000 columns", id="wide"),
        pytest.param("1" * 3_000_000, "a line of more than", id="long"),
        (HEADER, "no table"),
        ("", "no table"),
    ],
)
def test_faults_name_the_file_and_the_cause(read, text, cause):
    with pytest.raises(kw.KinewarpError, match=f"take.csv.*{cause}"):
        read(text)


@pytest.mark.parametrize(
    "header", ["Head; HandLeft; HandRight\n", "Head;HandLeft;HandRight;\n", ""]
)
def test_the_precog_label_is_truth_and_never_a_channel(read, header):
    rows = [f"1.5 2 {n};{'4 5 6' * (n != 2)};7 8 9;{label}" for n, label in enumerate("003310")]
    recording = read(header + "\n".join(rows))
    assert recording.values.shape == (6, 9)
    assert len(recording.joints) == 3
    assert np.isnan(recording.values[2, 3:6]).all()
    assert recording.annotations == [kw.Segment(2, 4, "3"), kw.Segment(4, 5, "1")]


def test_bookkeeping_columns_never_become_channels(read):
    names = "Frame #,TrackingID,subject,nose_x,nose_y,nose_c,nose_score,Activity,note,Timestamp"
    rows = [f"{n},7,ann,{n % 3}.5,2.5,0.9,0.8,0,hi,{1700000000000 + 40 * n}" for n in range(9)]
    recording = read("\n".join([names, *rows]))
    assert recording.channels == ("nose_x", "nose_y")
    assert (recording.fps, recording.subject) == (25, "ann")
    assert recording.annotations == [kw.Segment(0, 9, "0")]


def test_a_table_with_no_header_loses_its_clock_and_codes(read):
    recording = read("\n".join(f"{n / 20} {a} {b} {n // 6}" for n, (a, b, _) in enumerate(VALUES)))
    np.testing.assert_allclose(recording.values, VALUES[:, :2])


@pytest.mark.parametrize(
    "stamp",
    [
        *("{:.2f}", "{:.2f}e3", "{:.2f}e6", "{:.2f}e9", "2026-03-01 10:00:0{:.3f}"),
        *("2026-03-01T10:00:0{:.3f}+02:00", "1/3/2026 1:00:0{:.2f} PM", "0 days 00:00:0{:.2f}"),
    ],
)
def test_time_in_any_unit_gives_the_rate(read, stamp):
    text = "Time,a\n" + "".join(f"{stamp.format(n / 50)},{n % 3}\n" for n in range(9))
    assert read(text).fps == pytest.approx(50)
    assert read(text, fps=10).seconds_at(5) == 0.5


def test_an_empty_row_is_a_gap_where_rows_have_no_time(read):
    recording = read("a,b\n1.5,2\n,\n3,NaN\n5,6\n")
    np.testing.assert_equal(recording.values, [[1.5, 2], [np.nan] * 2, [3, np.nan], [5, 6]])


def test_arrays(tmp_path):
    np.save(tmp_path / "points.npy", np.ones((5, 4, 3)))
    assert len(kw.read(tmp_path / "points.npy").joints) == 4
    np.savez(tmp_path / "a.npz", values=VALUES, fps=50, channels=["u", "label", "v"])
    recording = kw.read(tmp_path / "a.npz")
    assert (recording.channels, recording.fps) == (("u", "v"), 50)
    np.savez(tmp_path / "b.npz", frames=VALUES, offsets=[0, 5, 12], labels=["p", "q"])
    second = kw.read_all(tmp_path / "b.npz").recordings[1]
    assert (second.name, second.annotations) == ("b#1", [kw.Segment(0, 7, "q")])
    with pytest.raises(kw.KinewarpError, match="2 recordings"):
        kw.read(tmp_path / "b.npz")


def test_pickles_are_refused(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{"a": 1}]), allow_pickle=True)
    with pytest.raises(kw.KinewarpError, match="without objects"):
        kw.read(tmp_path / "objects.npy")


def test_a_folder_goes_on_past_what_it_cannot_use(tmp_path):
    files = {"a.csv": CLEAN, "a.tsv": CLEAN, "day/b.CSV": CLEAN, "zeros.csv": "u,v\n0,0\n0,0\n"}
    files |= {"notes.txt": "Take 2 was best.", "photo.jpg": "", ".hidden/c.csv": CLEAN}
    files |= {"segments.csv": "recording,start_frame,stop_frame,label\na,1,5,x\n"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8")
    collection = kw.read_all(tmp_path)
    assert [recording.name for recording in collection.recordings] == ["a.csv", "a.tsv", "day/b"]
    assert {path.name for path in collection.passed_over} == {
        "notes.txt",
        "photo.jpg",
        "segments.csv",
    }
    assert ["zeros.csv: every frame" in reason for reason in collection.unusable] == [True]


def test_names_that_collide_keep_their_folder(tmp_path):
    for folder in ("p", "q"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "take.csv").write_text(CLEAN, "utf-8")
    recordings = kw.read_all([tmp_path / "p", tmp_path / "q", tmp_path / "p/take.csv"]).recordings
    assert [recording.name for recording in recordings] == ["p/take", "q/take"]


@pytest.mark.parametrize("stamp", ["", "2026-03-01T10:00:{:06.3f}", "00:{:04.1f}"])
def test_untracked_rows_at_the_start_keep_their_frame_numbers(read, stamp):
    rows = [
        f"{stamp.format(n / 10)},{f'{n % 7}.5,2' if n >= 150 else ','},idle" for n in range(200)
    ]
    recording = read("\n".join(["time,a,b,label", *rows]))
    assert (len(recording), np.isnan(recording.values).sum()) == (200, 300)
    assert recording.fps == (10 if stamp else None)


@pytest.mark.parametrize("name", ["ActionClass", "y", "Unnamed: 3"])
def test_the_precog_label_is_truth_whatever_its_name(read, name):
    recording = read(f"a;b;c;{name}\n" + "".join(f"1 2 3;4 5 6;7 8 9;{n}\n" for n in "0220"))
    assert (len(recording.channels), recording.annotations) == (9, [kw.Segment(1, 3, "2")])


def test_a_label_may_start_like_a_comment(read):
    assert read("label,a\n,1.5\n#1,2.5\n#1,3\n,1\n").annotations == [kw.Segment(1, 3, "#1")]


@pytest.mark.parametrize("row", [1, 2])
def test_a_bad_row_near_the_top_is_an_error(read, row):
    rows = [",".join(map(str, values)) for values in VALUES]
    rows[row] = "err,err,err"
    with pytest.raises(kw.KinewarpError, match=f"line {row + 2}, column 1"):
        read("\n".join(["x,y,z", *rows]))


def test_labels_that_read_like_a_footer_and_names_that_read_like_data(read):
    assert len(read("label,a\n" + "go,1.5\n" * 3 + "sum,2.5\n" * 3)) == 6
    assert read("time,1,2\n0,1.5,2\n0.1,2.5,3\n0.2,1,1\n").channels == ("1", "2")


def timed(stamps):
    return "time;a\n" + "".join(f"{stamp};{n % 3}.5\n" for n, stamp in enumerate(stamps))


@pytest.mark.parametrize("rate", [24, 25, 30, 60])
def test_a_timecode_gives_its_rate(read, rate):
    stamps = [f"01:00:{n // rate:02}:{n % rate:02}" for n in range(10, 80)]
    np.testing.assert_allclose(read(timed(stamps)).times, np.arange(70) / rate, atol=1e-9)


@pytest.mark.parametrize(
    "form",
    ["%H:%M:%S.%f", "%M:%S,%f", "%d.%m.%Y %H:%M:%S.%f", "%m/%d/%Y %I:%M:%S.%f %p", "%F %T:%f"],
)
def test_time_runs_on_past_midnight(read, form):
    start = datetime(2026, 3, 1, 23, 59, 59)
    form = form.replace("%F %T", "%Y-%m-%d %H:%M:%S")
    stamps = [(start + timedelta(seconds=n / 8)).strftime(form) for n in range(20)]
    np.testing.assert_allclose(read(timed(stamps)).times, np.arange(20) / 8, atol=1e-6)


@pytest.mark.parametrize(
    ("start", "step", "rate"),
    [(17 * 10**11, 1, 1000), (17 * 10**17, 10**7, 100), (46000, 1 / 86400 / 50, 50)],
)
def test_dates_as_numbers_show_their_unit(read, start, step, rate):
    assert read(timed(start + n * step for n in range(20))).fps == pytest.approx(rate, rel=1e-4)


def test_repeated_times_are_kept_and_give_the_mean_rate(read):
    recording = read(timed(f"10:00:{n // 10:02}" for n in range(101)))
    assert (len(recording), recording.fps, recording.times[9]) == (101, 10, 0)


@pytest.mark.parametrize("header", ["0,1,2", "1,2,3"])
@pytest.mark.parametrize("scale", [1, 1000])
def test_a_header_that_counts_the_columns_is_no_frame(read, header, scale):
    rows = [",".join(f"{value:g}" for value in row) for row in VALUES * scale]
    np.testing.assert_allclose(read("\n".join([header, *rows])).values, VALUES * scale)


def test_rows_that_count_are_frames(read):
    assert len(read("1,2,3\n4,5,6\n7,8,9\n")) == 3


def test_units_go_into_the_names(read):
    recording = read("t,acc_x,gyro_x,load\nms,g,°/s,kg\n0,1.5,2,3\n10,2.5,3,4\n")
    assert (recording.channels, recording.fps) == (("acc_x (g)", "gyro_x (°/s)", "load (kg)"), 100)


def test_single_letters_keep_their_case_and_formulas_lose_their_guard(read):
    labels = [segment.label for segment in read("a,label\n1.5,a\n2,A\n3,'=1+1\n").annotations]
    assert labels == ["a", "A", "=1+1"]


def test_a_remark_far_down_an_empty_column_is_text(read):
    rows = [f"{n % 7}.5,{'slipped' * (n == 333)}" for n in range(400)]
    assert read("\n".join(["a,remark", *rows])).channels == ("a",)


def test_a_long_file_is_found_from_a_sample_of_its_lines(tmp_path):
    values = np.random.default_rng(0).normal(size=(60_000, 3)).round(4)
    values[:2000] = np.nan
    rows = [";".join(map(str, row)).replace("nan", "").replace(".", ",") for row in values.tolist()]
    rows.insert(40_000, "# paused")
    (tmp_path / "long.csv").write_text("\n".join(["Title", "a;b;c", *rows, "Total;1;2"]), "utf-8")
    np.testing.assert_allclose(kw.read(tmp_path / "long.csv").values, values)


@pytest.mark.parametrize("filler", ["\n", ",,,,\n", "# waiting\n"])
def test_no_row_is_lost_behind_many_other_lines(read, filler):
    rows = "".join(f"{n},1.5,2,{n % 7},\n" for n in range(2000))
    assert len(read(f"{HEADER}\n{filler * 700}{rows}{filler * 700}")) == 2000
