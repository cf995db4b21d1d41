"""Activities and postures of any length, and marks as people make them."""

import json

import numpy as np
import pytest

import kinewarp as kw
from kinewarp.datasets.generator import generate_sustained, generate_workout
from kinewarp.evaluation.frame_metrics import frame_f1
from kinewarp.evaluation.segment_metrics import score_segments


def f1(model, recording):
    return score_segments([model.spot(recording)], [recording.annotations]).labelled_f1


@pytest.fixture(scope="module")
def workouts():
    return [generate_workout(2, seed=seed) for seed in range(3)]


@pytest.fixture(scope="module")
def coach(workouts):
    return kw.train(workouts[:2], [each.annotations for each in workouts[:2]])


def test_one_model_holds_short_actions_bouts_and_postures(coach, workouts):
    found, truth = coach.spot(workouts[2]), workouts[2].annotations
    assert [(s.label, s.repetitions) for s in found] == [(s.label, s.repetitions) for s in truth]
    assert frame_f1([found], [truth]) > 0.85


def test_a_bout_twenty_times_longer_than_any_taught_is_one_segment(coach, workouts):
    person = workouts[2]
    bout = next(each for each in person.annotations if each.label == "squats")
    parts = person.values[: bout.start], *[person[bout].values] * 20, person.values[bout.stop :]
    found = coach.spot(person.replace(values=np.concatenate(parts), annotations=()))
    assert [each.label for each in found] == [each.label for each in person.annotations]
    assert max(map(len, found)) == pytest.approx(20 * len(bout), abs=30)


def test_short_actions_are_reported_promptly_beside_long_ones(coach, workouts):
    stream = coach.stream()
    events = stream.push(workouts[2].values) + stream.flush()
    pairs = zip(events, workouts[2].annotations, strict=True)
    delays = [event.emitted_frame - true.stop for event, true in pairs if true.label == "punch"]
    assert len(delays) == 2
    assert max(delays) <= 15


def test_a_posture_is_named_while_it_is_held(coach, workouts):
    pose = next(each for each in workouts[2].annotations if each.label == "arms_up")
    stream = coach.stream()
    stream.push(workouts[2].values[:30])
    assert stream.current is None
    stream.push(workouts[2].values[30 : pose.start + 30])
    assert stream.current.label == max(stream.scores, key=stream.scores.get) == "arms_up"
    assert stream.current.start_frame == pytest.approx(pose.start, abs=15)


def test_live_prints_each_state_before_its_event(coach, workouts, run):
    coach.save("m.kw")
    kw.write_recordings("w.csv", [workouts[2].replace(annotations=())])
    printed = run("live", "m.kw", "--source", "w.csv", "--speed", "inf", "--states").stdout
    lines, state, ended = list(map(json.loads, printed.splitlines())), set(), []
    for line in lines:
        if "state" in line:
            state.add(line["state"])
        else:
            assert line["label"] in state
            ended.append(line["label"])
            state.remove(line["label"])
    assert ended == [each.label for each in workouts[2].annotations]
    assert lines[-1].get("state") is None


def test_scores_cover_the_recording_and_agree_with_the_segments(coach, workouts):
    segments, scores = coach.spot_with_scores(workouts[2])
    assert (scores.starts[0], scores.stops[-1]) == (0, len(workouts[2]))
    assert scores.values.sum(axis=1) == pytest.approx(1, abs=1e-4)
    assert scores.labels[scores.values[0].argmax()] == "nothing"
    for each in segments:
        inside = (scores.starts >= each.start) & (scores.stops <= each.stop)
        assert scores.labels[scores.values[inside].mean(axis=0).argmax()] == each.label


def test_where_every_frame_was_marked_every_frame_is_labelled():
    taught, new = (generate_sustained(4, actions=["wave", "bow"], seed=seed) for seed in (0, 1))
    found = kw.train(taught, taught.annotations).spot(new)
    assert [each.label for each in found] == [each.label for each in new.annotations]
    assert sum(map(len, found)) == len(new)


def test_repetitions_marked_one_by_one_come_out_one_by_one():
    taught, new = (generate_sustained(1, actions=["bow"], seed=seed) for seed in (0, 1))
    edges = np.linspace(0, len(taught), taught.annotations[0].repetitions + 1).astype(int)
    marks = [kw.Segment(a, b, "bow") for a, b in zip(edges, edges[1:].tolist(), strict=False)]
    assert len(kw.train(taught, marks).spot(new)) == new.annotations[0].repetitions


def test_time_after_the_last_mark_is_not_taken_for_background():
    recording = kw.generate(60, actions=["wave", "kick"], seed=6)
    assert f1(kw.train(recording, recording.annotations[:12]), recording) > 0.95


def test_an_unmarked_action_among_complete_marks_is_background(people):
    marks = [[s for s in each.annotations if s.label != "wave"] for each in people]
    model = kw.train(people[:3], marks[:3])
    assert f1(model, people[3].replace(annotations=marks[3])) == 1


def test_one_frame_teaches_a_pose_and_other_poses_are_silent(people):
    person = people[0]
    middles = {each.label: (each.start + each.stop) // 2 for each in person.annotations}
    model = kw.train([person[middles["squat"] :][:1]], ["squat"])
    values = person.values[[0, middles["bow"], middles["squat"], 0]].repeat(200, axis=0)
    values += np.random.default_rng(0).normal(0, 0.003, values.shape).astype(np.float32)
    (found,) = model.spot(person.replace(values=values, annotations=()))
    assert found.overlap(kw.Segment(400, 600)) > 0.85
