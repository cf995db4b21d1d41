import csv
import io
import json
import warnings
import zipfile

import numpy as np
import pytest

import kinewarp as kw
from kinewarp.evaluation.tables import score_table
from kinewarp.io.converting import write_recordings
from kinewarp.io.exporting import FORMATS, export_download
from kinewarp.io.label_files.timeline import timelines_of
from kinewarp.io.labels import find_labels
from kinewarp.io.segment_table import read_rows

TAKE = kw.Recording(np.random.default_rng(0).normal(size=(400, 2)), 20, ["a", "b"], name="take")
OTHER = TAKE.replace(name="day/other")
AWKWARD = ["=1+1", "'=x", "<b>", "../x", "a/b", "..", "x-->y &amp;", 'a,"b"', "波", "CON", "50%2F"]
AWKWARD += ["Hop", "#1", "007", "NA"]
TRUTH = [kw.Segment(10, 30, "wave"), kw.Segment(50, 90, "sit down")]

ELAN = """<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT FORMAT="3.0" VERSION="3.0">
<HEADER TIME_UNITS="milliseconds">
<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/My%20films/take.mp4" TIME_ORIGIN="100"/></HEADER>
<TIME_ORDER><TIME_SLOT TIME_SLOT_ID="ts1" TIME_VALUE="400"/>
<TIME_SLOT TIME_SLOT_ID="ts2" TIME_VALUE="1400"/><TIME_SLOT TIME_SLOT_ID="ts3" TIME_VALUE="2400"/>
<TIME_SLOT TIME_SLOT_ID="ts4" TIME_VALUE="4400"/></TIME_ORDER>
<TIER TIER_ID="moves">
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a1" TIME_SLOT_REF1="ts1" TIME_SLOT_REF2="ts2">
<ANNOTATION_VALUE>wave</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a2" TIME_SLOT_REF1="ts3" TIME_SLOT_REF2="ts4">
<ANNOTATION_VALUE>sit down</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="hand" PARENT_REF="moves"><ANNOTATION>
<REF_ANNOTATION ANNOTATION_ID="a3" ANNOTATION_REF="a1"><ANNOTATION_VALUE>left</ANNOTATION_VALUE>
</REF_ANNOTATION></ANNOTATION></TIER></ANNOTATION_DOCUMENT>
"""
TABLES = {
    "table.csv": """recording,start_frame,stop_frame,start_s,stop_s,label,score
take,10,30,0.5,1.5,wave,
take,50,90,2.5,4.5,sit down,
""",
    "aggregated.csv": """Observation id,Media file,Subject,Behavior,Behavior type,Start (s),Stop (s)
first,C:\\films\\take.mp4,mouse,wave,STATE,0.500,1.500
first,C:\\films\\take.mp4,mouse,sit down,STATE,2.500,4.500
""",
    "tabular_7.csv": """Observation id,first,,,
Time offset (s),1.0,,,
,,,,
Time,Media file path,Subject,Behavior,Status
1.500,/films/take.mp4,,wave,START
2.500,/films/take.mp4,,wave,STOP
3.500,/films/take.mp4,,sit down,START
5.500,/films/take.mp4,,sit down,STOP
""",
    "tabular_8.csv": """Observation id,Time offset (s),Subject,Behavior,Behavior type,Time
take,1.0,mouse,wave,START,1.500
take,1.0,mouse,wave,STOP,2.500
take,1.0,mouse,sit down,START,3.500
take,1.0,mouse,sit down,STOP,5.500
""",
}
SAMPLES = TABLES | {
    "notes.eaf": ELAN,
    "take.txt": "0.500000\t1.500000\twave\n\\\t100.0\t900.0\n2,500000\t4,500000\tsit down\n",
    "take.vtt": "WEBVTT film\n\nNOTE a remark\n\n1\n00:00.500 --> 00:01.500 line:0\n<v Al>wave\n\n"
    "00:00:02.500 --> 00:00:04.500\n<i>sit</i> down\n",
    "take.json": '[{"start_s": 0.5, "stop_s": 1.5, "label": "wave"},\n'
    '{"start_frame": 50, "stop_frame": 90, "label": "sit down"}]',
}
UNTIDY = {
    "clean": str.encode,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "no last line break": lambda text: text.rstrip("\n").encode(),
}
UNTIDY_TABLES = {
    "semicolons": lambda text: text.replace(",", ";").replace(".5", ",5"),
    "tabs": lambda text: text.replace(",", "\t"),
    "title": lambda text: f"sep=,\nLabels, from the start\n# a remark\n{text}# the end, at last\n",
    "totals": lambda text: text + "Total,60,120\n",
    "blank rows": lambda text: text.replace("\n", "\n\n,,,\n"),
    "capitals": lambda text: text.replace("start", "START").replace("Behavior", "BEHAVIOR"),
    "quotes": lambda text: "".join(f'"{n}"\n'.replace(",", '","') for n in text.splitlines()),
}


def written(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("variant", UNTIDY)
@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_gives_the_same_segments(tmp_path, name, variant):
    path = written(tmp_path / name, UNTIDY[variant](SAMPLES[name]))
    assert kw.read_segments(path, [OTHER, TAKE]) == [[], TRUTH]


@pytest.mark.parametrize("variant", UNTIDY_TABLES)
@pytest.mark.parametrize("name", TABLES)
def test_untidy_tables_give_the_same_segments(tmp_path, name, variant):
    path = written(tmp_path / name, UNTIDY_TABLES[variant](TABLES[name]))
    assert kw.read_segments(path, [OTHER, TAKE]) == [[], TRUTH]


@pytest.mark.parametrize("name", TABLES)
def test_tables_come_as_workbooks(tmp_path, name):
    from openpyxl import Workbook

    book = Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in csv.reader(io.StringIO(TABLES[name])):
        sheet.append([float(cell) if cell[:1].isdigit() else cell for cell in row])
    book.save(tmp_path / "labels.xlsx")
    assert kw.read_segments(tmp_path / "labels.xlsx", [OTHER, TAKE]) == [[], TRUTH]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", TABLES["table.csv"][:-8], "line 3: is cut off"),
        ("a.csv", TABLES["table.csv"].replace("wave", '"wave'), "quotation mark"),
        ("a.csv", 'recording,start_frame,stop_frame\ntake,"1,000",1001', "plain number"),
        ("a.csv", TABLES["tabular_8.csv"].replace("STOP", "START", 1), "lacks its START or"),
        ("a.csv", TABLES["tabular_8.csv"].rsplit("take", 1)[0], "lacks its START or"),
        ("a.eaf", ELAN[:-60], "damaged"),
        ("a.eaf", ELAN.replace("?>", '?><!DOCTYPE a [<!ENTITY b "c">]>'), "DOCTYPE"),
        ("a.eaf", ELAN.replace(' TIME_VALUE="400"', ""), "no time of its own"),
        ("a.vtt", SAMPLES["take.vtt"][:-24], "write its times"),
        ("a.json", "[" * 100_000, "not JSON"),
        ("a.txt", SAMPLES["take.txt"], "Name the file after its recording"),
    ],
    ids=range(11),
)
def test_faults_are_named(tmp_path, name, text, cause):
    with pytest.raises(kw.KinewarpError, match=cause):
        kw.read_segments(written(tmp_path / name, text), [OTHER, TAKE])


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files_raise_only_our_error(tmp_path, name):
    random, refused = np.random.default_rng(0), 0
    pieces = [
        b"",
        b'"',
        b"\n",
        b",",
        b"\t",
        b"-",
        b"9" * 30,
        b"1e999",
        b"nan",
        b"\0",
        b"\xff",
        b"<",
    ]
    for _ in range(150):
        content = bytearray(SAMPLES[name].encode())
        for at in random.integers(len(content), size=random.integers(1, 4)):
            content[at : at + random.integers(6)] = pieces[random.integers(len(pieces))]
        try:
            with warnings.catch_warnings(action="ignore", category=kw.KinewarpWarning):
                kw.read_segments(written(tmp_path / name, bytes(content)), [TAKE])
        except kw.KinewarpError:
            refused += 1
    assert 0 < refused < 150


@pytest.mark.parametrize("text", ["1,234.5", "1.234,5", "1 234,5", "1'234.50", "1234,5"])
def test_thousands_are_read_where_they_are_certain(tmp_path, text):
    table = f"recording;start_frame;stop_frame;start_s;stop_s;score\na;1.001;2,345;0;{text};NA"
    (row,) = read_rows(written(tmp_path / "a.csv", table))
    assert (row.frames, row.seconds, row.score) == ((1001, 2345), (0, 1234.5), None)


def test_one_recording_takes_a_file_that_names_none(tmp_path):
    assert kw.read_segments(written(tmp_path / "a.txt", SAMPLES["take.txt"]), [OTHER]) == [TRUTH]


def test_a_tier_or_subject_can_be_chosen(tmp_path):
    path = written(tmp_path / "a.eaf", ELAN)
    assert kw.read_segments(f"{path}#hand", [TAKE]) == [[kw.Segment(10, 30, "left")]]
    path = written(tmp_path / "a.csv", TABLES["aggregated.csv"].replace("mouse", "rat", 1))
    assert kw.read_segments(f"{path}#rat", [TAKE]) == [TRUTH[:1]]
    with pytest.warns(kw.KinewarpWarning, match="rat, mouse"):
        assert kw.read_segments(path, [TAKE]) == [TRUTH]


def test_point_events_are_left_out_with_a_note(tmp_path):
    path = written(tmp_path / "take.txt", SAMPLES["take.txt"] + "9\t9\tclick\n")
    with pytest.warns(kw.KinewarpWarning, match="1 point event"):
        assert kw.read_segments(path, [TAKE]) == [TRUTH]


@pytest.mark.parametrize("name", ["segments", "json", "elan", "audacity", "webvtt", "frames"])
def test_labels_come_back_unchanged(tmp_path, name):
    segments = [[kw.Segment(9 * n, 9 * n + 9, x) for n, x in enumerate(AWKWARD * 2)], TRUTH]
    one = kw.write_segments(tmp_path / f"take{FORMATS[name].suffix}", [TAKE], segments[:1], to=name)
    assert kw.read_segments(one, [TAKE, OTHER]) == [segments[0], []]
    harmless = {".csv": ",'=1+1", ".eaf": "&lt;b&gt;", ".vtt": "&lt;b&gt;"}
    assert harmless.get(one.suffix, "<b>") in one.read_text("utf-8")
    both = tmp_path / ("all" if FORMATS[name].file_each else f"all{FORMATS[name].suffix}")
    kw.write_segments(both, [TAKE, OTHER], segments, to=name)
    assert kw.read_segments(both, [TAKE, OTHER]) == segments


def test_elan_files_open_in_pympi_with_no_overlap_on_a_tier(tmp_path):
    from pympi import Eaf

    segments = [[*TRUTH, kw.Segment(20, 60, "<b>")], TRUTH]
    document = Eaf(kw.write_segments(tmp_path / "a.eaf", [TAKE, OTHER], segments))
    assert list(document.tiers) == ["take", "take (2)", "day/other"]
    assert document.get_annotation_data_for_tier("take (2)") == [(1000, 3000, "<b>")]
    assert kw.read_segments(tmp_path / "a.eaf", [TAKE, OTHER]) == segments


def test_repetitions_get_a_column_only_when_there_are_some(tmp_path):
    segments = [[kw.Segment(0, 9, "a", repetitions=3), kw.Segment(9, 20, "a")]]
    path = kw.write_segments(tmp_path / "a.csv", [TAKE], segments)
    assert path.read_text().splitlines()[0].endswith("label,score,repetitions")
    assert kw.read_segments(path, [TAKE]) == segments


def test_the_summary_counts_and_times_each_label():
    segments = [[kw.Segment(0, 20, "=a"), kw.Segment(20, 80, "=a"), kw.Segment(90, 100, "b")]]
    assert export_download("summary", timelines_of([TAKE], segments))[1].decode().splitlines()[
        1:
    ] == [
        "take,'=a,2,4.0000,2.0000,1.0000,3.0000,80,,0.2000,0.0000,20.0000",
        "take,b,1,0.5000,0.5000,0.5000,0.5000,10,,0.0250,4.5000,20.0000",
    ]


def test_clips_stay_in_their_folder_and_train_under_the_same_labels(tmp_path):
    segments = [kw.Segment(9 * n, 9 * n + 9, label) for n, label in enumerate(AWKWARD)]
    folder = kw.write_segments(tmp_path / "clips", [OTHER], [segments], to="clips")
    assert list(tmp_path.iterdir()) == [folder]
    assert len({path.name.lower() for path in folder.iterdir()}) == len(AWKWARD)
    collection = kw.read_all(folder)
    labels = [some[0].label for some in find_labels(collection)[0]]
    assert sorted(labels) == sorted(AWKWARD)
    for clip, label in zip(collection, labels, strict=True):
        np.testing.assert_allclose(clip.values, OTHER[segments[AWKWARD.index(label)]].values, 1e-8)
    content = export_download("clips", timelines_of([OTHER], [segments]))[1]
    archive = zipfile.ZipFile(io.BytesIO(content))
    assert all((folder / name).is_file() for name in archive.namelist())


def test_segments_that_cannot_be_taught_get_no_clip(tmp_path):
    segments = [[TRUTH[0], kw.Segment(40, 50), kw.Segment(60, 70, "unknown")]]
    with pytest.warns(kw.KinewarpWarning, match="Left out 2 segments"):
        kw.write_segments(tmp_path, [TAKE], segments, to="clips")
    assert [path.name for path in tmp_path.iterdir()] == ["wave"]


def test_exporting_again_drops_our_outdated_clips_but_not_edited_ones(tmp_path):
    kw.write_segments(tmp_path, [TAKE, OTHER], [TRUTH, TRUTH[:1]], to="clips")
    kw.write_segments(tmp_path, [TAKE], [[kw.Segment(10, 30, "hello")]], to="clips")
    clips = sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.csv"))
    assert clips == ["hello/take_10-30.csv", "wave/day/other_10-30.csv"]
    written(tmp_path / clips[0], "edited")
    with pytest.raises(kw.KinewarpError, match="edited"):
        kw.write_segments(tmp_path, [TAKE], [TRUTH], to="clips")


@pytest.mark.parametrize("suffix", [".csv", ".npz"])
@pytest.mark.parametrize("clock", [{}, {"fps": 29.97}, {"times": np.arange(400) ** 1.1 / 50}])
def test_recordings_come_back(tmp_path, suffix, clock):
    values = TAKE.values * 1e-5
    values[7] = np.nan
    segments = [kw.Segment(9 * n, 9 * n + 9, label) for n, label in enumerate(AWKWARD[:-3])]
    recording = kw.Recording(values, channels=["a, b", "=c"], annotations=segments, **clock)
    back = kw.read(write_recordings(tmp_path / f"a{suffix}", recording))
    np.testing.assert_allclose(back.values, values, rtol=1e-8)
    assert (back.channels, back.annotations) == (recording.channels, segments)
    assert back.seconds_at(399) == pytest.approx(recording.seconds_at(399))


def test_several_recordings_share_an_npz(tmp_path):
    recordings = [TAKE.replace(annotations=TRUTH), OTHER[:50]]
    back = kw.read_all(write_recordings(tmp_path / "all.npz", recordings)).recordings
    assert [(len(each), each.annotations) for each in back] == [(400, TRUTH), (50, [])]


def test_convert_goes_round_the_label_formats(run, tmp_path):
    path = written(tmp_path / "first.csv", TABLES["table.csv"])
    for name in ("a.json", "b.eaf", "c.vtt", "take.txt", "last.csv"):
        run("convert", path, "-o", path := tmp_path / name, "--fps", 20)
        assert score_table(tmp_path / "first.csv", path).labelled_f1 == 1
    assert json.loads((tmp_path / "a.json").read_text())[0]["stop_frame"] == 30
    assert kw.read_segments(path, [TAKE]) == [TRUTH]
    run("convert", path, "-o", tmp_path / "frames.csv", "--to", "frames")
    assert kw.read_segments(tmp_path / "frames.csv", [TAKE]) == [TRUTH]


def test_convert_joins_recordings_and_labels_that_lie_in_one_folder(run, tmp_path):
    data = write_recordings(tmp_path / "data", [TAKE, OTHER], to="csv")
    labels = written(data / "boris.csv", TABLES["tabular_7.csv"])
    written(data / "track.txt", SAMPLES["take.txt"])
    run("convert", data, "--labels", labels, "-o", tmp_path / "out", "--to", "npz")
    assert [each.annotations for each in kw.read_all(tmp_path / "out")] == [[], TRUTH]
    run("convert", tmp_path / "out", "-o", tmp_path / "own.eaf")
    assert kw.read_segments(tmp_path / "own.eaf", [TAKE]) == [TRUTH]
