"""What a model keeps of its recordings, and what its file reveals."""

import io
import zipfile

import numpy as np
import pytest

import kinewarp as kw
from kinewarp.model import budget
from kinewarp.model.gathering import gather
from kinewarp.model.marking import marked_recordings
from kinewarp.preprocess.cleaner import Cleaner


def counter(seconds, fps=10, name="recording"):
    """Its first channel is the frame number."""
    frames = np.arange(seconds * fps, dtype=np.float32)
    return kw.Recording(np.c_[frames, np.sin(frames)], fps, name=name)


def training(recordings, segments, fps=10):
    return gather(marked_recordings(recordings, segments), fps)


def spans(annotations):
    return [(mark.start, mark.stop, mark.label) for mark in annotations]


def test_marks_keep_their_margins_and_the_time_between():
    marks = [kw.Segment(200, 220, "a"), kw.Segment(700, 720, "nothing"), kw.Segment(300, 310)]
    ((frames, annotations),) = training(counter(100), marks)
    assert frames.values[[0, -1], 0].tolist() == [140, 779]
    assert spans(annotations) == [(60, 80, "a"), (160, 170, None), (560, 580, "nothing")]
    assert (annotations.source.marked_share, annotations.source.mark_count) == (0.05, 3)
    assert not annotations.is_clip
    assert training([counter(2)], ["a"])[0].annotations.is_clip


def test_other_rates_are_brought_to_one():
    ((frames, annotations),) = training(counter(10, fps=40), [kw.Segment(80, 120, "a")])
    assert (frames.rate, spans(annotations)) == (10, [(20, 30, "a")])


def test_a_bout_across_a_loss_is_one_example_with_its_true_length():
    recording = counter(30)
    recording.values[100:130] = np.nan
    excerpts = training(recording, [kw.Segment(80, 200, "a"), kw.Segment(220, 230, "b")])
    pieces = [mark for each in excerpts for mark in each.annotations if mark.label == "a"]
    assert [(len(m), m.length, m.example) for m in pieces] == [(20, 120, None), (70, 120, 0)]
    with pytest.warns(kw.KinewarpWarning, match="1 segment with no data: 'c'"):
        training(recording, [kw.Segment(105, 125, "c"), kw.Segment(220, 230, "b")])


def test_beyond_the_budget_rare_labels_are_favoured(monkeypatch):
    monkeypatch.setattr(budget, "MOST_SECONDS", 1200)
    rare = [kw.Segment(start, start + 20, "rare") for start in range(5000, 90_000, 10_000)]
    common = [kw.Segment(each.stop, each.stop + 9000, "common") for each in rare]
    excerpts = training(counter(10_000), rare + common)
    assert 900 < sum(len(frames) for frames, _ in excerpts) / 10 < 1300
    marks = [(frames, mark) for frames, annotations in excerpts for mark in annotations]
    starts = [
        frames.values[m.start, 0] for frames, m in marks if m.label == "rare" and m.start >= 60
    ]
    assert starts == [each.start for each in rare]
    assert {mark.length for _, mark in marks} == {20, 9000}


def test_the_order_of_the_recordings_does_not_matter(people):
    first, second = (
        training(some, [p.annotations for p in some], 30) for some in (people, people[::-1])
    )
    for one, other in zip(first, second, strict=True):
        np.testing.assert_array_equal(one.frames.values, other.frames.values)
        assert one.annotations.source == other.annotations.source


def test_each_recording_is_cleaned_once(people, monkeypatch):
    pushed, push = [], Cleaner.push
    monkeypatch.setattr(Cleaner, "push", lambda *given: pushed.append(given[1]) or push(*given))
    kw.train(people[:2], [each.annotations for each in people[:2]]).fit_spotter().to_bytes()
    assert len(pushed) == 2


def test_saving_fits_nothing(clips, labels, tmp_path):
    model = kw.train(clips[:2], labels[:2])
    model.save(tmp_path / "m.kw")
    assert model.spotter is kw.load(tmp_path / "m.kw").spotter is None
    model.fit_spotter().save(tmp_path / "m.kw")
    assert kw.load(tmp_path / "m.kw").spotter is not None


def test_two_tiers_are_refused_and_a_stray_overlap_is_resolved():
    bouts = [kw.Segment(start, start + 50, "walk") for start in range(0, 1000, 50)]
    talk = [kw.Segment(each.start + 10, each.start + 30, "talk") for each in bouts]
    with pytest.raises(kw.KinewarpError, match=r"overlap.*'talk' and 'walk'.*one tier"):
        training(counter(100), bouts + talk)
    with pytest.warns(kw.KinewarpWarning, match="the shorter mark keeps it"):
        ((_, annotations),) = training(counter(100), bouts + talk[:1])
    assert spans(annotations)[:3] == [(0, 10, "walk"), (10, 30, "talk"), (30, 50, "walk")]
    ((_, annotations),) = training(counter(9), [kw.Segment(0, 21, "a"), kw.Segment(20, 30, "b")])
    assert spans(annotations) == [(0, 20, "a"), (20, 30, "b")]


def test_a_clip_that_lies_in_the_context_is_kept_once_whatever_overlaps_there():
    recording = counter(20)
    marks = [kw.Segment(20, 60, "a"), kw.Segment(30, 50, "b"), kw.Segment(100, 120, "a")]
    clips, names = [recording[each] for each in marks], [each.label for each in marks]
    model = kw.train(clips, names, context=[(recording, marks)])
    assert [len(each) for each in model.examples] == [40, 20, 20]
    assert sum(annotations.is_clip for _, annotations in model.training) == 1


def test_the_file_has_each_frame_once_and_no_names_and_forgets_a_removed_label(people):
    person = people[0].replace(name="patient_7", subject="Ann Example")
    model = kw.train(person, person.annotations)
    with zipfile.ZipFile(io.BytesIO(content := model.to_bytes())) as archive:
        frames = np.load(archive.open("frames.npy"))
    assert len(np.unique(frames, axis=0)) == len(frames) <= len(person)
    assert b"patient_7" not in content
    assert b"Ann Ex" not in content

    def traces(content):
        rows = [
            row
            for each in person.annotations
            if each.label == "wave"
            for row in person[each].values
        ]
        points = (row[:3].astype(np.float32).tobytes() for row in rows)
        return sum(point in content for point in points), len(rows)

    assert traces(content)[0] == traces(content)[1]
    after = model.remove("wave").fit_spotter().to_bytes()
    assert traces(after)[0] == 0
    assert b"wave" not in after


def test_gaps_are_remembered_in_the_file(people, tmp_path):
    values = people[0].values.copy()
    values[100:140, 3:6] = np.nan
    model = kw.train(people[0].replace(values=values), people[0].annotations)
    model.save(tmp_path / "m.kw")
    ((frames, annotations),) = kw.load(tmp_path / "m.kw").training
    assert frames.missing.sum() == 120
    np.testing.assert_array_equal(frames.missing, model.training[0].frames.missing)
    assert annotations == model.training[0].annotations


def test_mirror_makes_either_side_the_same_action(clips, labels, people, tmp_path):
    person = people[1]
    sides = {"left": "right", "right": "left"}
    names = ["_".join(sides.get(w, w) for w in name.split("_")) for name in person.channels]
    other = person.replace(values=person.values * np.tile([-1, 1, 1], 16), channels=names)
    truth = [each.label for each in person.annotations]
    cuts = [other[each] for each in person.annotations]
    assert kw.train(clips[:6], labels[:6]).classify(cuts) != truth
    kw.train(clips[:6], labels[:6], mirror=True).save(tmp_path / "m.kw")
    model = kw.load(tmp_path / "m.kw").add(clips[6:7], labels[6:7])
    assert len(model.examples) == 7
    assert model.classify(cuts) == truth
    assert [each.label for each in model.spot(other)] == truth
    with pytest.raises(kw.KinewarpError, match="Only bodies"):
        kw.train([counter(2)], ["a"], mirror=True)
