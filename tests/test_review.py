import shutil

import numpy as np
import pytest
from reviewed import discovered_project, name_groups, truth_of
from test_docs import blocks

import kinewarp as kw
from kinewarp.review.review import Review


@pytest.fixture(scope="module")
def discovered(tmp_path_factory):
    return discovered_project(tmp_path_factory, 3)


@pytest.fixture
def review(discovered, tmp_path):
    return Review(shutil.copytree(discovered, tmp_path / "project") / "out")


def edges(review, recording=0):
    return [(m.start, m.stop) for m in review.state.live if m.recording == recording]


def test_every_edit_can_be_undone_and_redone_even_after_reopening(review):
    first, second, third, fourth = review.state.live[:4]
    names = [group.name for group in review.state.groups.values()]
    steps = [
        lambda: review.label([first.id, second.id], "new"),
        lambda: review.confirm([third.id]),
        lambda: review.resize(third.id, third.start + 2, third.stop + 3),
        lambda: review.split(first.id, first.start + 9),
        lambda: review.join([third.id, fourth.id]),
        lambda: review.add([(0, 0, 12)], "rest"),
        lambda: review.delete([second.id]),
        lambda: review.rename(names[0], "renamed"),
        lambda: review.merge([names[1]], "renamed"),
        lambda: review.discard(names[2]),
    ]
    states = [review.state]
    for step in steps:
        step()
        assert (review.state.marks, review.state.groups) != (states[-1].marks, states[-1].groups)
        states.append(review.state)
    again = Review(review.folder)
    for move, expected in [(again.undo, states[-2::-1]), (again.redo, states[1:])]:
        for state in expected:
            move()
            assert (again.state.marks, again.state.groups) == (state.marks, state.groups)
    with pytest.raises(kw.KinewarpError, match="nothing to redo"):
        again.redo()


def test_guesses_make_room_and_confirmed_segments_do_not(review):
    first, second = review.state.live[:2]
    review.resize(first.id, first.start, second.start + 5)
    assert edges(review)[:2] == [(first.start, second.start + 5), (second.start + 5, second.stop)]
    review.confirm([second.id])
    with pytest.raises(kw.KinewarpError, match="overlap a confirmed"):
        review.add([(0, second.stop - 3, second.stop + 9)])


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda r: r.label([0], "unknown"), "reserved"),
        (lambda r: r.label([0], "  "), "A name needs"),
        (lambda r: r.label([999], "a"), "no segment 999"),
        (lambda r: r.resize(0, 5, 10**6), "cannot run"),
        (lambda r: r.add([(7, 0, 10)]), "numbered 0 to 2"),
        (lambda r: r.split(0, 0), "inside the segment"),
        (lambda r: r.join([0, 35]), "of one recording"),
        (lambda r: r.discard("absent"), "no group 'absent'"),
    ],
)
def test_a_wrong_edit_changes_nothing(review, edit, message):
    before = review.state
    with pytest.raises(kw.KinewarpError, match=message):
        edit(review)
    assert Review(review.folder).state == before


def test_one_answer_parts_two_merged_actions_and_undoing_it_joins_them(review):
    name_groups(review)
    review.merge(["kick"], "wave")
    assert review.refit() == 0
    kicks = [mark for mark in review.state.live if truth_of(review, mark) == "kick"]
    wave = next(mark for mark in review.state.live if truth_of(review, mark) == "wave")
    review.confirm([wave.id])
    review.label([kicks[0].id], "kick")
    assert review.refit() == len(kicks) - 1
    assert [mark.id for mark in review.state.members("kick")] == [mark.id for mark in kicks]
    review.undo()
    assert len(review.state.members("wave")) == 2 * len(kicks)


def test_a_refit_never_changes_what_was_confirmed_however_wrong(review):
    name_groups(review)
    wrong = review.state.members("bow")[0]
    review.confirm([mark.id for mark in review.state.members("bow")[1:]])
    review.label([wrong.id], "squat")
    review.refit()
    assert review.state.label_of(review.state.marks[wrong.id]) == "squat"
    assert all(mark.is_open for mark in review.questions(99))


def test_a_segment_added_without_a_name_gets_one_and_keeps_its_edges(review):
    name_groups(review)
    first = review.state.members("kick")[0]
    review.delete([first.id])
    ((_, added),) = [pair for pair in review.add([first.stretch]).marks if not pair[0]]
    review.refit()
    assert review.state.marks[added.id] in review.state.members("kick")
    assert review.state.marks[added.id].stretch == first.stretch


def test_labelling_inside_a_segment_keeps_both_sides(review):
    first = review.state.live[0]
    inside = first.start + 5, first.start + 15
    review.add([(0, *inside)], "twitch")
    review.refit()
    assert edges(review)[:3] == [(first.start, inside[0]), inside, (inside[1], first.stop)]


def test_no_edit_drops_a_persons_work_without_a_word(review):
    first, second, third = review.state.live[:3]
    review.resize(second.id, second.start + 1, second.stop)
    with pytest.raises(kw.KinewarpError, match="cut by hand"):
        review.resize(first.id, first.start, second.stop)
    review.label([second.id], "one")
    review.label([third.id], "two")
    with pytest.raises(kw.KinewarpError, match="confirmed as one, two"):
        review.join([second.id, third.id])
    assert "over 2 reviewed" in review.mark((0, second.start, third.stop), "three").what


def test_a_label_keeps_its_key_and_has_one_spelling(review):
    name_groups(review)
    keys = {group.name: group.key for group in review.state.groups.values()}
    first = min(keys, key=keys.get)
    review.discard(first)
    review.label([review.state.live[0].id], "NOTHING")
    review.rename(*(["kick", "WAVE"] if first not in ("kick", "wave") else ["bow", "SQUAT"]))
    now = {group.name: group.key for group in review.state.groups.values()}
    assert (now.pop("nothing"), len(now)) == (None, 4)
    assert now.items() < keys.items()


def test_splitting_a_merged_group_finds_its_halves(review):
    name_groups(review)
    review.rename("bow", "punch")
    review.split_group("punch")
    halves = [{truth_of(review, m) for m in review.state.members(n)} for n in ("punch", "punch_2")]
    assert sorted(map(sorted, halves)) == [["bow"], ["punch"]]


def test_find_like_finds_an_action_where_there_is_no_segment(review):
    name_groups(review)
    query, *others = review.state.members("squat")
    review.delete([mark.id for mark in others[1:]])
    matches = review.find_like(query.recording, query.start, query.stop, len(others))
    assert [truth_of(review, match) for match in matches] == ["squat"] * len(others)
    assert {match.segment for match in matches} == {others[0].id, None}


def test_why_names_the_limb_and_aligns_in_order(review):
    name_groups(review)
    why = review.why(review.state.members("kick")[0].id)
    assert [example.label for example in why.examples] == ["kick", "kick"]
    assert why.rival.similarity < why.examples[0].similarity
    assert "right_ankle" in list(why.decisive)[:3]
    assert why.decisive["right_ankle"] > 0
    assert (np.diff(why.rival.alignment) >= 0).all()


def test_the_map_keeps_each_action_together(review):
    marks, places = review.map()
    distances = np.linalg.norm(places[:, None] - places, axis=2) + 1e9 * np.eye(len(marks))
    groups = np.array([mark.group for mark in marks])
    assert (groups[distances.argmin(axis=1)] == groups).mean() > 0.9


def test_results_and_the_saved_model(review):
    name_groups(review)
    with pytest.raises(kw.KinewarpError, match="Confirm two or more"):
        review.accuracy()
    review.confirm([m.id for name in ("bow", "kick") for m in review.state.members(name)])
    assert review.accuracy().confusion == [[6, 0], [0, 6]]
    bows = next(row for row in review.tallies() if row.label == "bow")
    assert (bows.segments, bows.confirmed, bows.recordings) == (6, 6, 3)
    frames = sum(mark.stop - mark.start for mark in review.state.members("bow"))
    assert bows.total == pytest.approx(frames / 30, abs=0.01)
    review.save()
    stranger = kw.generate(seed=9)
    spotted = kw.load(review.folder / "model.kw").spot(stranger)
    assert [each.label for each in spotted] == [each.label for each in stranger.annotations]


def test_the_manual(review, monkeypatch):
    monkeypatch.chdir(review.folder.parent)
    exec(blocks("docs/studio.md", "python")[0], {})
    assert "wave" in kw.load("out/model.kw").labels
