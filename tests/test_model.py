import json
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pytest

import kinewarp as kw
from kinewarp.evaluation.segment_metrics import score_segments

STORED = sorted((Path(__file__).parent / "stored").glob("model_format_*.kw"))


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "m.kw")
    return tmp_path / "m.kw"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    description = json.loads(members["model.json"])
    change(description, members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"model.json": json.dumps(description)}).items():
            archive.writestr(name, content)


def test_a_saved_model_gives_the_same_scores_and_bytes(model, saved, clips):
    loaded = kw.load(saved)
    np.testing.assert_array_equal(loaded.scores(clips), model.scores(clips))
    before = saved.read_bytes()
    loaded.save(saved)
    assert saved.read_bytes() == before
    assert all(name.endswith((".json", ".npy")) for name in zipfile.ZipFile(saved).namelist())


def test_number_labels_stay_numbers(clips, tmp_path):
    kw.train(clips[:2], np.array([10, 2])).save(tmp_path / "m.kw")
    assert kw.load(tmp_path / "m.kw").classify(clips[:2]) == [10, 2]


def test_adding_and_removing_equal_training_afresh(model, saved, clips, labels):
    grown = kw.load(saved).add(clips[6:12], labels[6:12])
    np.testing.assert_allclose(grown.scores(clips), kw.train(clips[:12], labels[:12]).scores(clips))
    np.testing.assert_allclose(
        grown.remove(examples=range(6, 12)).scores(clips), model.scores(clips)
    )
    assert "wave" not in grown.remove("wave").classify(clips)


def test_a_refused_change_leaves_the_model_as_it_was(saved, clips):
    model = kw.load(saved)
    for change in (
        lambda: model.add(clips[:1], ["unknown"]),
        lambda: model.add([clips[0].replace(values=clips[0].values * np.nan)], ["new"]),
        lambda: model.remove("absent"),
        lambda: model.remove(examples=range(6)),
    ):
        with pytest.raises(kw.KinewarpError):
            change()
    assert len(model.examples) == len(model.labels) == 6


def test_it_learns_from_segments_and_spots_in_new_recordings(people):
    model = kw.train(people[:1], [people[0].annotations])
    found = [model.spot(person) for person in people[1:]]
    assert score_segments(found, [person.annotations for person in people[1:]]).labelled_f1 == 1


def test_unusable_segments_are_left_out_with_a_warning(people):
    with pytest.warns(kw.KinewarpWarning, match="Left out 1 segment"):
        model = kw.train(people[0], [*people[0].annotations, kw.Segment(0, 1, "wave")])
    assert len(model.examples) == len(people[0].annotations)


def test_a_joint_that_no_example_shows_is_not_needed(clips, labels):
    headless = [np.where(np.char.startswith(c.channels, "head"), np.nan, c.values) for c in clips]
    examples = [c.replace(values=v) for c, v in zip(clips[:6], headless, strict=False)]
    with pytest.warns(kw.KinewarpWarning, match="head"):
        model = kw.train(examples, labels[:6])
    assert len(model.channels) == 45
    assert model.classify(clips) == labels


def test_a_model_of_another_engine_is_refitted_from_its_examples(model, saved, clips):
    def age(description, members):
        description["fitted"] = {"engine": 0}
        del members["fitted/balance.npy"]

    rewrite(saved, age)
    with pytest.warns(kw.KinewarpWarning, match="answers may change"):
        np.testing.assert_allclose(kw.load(saved).scores(clips), model.scores(clips))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda description, _: description.update(version=99), "Upgrade"),
        (lambda description, _: description["channels"].pop(), "damaged"),
        (lambda _, members: members.pop("frames.npy"), "damaged"),
        (lambda description, _: description["excerpts"][0]["marks"][0].reverse(), "damaged"),
        (
            lambda _, m: m.update({"fitted/references/0.npy": m["fitted/references/1.npy"]}),
            "damaged",
        ),
    ],
)
def test_altered_files_are_refused(saved, change, cause):
    rewrite(saved, change)
    with pytest.raises(kw.KinewarpError, match=f"m.kw.*{cause}"):
        kw.load(saved)


def test_a_truncated_file_is_refused(saved):
    saved.write_bytes(saved.read_bytes()[:5000])
    with pytest.raises(kw.KinewarpError, match="damaged"):
        kw.load(saved)


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_models_of_every_released_format_open(path, people, tmp_path):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*its answers may change")
        model = kw.load(path)
    assert model.labels == ["jumping_jack", "kick", "squat"]
    expected = [each.label for each in people[1].annotations if each.label in model.labels]
    assert [segment.label for segment in model.spot(people[1])] == expected


@pytest.mark.parametrize("path", STORED[:2], ids=lambda path: path.stem)
def test_earlier_formats_keep_their_examples_and_nearly_their_scores(path, people, tmp_path):
    with pytest.warns(kw.KinewarpWarning, match="its answers may change"):
        kw.load(path).save(tmp_path / "m.kw")
    model = kw.load(tmp_path / "m.kw")
    assert model.example_labels == ["squat", "kick", "jumping_jack"]
    sums = [each.values.sum() for each in model.examples]
    np.testing.assert_allclose(sums, [5279.32, 3545.23, 3933.54], atol=0.01)
    assert sum(len(frames) for frames, _ in model.training) <= 284  # no frame is there twice
    # As the release that wrote the files scored them.
    released = [[0.84, 0, 0], [0.28, 0.01, 0.01], [0.14, 0.05, 0.04], [0.08, 0.05, 0.04]]
    released += [[0.01, 0.84, 0.03], [0.01, 0, 0.85]]
    scores = model.scores([people[1][each] for each in people[1].annotations[:6]])
    np.testing.assert_allclose(scores[[0, 4, 5]], np.array(released)[[0, 4, 5]], atol=0.1)
    assert (scores < np.array(released) + 0.1).all()  # the untaught may only fall further


def test_format_3_keeps_its_scores(people):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*its answers may change")
        model = kw.load(STORED[2])
    assert model.example_labels == ["squat", "kick", "jumping_jack"]
    scores = model.scores([people[1][people[1].annotations[place]] for place in (0, 4, 5)])
    np.testing.assert_allclose(scores.max(axis=1), [0.77, 0.76, 0.77], atol=0.1)


def test_labels_that_differ_only_in_case_are_one_but_single_letters_are_not(clips):
    with pytest.warns(kw.KinewarpWarning, match="'WAVE' as 'Wave'"):
        model = kw.train(clips[:5], ["Wave", "WAVE", "Wave", "a", "A"])
    assert model.example_labels == ["Wave", "Wave", "Wave", "a", "A"]
    with pytest.warns(kw.KinewarpWarning, match="'wave' as 'Wave'"):
        assert model.add(clips[5:7], ["wave", "wave"]).labels == ["A", "Wave", "a"]
