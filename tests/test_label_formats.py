"""Other programs' label files give the right frames of the right recording."""

import json
import warnings

import numpy as np
import pytest

import kinewarp as kw
from kinewarp.evaluation.tables import score_table
from kinewarp.io.label_files.detection import is_label_file, is_label_text
from kinewarp.io.segment_table import holds_labels


def recording(name, seconds=20, fps=20):
    values = np.random.default_rng(0).normal(size=(seconds * fps, 2))
    return kw.Recording(values, fps, ["a", "b"], name=name)


TAKE, OTHER = recording("take"), recording("other")
TRUTH = [(10, 30, "wave"), (50, 90, "sit down")]


@pytest.fixture
def spans(tmp_path):
    """Writes a label file, and reads each recording's ``(start, stop, label)`` from it."""

    def read(text, recordings=(TAKE,), name="take.csv", choice="", **options):
        (tmp_path / name).write_text(text if isinstance(text, str) else json.dumps(text), "utf-8")
        segments = kw.read_segments(f"{tmp_path / name}{choice}", recordings, **options)
        return [[(each.start, each.stop, each.label) for each in some] for some in segments]

    return read


def per_frame(header, row, first=0):
    labels = [next((x for a, b, x in TRUTH if a <= frame < b), "") for frame in range(400)]
    return "\n".join([header, *(row(first + n, label) for n, label in enumerate(labels))]) + "\n"


def flags(label):
    return f"{int(label == 'wave')},{int(label == 'sit down')}"


SAME_LABELS = {
    "usual headings": "video,label,start,end\ntake.mov,wave,0.5,1.5\ntake.mov,sit down,2.5,4.5",
    "BIDS events": "onset\tduration\ttrial_type\n0.5\t1\twave\n2.5\t2\tsit down\n",
    "time and duration": "Time,Duration,Event\n0.5,1,wave\n2.5,2,sit down\n",
    "other id": "label,youtube_id,time_start,time_end\nwave,take,.5,1.5\nsit down,take,2.5,4.5\n",
    "paths": "recording,start,end,label\nv/take.avi,.5,1.5,wave\nv/take.avi,2.5,4.5,sit down\n",
    "camel case": "Behaviour,StartFrame,EndFrame\nwave,10,30\nsit down,50,90\n",
    "glued": "starttime,endtime,class\n0.5,1.5,wave\n2.5,4.5,sit down\n",
    "milliseconds": "Onset (ms),Offset (ms),Activity\n500,1500,wave\n2500,4500,sit down\n",
    "one unit": "Start,Duration (ms),Action\n500,1000,wave\n2500,2000,sit down\n",
    "clock": "From;To;What\n0:00,5;00:00:01,5;wave\n0:02,5;0:04,5;sit down\n",
    "whole frames": "id,start,end,label\n1,10,30,wave\n2,50,90,sit down\n",
    "ends included": "first_frame,last_frame,length,name\n10,29,20,wave\n50,89,40,sit down\n",
    "code and name": "start,end,activity_id,activity_name\n.5,1.5,7,wave\n2.5,4.5,8,sit down\n",
    "no header": "0.5,1.5,wave\n2.5,4.5,sit down\n",
    "label first": "wave;10;30\nsit down;50;90\n",
    "with the video": "take.mp4,wave,0.5,1.5\ntake.mp4,sit down,2.5,4.5\n",
    "spaces": '0.5  1.5  wave\n2.5  4.5  "sit down"\n',
    "foreign headings": "Début;Fin;Comportement\n0,5;1,5;wave\n2,5;4,5;sit down\n",
    "ELAN": "moves\t\t00:00:00.500\t0.5\t00:00:01.500\t1.5\t00:00:01.000\t1.0\twave\n"
    "moves\t\t00:00:02.500\t2.5\t00:00:04.500\t4.5\t00:00:02.000\t2.0\tsit down\n",
    "ELAN in ms": "moves\tAl\t500\t1500\t1000\twave\nmoves\tAl\t2500\t4500\t2000\tsit down\n",
    "ELAN by tier": "Begin Time - ss.msec\tEnd Time - ss.msec\tmoves\tFile\n"
    "0.5\t1.5\twave\ttake.eaf\n2.5\t4.5\tsit down\ttake.eaf\n",
    "Caltech": "Caltech Behavior Annotator - Annotation File\n\nConfiguration file:\nwave\tw\n\n"
    "S1:\tstart\tend\ttype\n-------------\n   \t11\t30\twave\n   \t51\t90\tsit down\n",
    "Bento": "Bento annotation file\nMovie file(s): a.seq\n\nAnnotation start frame: 1\n\n"
    "Ch1----------\n>wave\nStart\t Stop\t Duration\n11\t30\t20\n\n>sit down\n51\t90\t40\n",
    "0/1 by index": per_frame(
        ",background,wave,sit down", lambda n, x: f"{n},{+(not x)},{flags(x)}"
    ),
    "0/1 by time": per_frame("time,wave,sit down", lambda n, x: f"{n / 20},{flags(x)}"),
    "0/1 from 1": per_frame("Frame,wave,sit down", lambda n, x: f"{n},{flags(x)}", first=1),
    "0/1 by video": per_frame("video,wave,sit down,notes", lambda _, x: f"take.avi,{flags(x)},ok"),
    "0/1 alone": per_frame("wave,sit down", lambda _, x: flags(x)),
    "label by time": per_frame("time_ms,behavior", lambda n, x: f"{50 * n},{x}"),
}


@pytest.mark.filterwarnings("ignore:.*read as frames")
@pytest.mark.parametrize("kind", SAME_LABELS)
def test_every_layout_gives_the_same_segments(spans, tmp_path, kind):
    assert spans(SAME_LABELS[kind], [OTHER, TAKE]) == [[], TRUTH]
    assert holds_labels(tmp_path / "take.csv")


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"{n / 20},{500 + n % 7},{'walk' if n < 30 else 'run'}\n" for n in range(60)),
        "".join(f"{n / 20:.6f}\t{5 + n % 7:.6f}\t{n % 3:.6f}\n" for n in range(60)),
        "".join(f"1600,A,{n % 5}.1,{n % 3 + 7}.2,{n % 7}.3\n" for n in range(60)),
        "time,nose_x,nose_y\n" + "0.1,0,0\n" * 60,
        "time,ch1,ch2\n" + "0.1,0,0\n" * 60,
        "start,end,acc_x,acc_y,acc_z,label\n" + "0,1,0.1,0.2,0.3,walk\n" * 60,
        "time,value\n0,1.5\n1,2.5\n",
        "Activity,,\ntime,a,b\n" + "".join(f"{n / 20},{n % 3}.5,{n % 4}.5\n" for n in range(60)),
    ],
    ids=range(8),
)
def test_recordings_are_not_taken_for_labels(text, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    assert not is_label_text(text)
    assert not is_label_file(tmp_path / "a.csv", is_expected=True)


def test_whole_numbers_are_seconds_where_they_fit_and_never_a_guess_without_a_recording(spans, run):
    text = "start,end,label\n1,8,a\n10,18,b\n"
    assert spans(text) == [[(20, 160, "a"), (200, 360, "b")]]
    assert "seconds or frames" in run("convert", "take.csv", "-o", "a.json", code=1).stderr


def test_a_doubtful_cell_is_settled_by_its_table_or_refused_and_never_dropped(spans):
    assert spans('start_ms,end_ms,label\n500.0,"1,500",wave\n') == [TRUTH[:1]]
    with pytest.raises(kw.KinewarpError, match="line 1: column 1 is 'about 1'"):
        spans("about 1,2.5,a\n" + "".join(f"{n}.5,{n + 1},b\n" for n in range(3, 12)))


def test_bouts_that_tile_from_one_include_their_last_frame(spans):
    text = "start_frame,end_frame,label\n1,100,a\n101,250,b\n251,400,a\n"
    assert spans(text) == [[(0, 100, "a"), (100, 250, "b"), (250, 400, "a")]]


def test_a_label_just_past_the_end_is_clipped_and_one_far_past_is_refused(spans):
    assert spans("start_frame,stop_frame,label\n390,402,a\n") == [[(390, 400, "a")]]
    assert spans("start,end,label\n19.5,20.1,a\n") == [[(390, 400, "a")]]
    with pytest.raises(kw.KinewarpError, match=r"stops at 24 s.*400 frames"):
        spans("start,end,label\n19.5,24,a\n")
    assert spans("start,end,label\n19.5,24,a\n30,31,b", choice="#trim") == [[(390, 400, "a")]]


def test_spelling_commas_and_background(spans):
    text = 'start_s,stop_s,label\n0,1,SQUAT\n1,2,"a, b, c, d"\n2,3,squat\n3,4,Rest\n'
    labels = [label for *_, label in spans(text, background="rest")[0]]
    assert labels == ["squat", "a, b, c, d", "squat"]


RATERS = """file;Experimenter;from;to;type;DLCFile
x_a.csv;ann;0.5;1.5;wave;takeDLC_resnet50_aJan1shuffle1_10.csv
x_b.csv;bob;0.6;1.5;Wave;takeDLC_resnet50_aJan1shuffle1_10.csv
x_b.csv;bob;2.5;4.5;wave;takeDLC_resnet50_aJan1shuffle1_10.csv
"""


def test_raters_are_chosen_and_compared_but_never_added_up(spans, tmp_path):
    assert spans(RATERS, [OTHER, TAKE], "all.csv", "#ann") == [[], TRUTH[:1]]
    with pytest.raises(kw.KinewarpError, match=r"ann, bob mark the same.*all.csv#ann"):
        spans(RATERS, name="all.csv")
    with pytest.raises(kw.KinewarpError, match="Choose from ann, bob"):
        spans(RATERS, name="all.csv", choice="#cy")
    scores = score_table(f"{tmp_path}/all.csv#ann", f"{tmp_path}/all.csv#bob")
    assert (scores.found, scores.true, scores.labelled_f1) == (1, 2, pytest.approx(2 / 3))


def test_a_column_for_each_rater_can_be_chosen(spans):
    bouts = "start,end,ann,bob\n0.5,1.5,wave,\n2.5,4.5,sit down,hop\n"
    frames = per_frame("frame,Ann,bob", lambda n, x: f"{n},{x},hop")
    assert spans(bouts, choice="#ann") == spans(frames, choice="#ann") == [TRUTH]
    assert spans(SAME_LABELS["0/1 by time"], choice="#wave") == [TRUTH[:1]]
    with pytest.raises(kw.KinewarpError, match=r"ann, bob may each.*#ann"):
        spans(bouts)


def test_a_folder_has_a_file_for_each_video(tmp_path):
    for day, start in (("day1", 1), ("day2", 2)):
        (tmp_path / day).mkdir()
        (tmp_path / day / "m1_annot.txt").write_text(f"{start}.5 4.5 rear\n")
    tracks = [recording(f"{day}/m1DLC_resnet50_aJan1shuffle1_10") for day in ("day2", "day1")]
    assert [some[0].start for some in kw.read_segments(tmp_path, tracks)] == [50, 30]
    with pytest.warns(kw.KinewarpWarning, match="not among the inputs: day1/m1_annot"):
        assert kw.read_segments(tmp_path, tracks[:1]) == [[kw.Segment(50, 90, "rear")]]


def test_only_what_is_ambiguous_or_another_video_is_refused(spans):
    text = "video,start,end,label\nm1.mp4,0.5,1.5,wave\n"
    twins = [recording(f"m1DLC_resnet50_aJan1shuffle{n}_10") for n in (1, 2)]
    with pytest.raises(kw.KinewarpError, match="may mean any of"):
        spans(text, twins)
    with pytest.raises(kw.KinewarpError, match="no recording is called 'm1'"):
        spans(text, [recording("m10DLC_resnet50_aJan1shuffle1_10")])
    with pytest.raises(kw.KinewarpError, match="no recording is called 'day1/m1'"):
        spans("recording,start_s,stop_s,label\nday1/m1,0,1,a\n", [recording("day2/m1")])


def test_labels_may_come_from_another_recording_s_columns(run):
    kw.write_recordings("take.csv", TAKE)
    kw.write_recordings("scored/take.csv", TAKE.replace(annotations=[kw.Segment(*TRUTH[0])]))
    run("convert", "take.csv", "--labels", "scored", "-o", "a.json")
    assert kw.read_segments("a.json", [TAKE]) == [[kw.Segment(*TRUTH[0])]]


def test_caltech_streams_are_tiers(spans):
    text = "Caltech Behavior Annotator - Annotation File\n"
    text += "S1:\tstart\tend\ttype\n\t1\t10\tother\n\t11\t30\tfight\n"
    text += "S2:\tstart\tend\ttype\n\t1\t20\tother\n\t21\t30\tbite\n"
    assert spans(text, choice="#S2") == [[(0, 20, "other"), (20, 30, "bite")]]
    with pytest.warns(kw.KinewarpWarning, match="S1, S2"):
        assert spans(text) == [[(0, 10, "other"), (10, 30, "fight")]]
    assert len(spans(text, choice="#S1#S2")[0]) == 4


PARTS = [recording("partA", 4), recording("partB", 10)]


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        ("Source,Media duration (s)", "player #1:v/partA.mp4;v/partB.mp4,4.000;10.000"),
        ("Total length", "14.0"),
    ],
)
def test_boris_labels_belong_to_the_video_that_was_playing(spans, names, cells):
    header = f"Observation id,{names},Subject,Behavior,Start (s),Stop (s),Media file\n"
    first, second = f"o,{cells},m,rear,3,4.5,v/partA.mp4\n", f"o,{cells},m,eat,9,12,v/partB.mp4\n"
    assert spans(header + second, PARTS) == [[], [(100, 160, "eat")]]
    expected = [[(60, 80, "rear")], [(0, 10, "rear"), (100, 160, "eat")]]
    assert spans(header + first + second, PARTS) == expected


def project(**observations):
    behaviors = {"0": {"type": "State event", "code": "rear"}}
    return {"behaviors_conf": behaviors, "observations": observations}


def observation(files, *times, **details):
    events = [[time, "", "rear", "", ""] for time in times]
    media = {"length": {"partA.mp4": 4, "partB.mp4": 10}, "offset": {"2": 2.5}}
    return {"type": "MEDIA", "file": files, "events": events, "media_info": media} | details


def test_a_boris_project_has_offsets_players_and_observations(spans):
    both = observation({"1": ["partA.mp4", "partB.mp4"], "2": ["take.avi"]}, 105, 107)
    unpaired = observation({"1": ["other.mp4"]}, 1)
    text = project(good=both | {"time offset": 100}, bad=unpaired)
    with pytest.warns(kw.KinewarpWarning, match="Left out .*observation bad"):
        found = spans(text, [*PARTS, TAKE], "a.boris")
    assert found == [[], [(20, 60, "rear")], [(50, 90, "rear")]]
    with pytest.raises(kw.KinewarpError, match="lacks its START or"):
        spans(text, [OTHER], "a.boris", "#bad")


def test_two_observations_of_one_video_are_two_raters(spans, tmp_path):
    video = {"1": ["take.mp4"]}
    text = project(**{"rater #1": observation(video, 1, 2), "b": observation(video, 1.1, 2)})
    assert spans(text, name="a.boris", choice="#rater #1") == [[(20, 40, "rear")]]
    with pytest.raises(kw.KinewarpError, match="mark the same bouts"):
        spans(text, name="a.boris")
    assert score_table(f"{tmp_path}/a.boris#b", f"{tmp_path}/a.boris#rater #1").labelled_f1 == 1


def eaf(media, slots, children):
    def aligned(name, first, second, value):
        return (
            f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="{name}" TIME_SLOT_REF1="{first}" '
            f'TIME_SLOT_REF2="{second}"><ANNOTATION_VALUE>{value}</ANNOTATION_VALUE>'
            "</ALIGNABLE_ANNOTATION></ANNOTATION>"
        )

    def referring(name, previous):
        after = f' PREVIOUS_ANNOTATION="{previous}"' * bool(previous)
        return (
            f'<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="{name}" ANNOTATION_REF="g"{after}>'
            f"<ANNOTATION_VALUE>{name}</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>"
        )

    parts = (aligned(c[0], *c[1:], c[0]) if len(c) == 3 else referring(*c) for c in children)
    return (
        "<ANNOTATION_DOCUMENT><HEADER>"
        + "".join(f'<MEDIA_DESCRIPTOR MEDIA_URL="/v/{n}" TIME_ORIGIN="{t}"/>' for n, t in media)
        + '</HEADER><TIME_ORDER><TIME_SLOT TIME_SLOT_ID="s" TIME_VALUE="1000"/>'
        + "".join(f'<TIME_SLOT TIME_SLOT_ID="{slot}"/>' for slot in slots)
        + '<TIME_SLOT TIME_SLOT_ID="e" TIME_VALUE="4000"/></TIME_ORDER>'
        + f'<TIER TIER_ID="unit">{aligned("g", "s", "e", "g")}</TIER>'
        + f'<TIER TIER_ID="phase" PARENT_REF="unit">{"".join(parts)}</TIER></ANNOTATION_DOCUMENT>'
    )


def test_each_elan_medium_has_its_own_offset(spans):
    text = eaf([("other.mp4", 500), ("other.wav", 0), ("take.mp4", 2000)], "", [])
    assert spans(text, [OTHER, TAKE], "take.eaf") == [[(30, 90, "g")], [(60, 120, "g")]]
    assert spans(text, [TAKE], "session.eaf") == [[(60, 120, "g")]]


@pytest.mark.parametrize(
    "children", [["asx", "bxy", "cye"], [("c", "b"), ("a", ""), ("b", "a")]], ids=["time", "symbol"]
)
def test_elan_subdivisions_share_their_parent_evenly(spans, children):
    found = spans(eaf([], "xy", children), name="a.eaf", choice="#phase")
    assert sorted(found[0]) == [(20, 40, "a"), (40, 60, "b"), (60, 80, "c")]


def test_label_studio_timelines_count_from_one_and_series_in_seconds(spans):
    frames = {"ranges": [{"start": 11, "end": 30}], "timelinelabels": ["wave"]}
    seconds = {"start": 2.5, "end": 4.5, "instant": False, "timeserieslabels": ["sit down"]}
    done = {"completed_by": 1, "result": [{"value": frames}, {"value": seconds}]}
    skipped = {"was_cancelled": True, "result": [{"value": frames}]}
    video = "/data/upload/3/0a1b2c3d-take.mp4"
    full = [{"data": {"video": video}, "annotations": [done, skipped], "predictions": [done]}]
    brief = [{"video": video, "annotation_id": 5, "annotator": 1, "moves": [frames, seconds]}]
    assert spans(full, [OTHER, TAKE], "a.json") == [[], TRUTH]
    assert spans(brief, [OTHER, TAKE], "a.json") == [[], TRUTH]


@pytest.mark.parametrize(
    ("case", "inputs", "labels", "expected"),
    [
        ("boris_several_media", "rec", "second_only.csv", [(30, 90, "groom")]),
        ("boris_several_media", "rec", "both.csv", [(60, 90, "rear"), (30, 90, "groom")]),
        ("tracker_file_names", "dlc", "boris.csv", [(30, 60, "rear")] * 2),
        ("tracker_file_names", "sleap", "boris.csv", [(30, 60, "rear")] * 2),
        ("label_tables", "partA.csv", "createml.csv", [(30, 60, "rear")]),
        ("label_tables", "partA.csv", "labelstudio.json", [(30, 60, "rear")]),
        ("label_tables", "partA.csv", "elan_export.txt", [(30, 60, "wave"), (90, 135, "point")]),
        ("label_tables", "partA.csv", "one_hot.csv", [(100, 200, "walk"), (200, 300, "groom")]),
    ],
)
def test_the_shared_cases(shared, case, inputs, labels, expected):
    folder = shared / "cases" / case
    recordings = kw.read_all(folder / inputs, fps=30).recordings
    with warnings.catch_warnings(action="ignore", category=kw.KinewarpWarning):
        segments = kw.read_segments(folder / labels, recordings)
    assert [(each.start, each.stop, each.label) for some in segments for each in some] == expected
