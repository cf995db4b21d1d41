"""Viterbi decoding of a stream, in constant memory.

A segment is final once the best path has left it and its action's wait has passed. The result does
not depend on how the steps are split between calls.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.decode.action_chains import LONGEST_WAIT, ActionChains

_SUMMARY = 40  # steps: a segment's probabilities are averaged over its last ones, to bound memory
HISTORY = 4 * LONGEST_WAIT + _SUMMARY
"""How many steps a decision can look back."""


class Span(NamedTuple):
    """Steps ``start`` to ``stop`` of one action, final once ``due`` steps were known."""

    action: int
    start: int
    stop: int
    due: int
    probabilities: Array
    """The mean of each action's, and then of the background's."""

    @property
    def length(self) -> int:
        """The number of steps."""
        return self.stop - self.start


class _Transitions(NamedTuple):
    """The model's transitions, sorted by the state that they lead to."""

    sources: Array
    """Into the flattened totals of the last ``reach`` steps."""
    gains: Array
    """Into a step's emissions followed by their sums over each state's dwell."""
    costs: Array
    firsts: Array
    """Where each state's edges begin."""
    dwells: Array
    lasts: Array
    """The last state of each action, and the background."""
    reach: int


class OnlineViterbi:
    """Decodes one unbroken run. ``advance`` takes its steps, and ``finish`` ends it."""

    def __init__(self, chains: ActionChains) -> None:
        self._chains = chains
        self._transitions = _transitions(
            chains.dwells.tobytes(), chains.costs.tobytes(), len(chains.dwells)
        )
        reach, count = self._transitions.reach, len(chains.dwells)
        # Row i of each table is the state of things after step i + offset - 1.
        self._offset, self.steps = 1 - reach, 0
        self._totals = np.full((reach, len(chains.actions)), -np.inf)
        self._totals[-1] = -chains.costs[-1, chains.actions]  # a run may begin in any phase
        self._starts = np.zeros(self._totals.shape, np.int64)
        self._emitted = np.zeros(self._totals.shape)
        self._probabilities = np.zeros((reach, count + 1))
        self._settled = 0

    @property
    def current(self) -> Span | None:
        """The action that the best path is in now, if any."""
        action, start = self._last_segment()
        if action == len(self._chains.dwells) or not self.steps:
            return None
        return self._span(action, min(max(start, self._settled), self.steps - 1), self.steps)

    def open_starts(self, before: int) -> list[int]:
        """The steps before a given one at which a span that is not yet final may start."""
        starts = np.maximum(self._starts[-HISTORY:], self._settled)
        return sorted(set(starts[starts < before].tolist()))

    def advance(self, emissions: Array, probabilities: Array) -> list[Span]:
        """Take the next steps, as ``ActionChains.emissions`` gives them; return the final spans."""
        kept = slice(-HISTORY, None)
        self._offset += max(0, len(self._totals) - HISTORY)
        known = len(self._totals[kept])
        self._emitted = _accumulated(self._emitted[kept], emissions)
        self._probabilities = _accumulated(self._probabilities[kept], probabilities)
        self._totals, entered = _forward(
            self._totals[kept], self._emitted, emissions, self._transitions
        )
        self._starts = self._segment_starts(self._starts[kept], entered)
        first, self.steps = self.steps + 1, self.steps + len(emissions)

        # The best path's earlier segments change only when the start of its last one does.
        # Every action has yet to pay for its end, so counting that now shows an end sooner.
        best = (self._totals[known:] - self._chains.costs[self._chains.actions, -1]).argmax(axis=1)
        starts = self._starts[np.arange(known, len(self._totals)), best]
        actions = self._chains.actions[best]
        changes = np.flatnonzero((starts[1:] != starts[:-1]) | (actions[1:] != actions[:-1])) + 1
        bounds, spans = [0, *changes.tolist(), len(best)], []
        for number, row in enumerate(bounds[:-1]):
            if starts[row] > self._settled:
                now, until = first + row, first + bounds[number + 1] - 1
                spans += self._settle(
                    self._trace_back(int(actions[row]), int(starts[row]), now), now, until
                )
        return spans

    def finish(self) -> list[Span]:
        """The run is over, so everything on the best path is final."""
        action, start = self._last_segment()
        path = [*self._trace_back(action, start, self.steps), (action, start, self.steps)]
        return self._settle(path, self.steps, None)

    def _last_segment(self) -> tuple[int, int]:
        """The action and the start of the segment in which the best path ends."""
        state = int(self._totals[-1].argmax())
        return int(self._chains.actions[state]), int(self._starts[-1, state])

    def _trace_back(self, action: int, start: int, now: int) -> list[tuple[int, int, int]]:
        """The action, start and stop of each segment between the last final one and this one."""
        path, lasts = [], self._transitions.lasts
        while start > max(self._settled, now - HISTORY + 1):
            row, stop = start - self._offset, start
            arrivals = self._totals[row, lasts] - self._chains.costs[:, action]
            if action == len(lasts) - 1:
                arrivals[-1] = -np.inf
            action = int(arrivals.argmax())
            start = int(self._starts[row, lasts[action]])
            path.append((action, start, stop))
        return path[::-1]

    def _settle(self, path: list[tuple[int, int, int]], now: int, until: int | None) -> list[Span]:
        """Make final the segments whose wait ends by ``until``, or all of them if it is None.

        A segment is final as soon as a later one is, so a long action never holds up a short one.
        """
        spans, lengths, due = [], self._chains.lengths, math.inf
        for action, start, stop in reversed(path):
            first = max(start, self._settled)
            # Where the path now overlaps a final segment, only a long remainder counts.
            if action == len(lengths) or stop - first < min(stop - start, lengths[action]) / 2:
                continue
            wait = self._chains.waits[action]
            due = now if until is None else max(now, min(due, stop + wait))
            if until is None or due <= until:
                spans.append(self._span(action, first, stop, int(due)))
        self._settled = spans[0].stop if spans else self._settled
        return spans[::-1]

    def _span(self, action: int, start: int, stop: int, now: int = 0) -> Span:
        first = max(start, stop - _SUMMARY, self._offset)
        sums = self._probabilities
        mean = (sums[stop - self._offset] - sums[first - self._offset]) / max(1, stop - first)
        return Span(action, start, stop, now, mean)

    def _segment_starts(self, old: Array, entered: Array) -> Array:
        """For each step and state, when the segment began on the best path that ends there."""
        starts = np.concatenate([old, np.empty(entered.shape, np.int64)])
        rows = np.arange(len(old), len(starts))[:, None]
        entries = np.maximum.accumulate(np.where(entered, rows, -1), axis=0)
        phases, width = self._chains.dwells.shape[1], starts.shape[1]
        for phase in range(phases):
            states = slice(phase, None, phases)
            origins = entries[:, states] - self._transitions.dwells[states]
            if phase:
                earlier = np.arange(phase - 1, width - 1, phases)
                began = starts.ravel().take(origins * width + earlier, mode="clip")
            else:
                began = origins + self._offset
            starts[len(old) :, states] = np.where(entries[:, states] < 0, old[-1, states], began)
        return starts


def _accumulated(sums: Array, values: Array) -> Array:
    return np.concatenate([sums, sums[-1] + np.cumsum(values, axis=0, dtype=np.float64)])


def _forward(
    old: Array, emitted: Array, emissions: Array, moves: _Transitions
) -> tuple[Array, Array]:
    """The best total for each step and state, and whether the state was just entered."""
    known, width = old.shape
    rows = np.arange(known, len(emitted))[:, None]
    dwelt = emitted[known:] - emitted.ravel().take((rows - moves.dwells) * width + np.arange(width))
    gains = np.hstack([emissions, dwelt]).take(moves.gains, axis=1)
    gains -= moves.costs
    totals = np.concatenate([old, np.empty(emissions.shape)])
    size = moves.reach * width
    recent = np.lib.stride_tricks.sliding_window_view(totals.ravel(), size, writeable=True)[::width]
    best_of, sources, firsts = np.maximum.reduceat, moves.sources, moves.firsts
    for past, gain, row in zip(recent[known - moves.reach :], gains, totals[known:], strict=False):
        gain += past[sources]
        best_of(gain, firsts, out=row)
    return totals, totals[known:] > gains[:, firsts]


@lru_cache(maxsize=16)
def _transitions(dwell_bytes: bytes, cost_bytes: bytes, count: int) -> _Transitions:
    dwells = np.append(np.frombuffer(dwell_bytes, int), 1)
    costs = np.frombuffer(cost_bytes).reshape(count + 1, -1)
    width, phases, reach = len(dwells), (len(dwells) - 1) // count, int(dwells.max())
    lasts = np.append(np.arange(phases - 1, width - 1, phases), width - 1)
    table: list[tuple[int, int, float]] = []
    firsts = []
    for state, dwell in enumerate(dwells.tolist()):
        firsts.append(len(table))
        table.append(((reach - 1) * width + state, state, 0.0))  # staying comes first
        entries = zip(lasts, costs[:, state // phases], strict=True)
        for source, cost in [(state - 1, 0.0)] if state % phases else entries:
            if source != state:
                table.append(((reach - dwell) * width + source, width + state, cost))
    sources, gains, prices = map(np.array, zip(*table, strict=True))
    return _Transitions(sources, gains, prices, np.array(firsts), dwells, lasts, reach)
