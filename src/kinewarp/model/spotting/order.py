"""Predicting the next action: a trigram model of the labels that backs off to bigrams."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from kinewarp.core.segments import Label

_BACK_OFF = 0.5  # trigram counts that all the bigrams weigh together, so they only break ties


@dataclass(frozen=True)
class Order:
    """How often each run of two or three labels occurred."""

    counts: Counter[tuple[Label, ...]]

    @classmethod
    def of(cls, sequences: Iterable[Sequence[Label]]) -> "Order":
        runs = (
            tuple(labels[start : start + size])
            for labels in sequences
            for size in (2, 3)
            for start in range(len(labels) + 1 - size)
        )
        return cls(Counter(runs))

    def likeliest(self, history: Sequence[Label], choices: Collection[Label]) -> Label | None:
        """What most often followed the last two actions or, failing that, the last one.

        >>> Order.of(["abcabd", "abd"]).likeliest("ab", "abcd")
        'd'
        """
        after_one, after_two = (self._following.get(tuple(history[-n:]), {}) for n in (1, 2))
        share = _BACK_OFF / max(1, sum(after_one.values()))
        return max(
            (label for label in choices if label in after_one),
            key=lambda label: after_two.get(label, 0) + share * after_one[label],
            default=None,
        )

    @cached_property
    def _following(self) -> dict[tuple[Label, ...], dict[Label, int]]:
        following: dict[tuple[Label, ...], dict[Label, int]] = defaultdict(dict)
        for run, count in self.counts.items():
            following[run[:-1]][run[-1]] = count
        return dict(following)
