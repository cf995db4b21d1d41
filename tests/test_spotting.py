import gc
import tracemalloc
from dataclasses import astuple
from itertools import pairwise

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

import kinewarp as kw
from kinewarp.decode.online_viterbi import Span
from kinewarp.evaluation.segment_metrics import score_segments
from kinewarp.features.resampling import resample


def labelled_f1(model, recordings):
    found = [model.spot(recording) for recording in recordings]
    return score_segments(found, [each.annotations for each in recordings]).labelled_f1


def at_tempo(recording, factor, fps=30):
    values = resample([recording.values], round(len(recording) * factor))[0]
    segments = [
        kw.Segment(round(each.start * factor), round(each.stop * factor), each.label)
        for each in recording.annotations
    ]
    return recording.replace(values=values, fps=fps, annotations=segments)


def streamed(model, values, size, **options):
    stream = model.stream(**options)
    chunks = (values[start : start + size] for start in range(0, len(values), size))
    return [event for chunk in chunks for event in stream.push(chunk)] + stream.flush()


def test_one_clip_a_class_finds_every_action(model, people):
    assert labelled_f1(model, people[1:]) == 1


@pytest.mark.parametrize("factor", [0.5, 2])
def test_half_and_twice_the_tempo(model, people, factor):
    assert labelled_f1(model, [at_tempo(people[0], factor)]) == 1


@pytest.mark.parametrize("fps", [15, 100])
def test_another_frame_rate(model, people, fps):
    assert labelled_f1(model, [at_tempo(people[1], fps / 30, fps)]) == 1


def test_actions_back_to_back(model, people):
    clips = [people[1][segment] for segment in people[1].annotations for _ in range(2)]
    joined = people[1].replace(values=np.concatenate([clip.values for clip in clips]))
    expected = [segment.label for segment in people[1].annotations for _ in range(2)]
    found = model.spot(joined)
    assert [segment.label for segment in found] == expected
    assert all(one.stop <= other.start for one, other in pairwise(found))


def test_verification_completes_and_renames_a_span_that_missed_its_start(model, people):
    spotter, person = model.fit_spotter().spotter, people[1]
    (frames,) = model.recogniser.preprocessor.runs(person, person.fps)
    hop, undecided = spotter.verifier.hop, np.full(len(spotter.actions) + 1, 0.1)
    truth = [each for each in person.annotations if each.label == "wave"]
    wrong = spotter.actions.index("kick")
    spans = [
        Span(wrong, (s.start + len(s) // 2) // hop, s.stop // hop, 0, undecided) for s in truth
    ]
    rescored = spotter.verifier.rescored(spans, frames, 0, model.recogniser)
    assert [spotter.actions[span.action] for span, _ in rescored] == ["wave", "wave"]
    assert all(new.start < old.start for (new, _), old in zip(rescored, spans, strict=True))


def test_other_axes_and_units(model, people):
    points = people[1].values.reshape(len(people[1]), -1, 3)[..., [2, 0, 1]] * 1000
    assert labelled_f1(model, [people[1].replace(values=points.reshape(len(points), -1))]) == 1


def test_a_single_class_ignores_the_other_actions(clips, labels, people):
    waves = [clip for clip, label in zip(clips, labels, strict=True) if label == "wave"]
    found = kw.train(waves[:1], ["wave"]).spot(people[1])
    assert [segment.label for segment in found] == ["wave", "wave"]
    model = kw.train(waves[:3], ["wave"] * 3)
    expected = [label if label == "wave" else "unknown" for label in labels]
    assert model.classify(clips) == expected
    assert set(model.classify(clips, sensitivity=1)) == {"wave"}


def test_a_few_marks_do_not_teach_the_other_repetitions_as_background():
    recording = kw.generate(24, actions=["wave", "kick"], seed=5)
    model = kw.train(recording, recording.annotations[10:12])
    assert labelled_f1(model, [recording]) == 1


def test_examples_of_nothing_are_never_events(clips, labels, people):
    model = kw.train(clips[:6], [label.replace("punch", "Nothing") for label in labels[:6]])
    expected = [each.label for each in people[1].annotations if each.label != "punch"]
    assert [segment.label for segment in model.spot(people[1])] == expected


@pytest.mark.parametrize("noise", [0, 0.004, 0.05, 1])
@pytest.mark.parametrize("smoothing", [0.1, 5])
def test_stillness_and_noise_give_no_events_and_are_unknown(model, people, noise, smoothing):
    jitter = np.random.default_rng(0).normal(0, noise, (900, 48))
    still = people[0].replace(values=people[0].values[0] + gaussian_filter1d(jitter, smoothing, 0))
    assert model.spot(still) == []
    assert model.classify(still[:50]) == ["unknown"]


@pytest.mark.parametrize("value", [0, np.nan, np.inf])
def test_a_lost_tracker_gives_no_events_and_keeps_the_frame_numbers(model, people, value):
    person, cut = people[1], people[1].annotations[3].stop + 5
    lost = np.full((100, 48), value, np.float32)
    assert model.spot(person.replace(values=lost)) == []
    found = model.spot(person.replace(values=np.insert(person.values, cut, lost, axis=0)))
    for segment, true in zip(found, person.annotations, strict=True):
        shift = 100 * (true.start > cut)
        assert segment.label == true.label
        assert segment.overlap(kw.Segment(true.start + shift, true.stop + shift)) > 0.5


@pytest.mark.parametrize("fps", [30, 70])
def test_events_do_not_depend_on_the_chunks(model, people, fps):
    values = at_tempo(people[1], fps / 30).values[: 12 * fps].copy()
    values[100:130, 9:12] = values[150:155] = values[200 : 200 + 2 * fps] = np.nan
    whole = streamed(model, values, len(values), fps=fps)
    assert len(whole) >= 2
    for size in (1, 37):
        events = streamed(model, values, size, fps=fps)
        assert [astuple(e) for e in events] == [pytest.approx(astuple(e), abs=1e-4) for e in whole]


def test_an_event_comes_with_the_frame_that_it_names_and_soon(model, people):
    stream, delays = model.stream(), []
    for number, frame in enumerate(people[1].values[:400]):
        for event in stream.push(frame):
            assert event.emitted_frame == number
            delays.append(number - event.stop_frame)
    assert len(delays) >= 3
    assert max(delays) < 60


def test_a_stream_follows_its_own_clock(model, people):
    person = people[1]
    kept = np.flatnonzero(np.random.default_rng(0).random(len(person)) < 0.5)
    stream = model.stream()
    events = stream.push(person.values[kept], kept / 30 + 1e6) + stream.flush()
    assert [event.label for event in events] == [each.label for each in person.annotations]


def test_times_in_milliseconds_are_refused(model, people):
    with pytest.raises(kw.KinewarpError, match="in seconds"):
        model.stream().push(people[0].values[:20], 33 * np.arange(20))


def test_a_still_sensor_is_unknown():
    swing = np.sin(np.linspace(0, 20, 60))[:, None] * [1, 0.3, 0] + [0, 0, 1]
    model = kw.train([swing, swing[:, [1, 0, 2]]], ["along", "across"])
    still = np.random.default_rng(0).normal([0, 0, 1], 0.02, (8, 60, 3))
    assert set(model.classify(list(still))) == {"unknown"}


def test_a_taught_posture_may_be_stiller_than_its_example():
    swing = np.sin(np.linspace(0, 20, 60))[:, None] * [1, 0.3, 0] + [0, 0, 1]
    lying = np.random.default_rng(0).normal([1, 0, 0], [[[0.02]], [[0.004]]], (2, 60, 3))
    assert kw.train([swing, lying[0]], ["walk", "lie"]).classify([lying[1]]) == ["lie"]


def test_a_held_posture_is_one_event():
    random = np.random.default_rng(0)
    poses = np.array([[[1, 0, 0.5]], [[0, 1, 0]]])
    model = kw.train(list(random.normal(poses, 0.01, (2, 30, 3))), ["left", "right"])
    held = kw.Recording(np.concatenate(random.normal(poses, 0.01, (2, 200, 3))), 30)
    assert [segment.label for segment in model.spot(held)] == ["left", "right"]


def test_memory_does_not_grow(model, people):
    stream, sizes = model.stream(), []
    tracemalloc.start()
    for _ in range(10):
        stream.push(people[1].values[:300])
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] < sizes[5] + people[1].values[:300].nbytes


@pytest.mark.parametrize("frames", [np.zeros(47), np.zeros((48, 5)), ["a"] * 48, [[1], [1, 2]]])
def test_frames_of_another_shape_are_refused(model, frames):
    with pytest.raises(kw.KinewarpError, match="48 channels a frame"):
        model.stream().push(frames)


def test_the_order_of_actions_is_learned_and_saved(people, tmp_path):
    person = people[0]
    kw.train(person, person.annotations[:6]).save(tmp_path / "m.kw")
    events = streamed(kw.load(tmp_path / "m.kw"), person.values, 500)
    taught = [each.label for each in person.annotations[:6]]
    assert [event.next_label for event in events[:6]] == [*taught[1:], None]


def test_a_papers_model_does_not_stream_with_another_method(clips, labels):
    with pytest.raises(kw.KinewarpError, match=r"'dtw'.*cannot stream"):
        kw.train(clips[:2], labels[:2], method="dtw").stream()
