from dataclasses import astuple

import numpy as np
import pytest

import kinewarp as kw
from kinewarp import Segment
from kinewarp.cli.evaluate import held_out_text
from kinewarp.evaluation.cross_validation import cross_validate
from kinewarp.evaluation.evaluate import evaluate_files
from kinewarp.evaluation.held_out import HeldOut, held_out_frames
from kinewarp.evaluation.segment_metrics import score_segments
from kinewarp.evaluation.tables import score_table
from kinewarp.model.model import recognise_frames, spot_frames
from kinewarp.preprocess.preprocessor import Preprocessor

TRUTH = [[Segment(0, 10, "a"), Segment(20, 50, "b")], [Segment(0, 10, "a")]]


def test_known_scores():
    found = [[Segment(0, 5, "a"), Segment(5, 10, "b"), Segment(20, 50, "a")], [Segment(6, 10, "a")]]
    scores = score_segments(found, TRUTH)
    assert (scores.matched, scores.precision, scores.recall) == (2, 2 / 4, 2 / 3)
    assert (scores.segment_f1, scores.labelled_f1) == (4 / 7, 2 / 7)
    assert scores.covering == pytest.approx((35 / 40 + 0.4) / 2)


def test_foreign_labels_are_matched_one_to_one():
    found = [[Segment(0, 10, "p"), Segment(20, 50, "p")], [Segment(0, 10, "p")]]
    scores = score_segments(found, TRUTH)
    assert (scores.label_mapping, scores.labelled_f1) == ({"p": "a"}, 2 / 3)


def test_finding_nothing_scores_zero():
    assert score_segments([[], []], TRUTH).segment_f1 == 0


def test_cross_validation_counts_every_clip_once(people):
    result = cross_validate(people, [person.annotations for person in people])
    assert result.protocol == "leave one of 4 groups out"
    np.testing.assert_array_equal(result.confusion, 8 * np.eye(6))


def random_labels(change):
    """Sixteen random walks and a changed copy of each. Only a leak could get their labels right."""
    walks = np.random.default_rng(0).normal(size=(16, 60, 4)).cumsum(axis=1)
    pairs = [(walk, change(walk)) for walk in walks]
    clips = [kw.Recording(pairs[n // 2][n % 2], name=f"pair{n // 2}_{n}") for n in range(32)]
    return clips, [[Segment(0, len(clip), n // 2 % 4)] for n, clip in enumerate(clips)]


@pytest.mark.parametrize("shots", [None, 2])
@pytest.mark.parametrize(
    "change",
    [
        np.copy,
        lambda walk: walk + np.random.default_rng(1).normal(0, 0.1, walk.shape),
        lambda walk: walk[1:-1],
        lambda walk: 1.03 * walk[::2],
    ],
    ids=["exact", "noisy", "trimmed", "resampled"],
)
def test_copies_stay_on_one_side(change, shots):
    result = cross_validate(*random_labels(change), shots=shots)
    assert result.best_guess_accuracy < 0.45
    assert result.protocol.endswith("copies kept together")


def test_named_groups_stay_on_one_side(tmp_path):
    clips, segments = random_labels(lambda walk: walk[6:])
    for clip, some in zip(clips, segments, strict=True):
        kw.write_recordings(tmp_path / str(some[0].label) / f"{clip.name}.npz", clip)
    result, _ = evaluate_files(kw.Archive(tmp_path), group_by=r"pair(\d+)")
    assert result.protocol.startswith("leave one of 16 groups out")
    assert result.best_guess_accuracy < 0.45


def test_clean_frames_get_the_answers_of_their_recording(model, people):
    values = people[0].values.copy()
    values[np.random.default_rng(0).random(values.shape) < 0.1] = np.nan
    recording, preprocessor = people[0].replace(values=values), model.recogniser.preprocessor
    (run,) = Preprocessor(preprocessor.template).runs(recording)
    assert spot_frames(model, run, 0.5) == model.spot(recording) != []
    clips = [recording[each] for each in recording.annotations]
    found = recognise_frames(model, Preprocessor(preprocessor.template).clips(clips), 0.5)
    assert [each.label for each in found] == model.classify(clips)


def test_unknown_counts_as_an_error(clips, labels):
    noise = np.random.default_rng(0).normal(0, 0.3, clips[0].values.shape)
    given = [clips[0].replace(values=clips[0].values + noise), *clips[1:]]
    segments = [[Segment(0, len(c), label)] for c, label in zip(given, labels, strict=True)]
    result = cross_validate(given, segments)
    assert sum(result.unknown) == result.unknown[result.labels.index(labels[0])] == 1
    assert result.accuracy == pytest.approx(1 - 1 / len(clips))


def waves(kinds, seed, seconds=12):
    """A generated recording with a bout of each kind."""
    random, time = np.random.default_rng(seed), np.arange(seconds * 20)[:, None] / 20
    rates = {"slow": 0.7, "rare": 5, "fast": 2.5}
    time = time * random.uniform(0.85, 1.15) + 0.3 * np.sin(time + seed)
    bouts = [
        np.sin(2 * np.pi * rates[kind] * time + random.uniform(0, 7) + np.arange(3))
        for kind in kinds
    ]
    values = np.concatenate(bouts) + random.normal(0, 0.05, (len(time) * len(kinds), 3))
    segments = [Segment(n * len(time), (n + 1) * len(time), kind) for n, kind in enumerate(kinds)]
    return kw.Recording(values, 20), segments


def test_held_out_frames_keep_recordings_apart_and_name_what_was_not_tested():
    kinds = [["slow", "fast"], ["fast", "slow"], ["slow", "fast", "rare"]]
    model = kw.train(*zip(*(waves(some, n) for n, some in enumerate(kinds)), strict=True))
    result = held_out_frames(model)
    assert result.protocol == "3 folds, recordings kept apart"
    assert result.frame_f1["fast"] > 0.9
    assert result.frame_f1["rare"] is None
    assert "Not tested: rare" in held_out_text(result)


def test_one_recording_is_folded_in_time_and_unmarked_actions_are_not_held_against_it():
    recording, segments = waves(["slow", "fast"] * 4, 0)
    result = held_out_frames(kw.train([recording], [[segments[0], segments[-1]]]))
    assert (result.protocol.startswith("folds in time"), result.marked_only) == (True, True)
    assert min(result.frame_f1.values()) > 0.85


def test_a_weak_label_is_called_not_learned():
    text = held_out_text(HeldOut("", {"bite": 0.2, "walk": 0.9}, marked_only=False))
    assert "Not learned: bite (" in text


def test_two_raters_agree_by_frames_bouts_and_seconds(tmp_path):
    rows = {"ann": ["0,2,rear", "4,6,rear", "7,8,groom"], "bob": ["1,6,rear", "9,10,dig"]}
    for rater, some in rows.items():
        lines = ["recording,start_s,stop_s,label", *(f"mouse,{row}" for row in some)]
        (tmp_path / f"{rater}.csv").write_text("\n".join(lines))
    scores = score_table(tmp_path / "ann.csv", tmp_path / "bob.csv")
    assert [astuple(each) for each in scores.by_label] == [
        ("dig", 0, 0, 1, 0, 1),
        ("rear", pytest.approx(2 / 3), 2, 1, 4, 5),
        ("groom", None, 1, 0, 1, 0),
    ]
    assert (scores.frame_f1, scores.duration_unit) == (pytest.approx(1 / 3), "seconds")


def test_too_many_shots_are_refused(people):
    with pytest.raises(kw.KinewarpError, match="8 clips: too few"):
        cross_validate(people, [person.annotations for person in people], shots=7)
