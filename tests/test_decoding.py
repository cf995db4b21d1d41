from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinewarp.decode.action_chains import ActionChains
from kinewarp.decode.online_viterbi import OnlineViterbi
from kinewarp.decode.viterbi import viterbi
from kinewarp.learn.frame_scorer import PHASES


def chains_of(*lengths):
    count = len(lengths)
    return ActionChains.fit(np.array(lengths), np.zeros((count + 1, count + 1)))


def scores_of(script, count):
    """One-hot scores for pairs of an action, or None for background, and a length."""
    states = [
        count * PHASES if action is None else action * PHASES + step * PHASES // length
        for action, length in script
        for step in range(length)
    ]
    return np.eye(count * PHASES + 1, dtype=np.float32)[states]


def decoded(chains, scores, size):
    decoder, spans = OnlineViterbi(chains), []
    for start in range(0, len(scores), size):
        spans += decoder.advance(*chains.emissions(scores[start : start + size]))
    return [span[:4] for span in spans + decoder.finish()]


@given(st.integers(0, 1000), st.integers(1, 6))
def test_viterbi_finds_the_best_of_all_paths(seed, steps):
    random = np.random.default_rng(seed)
    scores, costs = random.normal(size=(steps, 3)), random.uniform(0, 2, (3, 3))

    def total(path):
        return scores[range(steps), path].sum() - sum(costs[a, b] for a, b in pairwise(path))

    best = max(map(list, product(range(3), repeat=steps)), key=total)
    assert viterbi(scores, costs).tolist() == best


def test_viterbi_traces_back_through_long_runs():
    states = np.repeat([0, 1, 0], [700, 256, 257])
    assert (viterbi(np.eye(2)[states], 3 * (1 - np.eye(2))) == states).all()


@pytest.mark.parametrize("size", [1, 50, 5000])
def test_repetitions_come_one_by_one_and_a_bout_has_no_longest_length(size):
    script = [(None, 9), (0, 12), (0, 12), (1, 2000), (0, 12), (None, 30)]
    spans = decoded(chains_of(12, 40), scores_of(script, 2), size)
    assert [span[:3] for span in spans] == [(0, 9, 21), (0, 21, 33), (1, 33, 2033), (0, 2033, 2045)]
    assert spans[-1][3] <= 2045 + 3


def test_a_blip_does_not_break_a_bout():
    scores = scores_of([(None, 20), (1, 400), (None, 200)], 2)
    scores[200:202] = scores[0]
    assert [span[:3] for span in decoded(chains_of(12, 400), scores, 7)] == [(1, 20, 420)]


@given(st.integers(0, 1000), st.integers(1, 90))
def test_spans_are_ordered_prompt_and_blind_to_chunks(seed, size):
    random = np.random.default_rng(seed)
    script = [(random.choice([None, 0, 1]), int(random.integers(2, 60))) for _ in range(12)]
    scores = scores_of(script, 2)
    scores += random.normal(0, 0.15, scores.shape).astype(np.float32)
    chains = chains_of(10, 50)
    spans = decoded(chains, scores, len(scores))
    assert decoded(chains, scores, size) == spans
    assert all(start < stop <= due for _, start, stop, due in spans)
    assert all(one[2] <= other[1] and one[3] <= other[3] for one, other in pairwise(spans))
