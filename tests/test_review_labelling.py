"""Labelling from nothing, from labels and from a model."""

import numpy as np
import pytest
from reviewed import write_people

import kinewarp as kw
from kinewarp.core.typing import no_progress
from kinewarp.datasets.demo_files import as_csv
from kinewarp.evaluation.frame_metrics import frame_f1
from kinewarp.review.review import Review
from kinewarp.review.shortlist import shortlist

OPTIONS = {"count": 9, "actions": ["wave", "kick", "bow"]}
PEOPLE = [kw.generate(seed=seed, **OPTIONS) for seed in range(2)]
TRUTH = [person.annotations for person in PEOPLE]


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    write_people(folder := tmp_path_factory.mktemp("recordings"), range(2), **OPTIONS)
    return folder


@pytest.fixture
def review(recordings, tmp_path):
    return Review(tmp_path / "out", recordings)


def mark_the_first(review, count):
    for each in TRUTH[0][:count]:
        review.mark((0, each.start, each.stop), each.label)
    review.accept((0, 0, TRUTH[0][count - 1].stop))


def test_a_few_marks_fill_in_the_rest_as_the_saved_model_does(review):
    assert review.state.live == []
    mark_the_first(review, 6)
    assert review.refit() >= 12
    found = review.state.segments()
    assert frame_f1(found, TRUTH) > 0.8
    review.save()
    spotted = kw.load(review.folder / "model.kw").spot(review.recordings.recording(1))
    assert [(s.start, s.stop, s.label) for s in spotted] == [
        (s.start, s.stop, s.label) for s in found[1]
    ]
    assert review.frame_f1().mean > 0.6


def test_undoing_every_mark_takes_the_guesses_away_too(review):
    mark_the_first(review, 3)
    for _ in range(4):
        review.refit()
        review.undo()
        live = review.state.live
        assert all(a.stop <= b.start or a.recording < b.recording for a, b in zip(live, live[1:]))  # noqa: B905, RUF007
    review.refit()
    assert (review.state.live, review.state.groups) == ([], {})


def test_accepting_confirms_the_guesses_and_the_blank_time_between_them(review):
    mark_the_first(review, 6)
    review.refit()
    guessed, frames = review.state.segments()[1], len(PEOPLE[1])
    review.accept((1, 0, frames))
    marks = [mark for mark in review.state.live if mark.recording == 1]
    assert {mark.state for mark in marks} == {"confirmed"}
    assert sum(mark.length for mark in marks) >= frames - len(guessed)
    actions = [mark[2:4] for mark in marks if review.state.is_action(mark)]
    assert actions == [(each.start, each.stop) for each in guessed]


def test_questions_lead_to_an_action_that_was_never_marked(review):
    assert len(review.questions(5)) == 5
    for each in (each for each in TRUTH[0] if each.label != "bow"):
        review.mark((0, each.start, each.stop), each.label)
    questions = review.questions(8)
    bows = [(n, s) for n, some in enumerate(TRUTH) for s in some if s.label == "bow"]
    assert any(
        q.recording == n and q.shared_frames(s.start, s.stop) for q in questions for n, s in bows
    )
    for question in questions:
        review.label([question.id], "seen")
    assert {mark.stretch for mark in review.state.members("seen")} == {q.stretch for q in questions}


def test_unmarked_time_is_never_taught_as_background(review):
    for each in TRUTH[0][:6]:
        review.mark((0, each.start, each.stop), each.label)
    review.refit()
    guess = review.state.live[-1]
    review.resize(guess.id, guess.start + 2, guess.stop)
    taught = [mark.label for _, marks in review.model().training for mark in marks]
    assert sorted(taught) == sorted(each.label for each in TRUTH[0][:6])


def test_the_parts_of_a_bout_are_one_segment_and_repetitions_are_not(review):
    for start in (0, 30):
        review.mark((0, start, start + 30), "swim", is_part=True)
        review.mark((1, start, start + 30), "swim")
    assert [[len(each) for each in some] for some in review.state.segments()] == [[60], [30, 30]]
    assert review.tallies()[0].segments == 3


def test_labels_start_a_review_as_confirmed(recordings, tmp_path):
    kw.write_segments(tmp_path / "labels.csv", PEOPLE[:1], TRUTH[:1])
    review = Review(tmp_path / "out", recordings, labels=tmp_path / "labels.csv")
    assert [mark.state for mark in review.state.live] == ["confirmed"] * 9
    review.refit()
    assert [each.label for each in review.state.segments()[1]] == [s.label for s in TRUTH[1]]
    assert len(review.state.segments()[0]) == 9
    with pytest.raises(kw.KinewarpError, match="already holds a review"):
        Review(tmp_path / "out", labels=tmp_path / "labels.csv")


def test_labels_of_two_tiers_are_refused(recordings, tmp_path):
    both = [kw.Segment(0, 100, "stand"), kw.Segment(20, 60, "wave")]
    kw.write_segments(tmp_path / "labels.csv", PEOPLE[:1], [both])
    with pytest.raises(kw.KinewarpError, match="stand and wave overlap at frame 20"):
        Review(tmp_path / "out", recordings, labels=tmp_path / "labels.csv")


def test_a_model_starts_a_review_with_its_guesses(recordings, tmp_path):
    kw.train(PEOPLE[:1], TRUTH[:1]).save(tmp_path / "start.kw")
    review = Review(tmp_path / "out", recordings, model=tmp_path / "start.kw")
    assert {mark.state for mark in review.state.live} == {"guessed"}
    assert frame_f1(review.state.segments(), TRUTH) > 0.8


def test_a_starting_models_examples_go_on_teaching(recordings, tmp_path):
    teacher = kw.generate(8, seed=7, actions=["wave", "kick", "squat", "punch"])
    kw.train([teacher], [teacher.annotations]).save(given := tmp_path / "given.kw")
    review = Review(tmp_path / "out", recordings, model=given)
    given.unlink()
    review.confirm([review.state.members("wave")[0].id])
    review.rename("squat", "crouch")  # the recordings have neither a squat nor a punch
    review.merge(["punch"], "kick")

    def answers():
        found = Review(review.folder).model().classify([teacher[s] for s in teacher.annotations])
        return dict(zip((each.label for each in teacher.annotations), found, strict=True))

    assert answers() == {"wave": "wave", "kick": "kick", "squat": "crouch", "punch": "kick"}
    review.discard("crouch")
    assert review.model().labels == ["kick", "wave"]
    review.undo()
    assert answers()["squat"] == "crouch"


def test_many_hours_are_learned_and_searched_in_parts(recordings, tmp_path, monkeypatch):
    monkeypatch.setattr("kinewarp.review.training_data._LONGEST_WHOLE", 100)
    monkeypatch.setattr("kinewarp.review.shortlist._SEARCHED_SECONDS", 100)
    person = kw.generate(90, seed=0, actions=OPTIONS["actions"])
    (source := tmp_path / "long.csv").write_bytes(as_csv(person))
    review, marked = (
        Review(tmp_path / "out", source),
        person.annotations[:3] + person.annotations[-3:],
    )
    for each in marked:
        review.mark((0, each.start, each.stop), each.label)
    query = review.state.members("bow")[0]
    searched = shortlist(query, review.state, review.recordings, no_progress)
    assert sum(stop - start for _, start, stop in searched) < len(person) / 2
    found = [kw.Segment(m.start, m.stop) for m in review.find_like(*query.stretch, 8)]
    assert [max(person.annotations, key=each.overlap).label for each in found] == ["bow"] * 8
    assert sum(len(frames) for frames, _ in review.model().training) < len(person) / 4
    review.refit()
    assert frame_f1(review.state.segments(), [person.annotations]) > 0.8


@pytest.mark.filterwarnings("ignore:No example has data")
def test_a_first_mark_teaches_though_one_animals_point_is_lost_there(tmp_path):
    values = np.random.default_rng(0).normal(size=(900, 12)).cumsum(axis=0) + 50 * np.arange(12)
    values[:400, :2] = np.nan
    names = [
        f"rat{n}/{point}.{x}" for n in "12" for point in ("nose", "neck", "tail") for x in "xy"
    ]
    np.savez(tmp_path / "rats.npz", frames=values, offsets=[0, 900], channels=names, fps=30)
    review = Review(tmp_path / "out", tmp_path / "rats.npz")
    review.mark((0, 30, 90), "chase")
    assert review.model().labels == ["chase"]
    assert review.learner.fit(review.state, no_progress).predictions


def test_a_recording_in_which_nothing_moves_opens(tmp_path):
    np.save(tmp_path / "still.npy", np.ones((300, 3)))
    review = Review(tmp_path / "out", tmp_path / "still.npy", fps=30)
    review.mark((0, 10, 50), "nothing")
    review.save()
    assert sorted(path.name for path in review.folder.glob("[!.]*")) == [
        "report.html", "segments.csv", "studio-edits.jsonl", "studio.json",
    ]  # fmt: skip
