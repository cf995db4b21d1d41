import io
import json
import os
import shutil
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from reviewed import discover, discovered_project, name_groups, truth_of, write_people

import kinewarp as kw
from kinewarp.core.errors import KinewarpWarning
from kinewarp.datasets.demo_files import as_csv
from kinewarp.io.segment_table import read_rows
from kinewarp.review.journal import ConflictError
from kinewarp.review.review import Review

SOME = ["wave", "punch", "kick", "squat"]


@pytest.fixture(scope="module")
def discovered(tmp_path_factory):
    return discovered_project(tmp_path_factory, 2)


@pytest.fixture
def out(discovered, tmp_path):
    """A moved copy, so every test also shows that a folder opens beside its recordings."""
    return shutil.copytree(discovered, tmp_path / "moved é") / "out"


def table(out):
    return [(r.recording, *map(int, r.frames), r.label) for r in read_rows(out / "segments.csv")]


def test_the_cache_is_not_needed_and_the_table_comes_out_the_same(out):
    before, activity = (
        (out / "segments.csv").read_bytes(),
        Review(out).recordings.activity(1).copy(),
    )
    shutil.rmtree(out / ".kinewarp")
    review = Review(out)
    review.save_table()
    assert (out / "segments.csv").read_bytes() == before
    assert abs(review.recordings.activity(1).astype(int) - activity).max() <= 1


def test_half_a_line_from_a_killed_writer_is_dropped(out):
    Review(out).label([0], "kept")
    with (out / "studio-edits.jsonl").open("ab") as file:
        file.write(b'{"revision": 3, "kind": "ed')
    Review(out).label([1], "kept")
    assert [mark.id for mark in Review(out).state.members("kept")] == [0, 1]


def test_a_full_disk_is_an_error_and_no_edit(out, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    review = Review(out)
    before = review.state
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(kw.KinewarpError, match="No space left"):
        review.delete([0])
    assert review.state == Review(out).state == before


def test_two_reviewers_do_not_overwrite_each_other(out):
    first, second = Review(out), Review(out)
    seen = first.state.revision
    first.label([0], "mine", seen=seen)
    second.label([1], "yours", seen=seen)
    for late in (lambda: second.label([0], "yours", seen=seen), lambda: second.undo(seen=seen)):
        with pytest.raises(ConflictError):
            late()
    assert [first.state.label_of(first.state.marks[n]) for n in (0, 1)] == ["mine", "yours"]


def test_discovering_again_keeps_the_review_and_adds_recordings(out):
    review = Review(out)
    name_groups(review)
    odd, gone, moved = review.state.members("wave")[:3]
    review.label([odd.id], "odd one")
    review.delete([gone.id])
    review.resize(moved.id, moved.start + 4, moved.stop)
    review.discard("bow")
    review.save()
    before = table(out)
    write_people(out.parent / "recordings", [2], actions=SOME)
    discover(out.parent / "recordings", "-o", out, "--force")
    assert table(out)[: len(before)] == before
    added = table(out)[len(before) :]
    truth = [each.label for each in kw.generate(seed=2, actions=SOME).annotations]
    assert [row[3].replace("odd one", "wave") for row in added] == truth
    assert set(kw.load(out / "model.kw").labels) == {row[3] for row in before}
    assert len(review.state.recordings) == 3  # a review that is open follows


def test_a_new_folder_alone_is_added_and_a_new_action_gets_its_own_group(tmp_path):
    write_people(tmp_path / "monday", range(2), actions=SOME)
    write_people(tmp_path / "friday", [1, 5], actions=["bow", "kick"])
    discover(tmp_path / "monday", "-o", tmp_path / "out")
    review = Review(tmp_path / "out")
    kick = next(g.name for g in review.state.groups.values() if "ankle" in g.name)
    review.rename(kick, "kick")
    discover(tmp_path / "friday", "-o", tmp_path / "out")
    state = review.state
    assert [each.name for each in state.recordings][2:] == ["friday/generated_1", "generated_5"]
    labels = Counter(state.label_of(mark) for mark in state.live if mark.recording > 1)
    assert (labels.pop("kick"), list(labels.values())) == (12, [12])
    assert not set(labels) & {state.label_of(m) for m in state.live if m.recording < 2}


def test_a_recording_that_grew_is_cut_again_around_the_decisions(out):
    review = Review(out)
    first, second = review.state.live[:2]
    review.label([first.id], "mine")
    review.delete([second.id])
    person = kw.generate(seed=0)
    longer = person.replace(values=np.tile(person.values, (2, 1)))
    (out.parent / "recordings/generated_0.csv").write_bytes(as_csv(longer))
    discover(out.parent / "recordings", "-o", out)
    rows = [row[1:] for row in table(out) if row[0] == "generated_0"]
    assert rows[0] == (first.start, first.stop, "mine")
    assert sum(row[0] >= len(person) for row in rows) >= 11  # one is like the deleted segment
    assert rows[1][0] >= second.stop


def test_names_outlive_another_frame_rate_and_a_recording_that_grew(tmp_path):
    person, source, out = kw.generate(seed=0), tmp_path / "generated_0.csv", tmp_path / "out"
    source.write_bytes(as_csv(person))
    discover(source, "-o", out)
    name_groups(review := Review(out))
    truth = [each.label for each in person.annotations]
    discover(source, "-o", out, "--fps", 25)
    assert ([row[3] for row in table(out)], review.state.recordings[0].fps) == (truth, 25)
    source.write_bytes(as_csv(person.replace(values=np.tile(person.values, (2, 1)))))
    discover(source, "-o", out, "--fps", 25)
    assert [row[3] for row in table(out)] == truth * 2


def test_reviewed_recordings_are_not_read_another_way(out, run):
    review = Review(out)
    review.label([0], "mine")
    review.save()
    before = review.state
    result = run("discover", out.parent / "recordings", "-o", out, "--channels", "*wrist")
    assert "earlier reading options" in result.stderr
    assert (review.state.recordings, review.state.live) == (before.recordings, before.live)


def test_a_renamed_recording_keeps_its_review(out):
    review, recordings = Review(out), out.parent / "recordings"
    review.label([0], "mine")
    review.save()
    before = review.state.live
    (recordings / "generated_0.csv").rename(recordings / "monday.csv")
    discover(recordings, "-o", out)
    assert [each.name for each in review.state.recordings] == ["monday", "generated_1"]
    assert review.state.live == before


def test_another_trial_of_the_same_name_and_length_inherits_no_decision(out, run):
    review, person = Review(out), kw.generate(seed=0)
    review.label([0], "mine")
    (out.parent / "recordings/generated_0.csv").unlink()
    Path("generated_0.csv").write_bytes(as_csv(person.replace(values=person.values[::-1])))
    run("discover", "generated_0.csv", "-o", out)
    assert review.state.recordings[0].path == "../recordings/generated_0.csv"
    assert {mark.state for mark in review.state.live if mark.recording == 2} == {"guessed"}


def test_a_reviewed_recording_that_changed_is_told_of(out, run):
    Review(out).label([0], "mine")
    person, path = kw.generate(seed=0), out.parent / "recordings/generated_0.csv"
    path.write_bytes(as_csv(person.replace(values=person.values[::-1])))
    assert "generated_0: changed since" in run("discover", path, "-o", out).stderr
    assert "mine" in (out / "report.html").read_text("utf-8")


def test_a_missing_frame_rate_can_be_given_later(tmp_path):
    np.save(tmp_path / "take.npy", kw.generate(seed=0).values)
    discover(tmp_path / "take.npy", "-o", out := tmp_path / "out")
    Review(out).label([0], "mine")
    with pytest.raises(kw.KinewarpError, match="--fps"):
        Review(out).export("audacity")
    start = Review(out, fps=50).state.marks[0].start
    assert float(Review(out).export("audacity")[1].split()[0]) == pytest.approx(start / 50)
    assert Review(out).undo().what == "Label 1 segment mine"


def test_a_rig_with_fewer_joints_joins_a_review_and_a_sensor_is_refused(out, run):
    review = Review(out)
    name_groups(review)
    person = kw.generate(seed=4)
    Path("generated_4.csv").write_bytes(as_csv(person.select(["*hip*", "left_*", "right_*"])))
    Path("sensor.csv").write_bytes(as_csv(person.select(["*wrist.y"])))
    assert "sensor: has no channel" in run("discover", "sensor.csv", "-o", out, code=1).stderr
    run("discover", "generated_4.csv", "-o", out)
    assert [row[3] for row in table(out)[24:]] == [each.label for each in person.annotations]
    assert "head" not in review.recordings.recording(0).joints


def test_corrections_made_in_the_table_are_taken_over(out):
    header, first, _, *rest = (out / "segments.csv").read_text().splitlines()
    cells = first.split(",")
    cells[5] = "by hand"
    text = "\n".join([f"{header},remarks", ",".join([*cells, "limps"]), *rest])
    (out / "segments.csv").write_text(text)
    with pytest.warns(KinewarpWarning, match="by-hand-1"):
        review = Review(out)
    assert [review.state.marks[n].state for n in range(3)] == ["confirmed", "deleted", "guessed"]
    review.save_table()
    assert table(out)[0][3] == "by hand"
    assert (out / "segments-by-hand-1.csv").read_text() == text


def test_a_table_edited_during_a_review_is_left_alone(out, run):
    Review(out).delete([0])
    (out / "segments.csv").write_text("my notes")
    with pytest.raises(kw.KinewarpError, match="was edited"):
        Review(out).save_table()
    assert (out / "segments.csv").read_text() == "my notes"
    run("discover", out.parent / "recordings", "-o", out, "--force")
    assert (out / "segments-by-hand-1.csv").read_text() == "my notes"


@pytest.mark.filterwarnings("ignore:.*edited by hand")
def test_a_folder_without_a_record_opens_when_told_where_the_recordings_are(out):
    (out / "studio.json").unlink()
    before = table(out)
    text = (out / "segments.csv").read_text()
    (out / "segments.csv").write_text(text.replace(before[0][3], before[1][3], 1))
    with pytest.raises(kw.KinewarpError, match="--recordings"):
        Review(out)
    Review(out, out.parent / "recordings").save_table()
    assert table(out)[1:] == before[1:]
    assert [mark.id for mark in Review(out).state.live if not mark.is_open] == [0]


def test_recordings_that_moved_or_changed(out):
    (out.parent / "recordings").rename(out.parent / "elsewhere")
    with pytest.raises(kw.KinewarpError, match="no longer there"):
        Review(out)
    review = Review(out, out.parent / "elsewhere")
    assert truth_of(review, review.questions()[0])
    write_people(out.parent / "elsewhere", [0], count=3)
    with pytest.raises(kw.KinewarpError, match="has changed"):
        Review(out).recordings.recording(0)
    assert {mark.recording for mark in Review(out).questions(99)} == {1}


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("studio.json", lambda text: text[:-40], "damaged"),
        ("studio.json", lambda text: "[]", "damaged"),
        ("studio.json", lambda text: text.replace('"frames": ', '"frames": -'), "damaged"),
        ("studio.json", lambda text: json.dumps(json.loads(text) | {"version": 99}), "Upgrade"),
        ("studio-edits.jsonl", lambda text: "nonsense\n" + text, "damaged"),
        ("studio-edits.jsonl", lambda text: text.partition("\n")[2], "damaged"),
    ],
)
def test_damaged_and_newer_files_are_refused_and_kept(out, run, name, damage, message):
    for number in (0, 1):
        Review(out).delete([number])
    (out / name).write_text(text := damage((out / name).read_text()))
    with pytest.raises(kw.KinewarpError, match=f"{name}: .*{message}"):
        Review(out)
    assert (
        message in run("discover", out.parent / "recordings", "-o", out, "--force", code=1).stderr
    )
    assert (out / name).read_text() == text


def test_a_folder_of_format_1_opens(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "stored/studio_format_1", tmp_path / "stored")
    review = Review(folder / "review")
    state = review.state
    assert Counter(map(state.label_of, state.live)) == {"wave": 3, "kick": 1, "coup de pied é": 1}
    assert Counter(mark.state for mark in state.marks.values()) == {
        "confirmed": 2, "placed": 1, "deleted": 1, "guessed": 2,
    }  # fmt: skip
    assert review.undo().what == "Label 1 segment coup de pied é"
    assert review.model().labels == ["kick", "wave"]


def test_new_recordings_are_read_with_the_reviews_options(tmp_path):
    for seed in (0, 1):
        np.save(tmp_path / f"take_{seed}.npy", kw.generate(4, seed=seed).values)
    discover(tmp_path / "take_0.npy", "-o", out := tmp_path / "out", "--fps", 25)
    Review(out).label([0], "mine")
    discover(tmp_path / "take_1.npy", "-o", out)
    assert [origin.fps for origin in Review(out).state.recordings] == [25, 25]


def test_a_recording_that_is_gone_blocks_nothing_and_can_be_dropped(out):
    review, before = Review(out), table(out)
    (out.parent / "recordings/generated_0.csv").unlink()
    assert len(zipfile.ZipFile(io.BytesIO(review.export("clips")[1])).namelist()) == 12
    copy = review.drop_recordings(review.recordings.missing())
    review.save()
    assert table(out) == before[12:]
    assert len(read_rows(copy)) == 24


def test_a_folder_of_format_2_opens(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "stored/studio_format_2", tmp_path / "stored")
    review = Review(folder / "review")
    state = review.state
    confirmed = Counter(state.label_of(mark) for mark in state.live if not mark.is_open)
    assert confirmed == {"wave": 2, "kick": 1, "nothing": 3, "coup de pied é": 1}
    assert (state.group("kick").key, state.recordings[0].video_offset) == (7, 1.5)
    assert review.undo().what == "Mark coup de pied é"


def test_format_1_is_saved_as_format_2_with_its_history(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "stored/studio_format_1", tmp_path / "stored")
    review = Review(folder / "review")
    review.set_video(0, offset=1)
    assert json.loads((review.folder / "studio.json").read_text())["version"] == 2
    again = Review(review.folder)
    assert again.state == review.state
    assert [group.key for group in again.state.groups.values()] == [1, 2, 3]
    assert again.undo().what == "Label 1 segment coup de pied é"
