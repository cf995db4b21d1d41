from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import trustworthiness

import kinewarp as kw
from kinewarp.datasets.generator import generate_sustained
from kinewarp.decode.cutting import survey
from kinewarp.discovery import actions
from kinewarp.discovery import states as state_groups
from kinewarp.discovery.neighbourhood import Neighbourhood
from kinewarp.evaluation.segment_metrics import score_segments
from kinewarp.preprocess.preprocessor import Preprocessor
from kinewarp.store import cutting


@pytest.fixture(scope="module")
def found(people):
    return kw.discover(people)


def score(found):
    return score_segments(found.segments, [each.annotations for each in found.recordings])


def test_it_finds_the_actions_and_names_them_by_what_moves(found):
    result = score(found)
    assert result.labelled_f1 == 1
    assert result.label_mapping["right_ankle"] == "kick"
    assert result.label_mapping["both_wrists"] == "jumping_jack"
    assert found.model.classify(found.examples.values()) == list(found.examples)


def test_its_model_repeats_its_labels_and_carries_them_to_new_recordings(found):
    tomorrow = kw.generate(seed=77)
    again = [found.model.spot(recording) for recording in found.recordings]
    assert [[s.label for s in some] for some in again] == [
        [s.label for s in some] for some in found.segments
    ]
    meanings = [score(found).label_mapping[segment.label] for segment in found.model.spot(tomorrow)]
    assert meanings == [segment.label for segment in tomorrow.annotations]


def test_the_order_of_the_recordings_changes_nothing(found, people):
    for some, others in zip(found.segments, kw.discover(people[::-1]).segments[::-1], strict=True):
        assert [(s.start, s.stop, s.label) for s in some] == [
            (s.start, s.stop, s.label) for s in others
        ]
        np.testing.assert_allclose([s.score for s in some], [s.score for s in others], atol=1e-4)


@pytest.mark.parametrize(
    ("count", "actions", "expected"),
    [
        (1, None, 1),
        (5, None, 5),
        (5, ["kick"], 1),
        (5, ["kick", "bow"], 2),
        (80, ["wave"], 1),
        (80, ["punch", "squat"], 2),
    ],
)
def test_it_chooses_the_number_of_groups(count, actions, expected):
    assert (
        len(kw.discover(kw.generate(count, actions=actions), cutting="excursions").examples)
        == expected
    )


@pytest.mark.parametrize("groups", [1, 4, 9])
def test_the_number_of_groups_can_be_set(people, groups):
    segments = kw.discover(people, groups=groups, cutting="excursions").segments
    assert len({segment.label for some in segments for segment in some}) == groups


def test_a_sample_stands_for_many_segments_and_keeps_rare_ones(monkeypatch):
    monkeypatch.setattr(actions, "_DRAWN", 60)
    common = [kw.generate(40, actions=["kick", "wave"], seed=seed) for seed in range(5)]
    found = kw.discover([*common, kw.generate(6, actions=["bow"])], cutting="excursions")
    assert len(found.neighbourhood.similarity) < 75
    assert score(found).labelled_f1 == 1
    assert found.neighbourhood.map().shape == (206, 2)


def test_a_rare_action_does_not_crowd_out_a_rarer_one(monkeypatch):
    monkeypatch.setattr(actions, "_DRAWN", 20)
    script = ["kick"] * 200 + ["bow"] * 25 + ["squat"] * 4
    found = kw.discover(kw.generate(len(script), actions=script), cutting="excursions")
    assert (len(found.examples), score(found).labelled_f1) == (3, 1)


def test_sustained_activities_are_grouped_and_keep_their_repetitions():
    people = [generate_sustained(4, actions=["wave", "kick", "bow"], seed=seed) for seed in (0, 1)]
    found = kw.discover(people)
    assert score(found).labelled_f1 == 1
    assert all(segment.repetitions for some in found.segments for segment in some)
    excursions = kw.discover(people, cutting="excursions").segments
    assert not any(segment.repetitions for some in excursions for segment in some)


def test_copies_of_a_recording_get_its_labels_and_no_groups_of_their_own(people):
    copies = [people[0], people[0], people[0].replace(values=people[0].values * 100)]
    found = kw.discover(copies, groups=12)
    labels = [[segment.label for segment in some] for some in found.segments]
    assert labels == [labels[0]] * 3
    assert set(labels[0]) == set(found.examples)
    with pytest.raises(kw.KinewarpError, match="13 groups of 12 segments"):
        kw.discover(copies, groups=13)


def test_spotting_mends_cuts_that_were_missed_merged_or_split(people, monkeypatch):
    def faulty(recording, method, runs):
        found = survey(recording, method, runs)
        if recording is people[0]:
            _, first, second, split, *rest = found.segments
            middle = (split.start + split.stop) // 2
            halves = [replace(split, stop=middle), replace(split, start=middle)]
            return found._replace(segments=[replace(first, stop=second.stop), *halves, *rest])
        return found

    monkeypatch.setattr(cutting, "survey", faulty)
    kept, mended = (kw.discover(people, groups=6, cutting=each) for each in ("excursions", None))
    assert score(kept).labelled_f1 < 0.95
    assert score(mended).labelled_f1 > score(kept).labelled_f1 + 0.03
    assert len(mended.neighbourhood.nearest) == sum(map(len, mended.segments))


def worn(script, seed):
    """A generated wrist sensor. Each wearer holds it a little differently, and has a tempo."""
    random, pieces, truth = np.random.default_rng(seed), [], []
    tilt, tempo = random.normal(0, 0.4, 3), random.uniform(0.9, 1.1)
    kinds = {  # gravity, the axes that swing, and cycles a second
        "sit": ([0, 0, 9.8], [0, 0, 0], 0),
        "lie": ([9.8, 0, 0], [0, 0, 0], 0),
        "walk": ([0, 9.8, 0], [3, 1, 0], 1),
        "run": ([0, 9.8, 0], [4, 9, 5], 2.5),
        "stir": ([0, 0, -9.8], [0, 0, 5], 1.6),
    }
    for label in script:
        gravity, swing, pace = kinds[label]
        phase = 2 * np.pi * pace * tempo * np.arange(random.integers(300, 500))[:, None] / 20
        start = sum(map(len, pieces))
        pieces.append(gravity + tilt + swing * np.sin(phase + np.arange(3)))
        truth.append(kw.Segment(start, start + len(phase), label))
    values = np.concatenate(pieces)
    values += random.normal(0, 0.1, values.shape)
    return kw.Recording(values, 20, ["acc.x", "acc.y", "acc.z"], annotations=truth)


@pytest.fixture(scope="module")
def wearers():
    states = ["sit", "walk", "lie", "run"]
    return [worn(np.random.default_rng(n).permutation(states).tolist(), n) for n in range(4)]


@pytest.fixture(scope="module")
def states(wearers):
    return kw.discover(wearers)


def test_stillness_is_a_state_and_names_say_what_is_seen(states):
    result = score(states)
    assert result.labelled_f1 == 1
    names = {meaning: name for name, meaning in result.label_mapping.items()}
    assert (names["sit"], names["lie"]) == ("still_z_up", "still_x_up")
    assert names["run"] == "fast_rhythmic"
    assert states.is_clear
    assert min(states.stability.values()) > 0.7


def test_states_depend_on_neither_order_nor_noisy_copies(states, wearers):
    noise = np.random.default_rng(0)
    copies = [w.replace(values=noise.normal(w.values, 0.2)) for w in wearers * 2]
    again = kw.discover([*copies, *wearers[::-1]])
    assert again.segments[:-5:-1] == states.segments
    assert list(again.examples) == list(states.examples)


def test_a_rare_state_is_kept_though_the_sample_misses_it(wearers, monkeypatch):
    rare = worn(["sit", "stir", "walk"], 9)
    blocks = state_groups._blocks
    monkeypatch.setattr(
        state_groups, "_blocks", lambda *all_: [s for s in blocks(*all_) if s[0] < 4]
    )
    found = kw.discover([*wearers, rare])
    assert (len(found.examples), score(found).labelled_f1) == (5, 1)
    assert found.stability[found.segments[4][1].label] < 0.3


def test_fewer_groups_join_the_states_that_are_most_alike(states, wearers):
    coarse = kw.discover(wearers, groups=3)
    pairs = {
        (fine.label, max(broad, key=fine.overlap).label)
        for some, broad in zip(states.segments, coarse.segments, strict=True)
        for fine in some
    }
    assert (len(coarse.examples), len(pairs)) == (3, 4)


def test_seconds_choose_between_sets_and_their_repetitions():
    recording = generate_sustained(2, actions=["squat", "bow"], seed=1)
    sets, singles = (kw.discover(recording, seconds=s).segments[0] for s in (15, 1.5))
    assert [s.repetitions for s in sets] == [s.repetitions for s in recording.annotations]
    assert len(singles) == pytest.approx(sum(s.repetitions for s in sets), abs=2)


def test_given_cuts_are_kept(wearers):
    kept = kw.discover(wearers, cutting="changes").segments
    for some, cuts in zip(kept, kw.Archive(wearers).segment(method="changes"), strict=True):
        assert {(s.start, s.stop) for s in cuts} < {(s.start, s.stop) for s in some}


def test_actions_that_never_recur_are_no_clear_groups(found):
    assert found.is_clear
    assert not kw.discover(kw.generate(5)).is_clear


@pytest.mark.parametrize("kind", ["people", "wearers"])
def test_each_recording_is_cleaned_once_for_all_but_the_model(kind, request, monkeypatch):
    recordings, cleaned, runs = request.getfixturevalue(kind), [], Preprocessor.runs

    def counted(self, recording, *arguments, **limits):
        if "horizon" in limits:  # the model cleans as a stream does, without looking ahead
            cleaned.append(recording)
        return runs(self, recording, *arguments, **limits)

    monkeypatch.setattr(Preprocessor, "runs", counted)
    kw.discover(recordings, cutting="excursions" if kind == "people" else None)
    assert cleaned == recordings


def test_recordings_of_another_rate_share_the_groups(people):
    found = kw.discover([*people[:2], kw.generate(fps=20, seed=8)], cutting="excursions")
    assert score(found).labelled_f1 == 1


def test_the_map_keeps_neighbours():
    points = np.random.default_rng(0).normal(size=(120, 5)) + 6 * np.eye(5).repeat(24, axis=0)
    similarity = np.exp(-squareform(pdist(points, "sqeuclidean")) / 20)
    positions = Neighbourhood(similarity, np.arange(120)[:, None]).map()
    assert trustworthiness(points, positions) > 0.96


def test_impossible_requests_are_named(people):
    with pytest.raises(kw.KinewarpError, match="no actions found"):
        kw.discover(kw.generate(0))
    with pytest.raises(kw.KinewarpError, match="13 groups of 12 segments"):
        kw.discover(people[0], groups=13)
