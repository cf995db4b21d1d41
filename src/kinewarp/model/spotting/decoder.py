"""One event an action, from the many overlapping windows that score well."""

from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

_OVERLAP = 0.25  # of the shorter window, which two actions may share


class Candidate(NamedTuple):
    """Times count samples. It is ``known`` once it is scored, and ``due`` once it has waited."""

    gain: float
    start: int
    stop: int
    number: int
    known: int
    due: int


class Decoder:
    """The best of the windows that overlap wins, unless a better one comes before it is due."""

    def __init__(self) -> None:
        self._pending: list[Candidate] = []
        self._leaders: list[Candidate] = []
        self._last: Candidate | None = None

    def earliest(self, start: int) -> int:
        """The first sample that a waiting window, or one from ``start`` on, may need."""
        return min([start, *(each.start for each in self._pending)])

    def advance(self, arrivals: list[Candidate], now: int) -> list[Candidate]:
        """Take windows in the order that they became known, and give the winners up to ``now``.

        A winner's ``due`` is when it was decided, however the arrivals were split between calls.
        """
        winners = []
        for known, batch in groupby(arrivals, attrgetter("known")):
            winners += self._settle(known - 1)
            self._pending += filter(self._is_open, batch)
            self._elect()
            self._leaders = [each._replace(due=max(each.due, known)) for each in self._leaders]
        return winners + self._settle(now)

    def finish(self, now: int) -> list[Candidate]:
        """The stream has ended, so every leader wins."""
        winners = [each._replace(due=now) for each in self._leaders]
        self._pending, self._leaders, self._last = [], [], None
        return winners

    def _settle(self, now: int) -> list[Candidate]:
        winners: list[Candidate] = []
        while self._leaders and (first := min(self._leaders, key=attrgetter("due"))).due <= now:
            # Nothing can span an earlier leader once a later one has won.
            count = self._leaders.index(first) + 1
            winners += [each._replace(due=first.due) for each in self._leaders[:count]]
            self._leaders, self._last = self._leaders[count:], first
            self._pending = list(filter(self._is_open, self._pending))
        return winners

    def _is_open(self, candidate: Candidate) -> bool:
        last = self._last
        return last is None or (candidate.stop > last.stop and not _clash(candidate, last))

    def _elect(self) -> None:
        leaders: list[Candidate] = []
        for candidate in sorted(self._pending, reverse=True):
            if not any(_clash(candidate, leader) for leader in leaders):
                leaders.append(candidate)
        self._leaders = sorted(leaders, key=attrgetter("stop"))


def _clash(first: Candidate, second: Candidate) -> bool:
    shared = min(first.stop, second.stop) - max(first.start, second.start)
    return shared > _OVERLAP * min(first.stop - first.start, second.stop - second.start)
