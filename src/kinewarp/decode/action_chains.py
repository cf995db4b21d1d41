"""A hidden Markov model in which each action is a left-to-right chain of phases.

An action must pass through all its phases, so a fragment of it is not enough. Going from its last
phase back to its first starts a new segment, so repetitions can be told apart. A chain may stay in
any phase for as long as the scores favour it, so a bout has no longest length.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.learn.frame_scorer import PHASES, action_probabilities, state_members

_OUTLIER = 0.01  # added to each probability, so that a few odd steps cannot break a bout
_PHASE_FLOOR = 0.05  # added to each phase's score, so that weak ones say little about order
_CHANGE_COST, _COST_POWER = 0.75, 0.6  # in nats, times this power of the usual lengths in steps
_SURPRISE = 0.5  # the extra share of that cost for each nat by which a change is unusual
_SHORTEST_SHARE = 0.4  # of an action's usual length, which leaves room for twice the tempo
_WAIT_SHARE = 0.3  # of an action's usual length, in which it may yet turn out to go on
_PROMPT = 4  # steps taken off the wait, so that a short action has none
LONGEST_WAIT = 30
"""The most steps between a segment's end and its becoming final."""
LONGEST_DWELL = 20
"""The most steps that a phase can be required to last."""


@dataclass(frozen=True)
class ActionChains:
    """The states are each action's phases in turn, and then the background."""

    lengths: Array
    """``(actions,)`` usual lengths in steps."""
    dwells: Array
    """``(actions, phases)``: the fewest steps in each phase."""
    waits: Array
    """``(actions,)``: the steps after its end in which a segment may still be revised."""
    costs: Array
    """``(actions + 1, actions + 1)``: of going from one action, or the background, to another."""

    @classmethod
    def fit(cls, lengths: Array, changes: Array) -> "ActionChains":
        """Set the costs from what was marked.

        Args:
            lengths: ``(actions,)`` usual lengths in steps.
            changes: ``(actions + 1, actions + 1)`` counts of what directly followed what.
        """
        lengths, shares = lengths.clip(1), changes + 0.5
        with_pause = np.append(lengths, np.median(lengths))
        costs = _CHANGE_COST * np.outer(with_pause, with_pause) ** (_COST_POWER / 2)
        costs *= 1 + _SURPRISE * np.log(shares.max(axis=1, keepdims=True) / shares)
        costs[-1, -1] = 0
        dwell = np.round((_SHORTEST_SHARE * lengths - 2) / (PHASES - 2)).clip(1, LONGEST_DWELL)
        dwells = np.repeat(dwell.astype(int)[:, None], PHASES, axis=1)
        dwells[:, [0, -1]] = 1  # so that an action begins and ends as soon as that is likely
        waits = (np.round(_WAIT_SHARE * lengths) - _PROMPT).clip(0, LONGEST_WAIT).astype(int)
        return cls(lengths, dwells, waits, costs)

    def emissions(self, scores: Array, bias: float = 0) -> tuple[Array, Array]:
        """``(steps, states)`` log likelihoods, and ``(steps, actions + 1)`` probabilities.

        ``bias`` is added to the background's score.
        """
        probabilities = action_probabilities(scores, bias)
        members = state_members(len(self.lengths))
        phases = np.maximum(scores, 0) + _PHASE_FLOOR
        means = phases @ (members / members.sum(axis=0))
        return np.log(phases * (((probabilities + _OUTLIER) / means) @ members.T)), probabilities

    @cached_property
    def actions(self) -> Array:
        """Each state's action, and the number of actions for the background."""
        return np.arange(self.dwells.size + 1) // self.dwells.shape[1]
