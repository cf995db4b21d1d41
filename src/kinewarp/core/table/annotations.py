"""A table's own labels: a column of labels, or a 0/1 column for each behaviour."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from kinewarp.core.errors import some_of
from kinewarp.core.labels import segments_from_indicators, usual_spellings
from kinewarp.core.roles import Role, label_text
from kinewarp.core.segments import Segment
from kinewarp.core.table.columns import Column, Table
from kinewarp.core.table.takes import take_starts
from kinewarp.core.vocabulary import words_of

_HINT = "may hold labels, for --label-column: "
# Flags about the location, the tracker or the device.
_NO_BEHAVIOUR = re.compile(
    r"zones?|arena|roi|region|in|inside|result|(in)?valid|ok|good|bad|errors?|flags?|tracked"
    r"|tracking|detected|detections?|found|visible|occluded|missing|lost|interpolated|outlier|mask"
    r"|contact|stance|heel|buttons?|btn|switch|sync|trigger|ttl|led|light|laser|stim\w*|marker"
    r"|worn|wear|charging|connected|calib\w*|inclinometer|sex|gender"
)
_TIER = re.compile(r"(.+?)\s*\((.+)\)")  # EthoVision's 'Rearing(Mutually exclusive)'
_MOST_LABELS = 100  # distinct values; a column with more is not suggested as labels
_SHORTEST_RUNS = 3  # frames, on average; labels change less often than that


def with_behaviours(table: Table) -> Table:
    """In a table without labels, take the flags that are named like behaviours as its labels."""
    if table.having(Role.LABEL, Role.BEHAVIOUR):
        return table
    flags = [
        column
        for column in table.having(Role.FLAG)
        if len(column.name) > 2 and not any(map(_NO_BEHAVIOUR.fullmatch, words_of(column.name)))
    ]
    if not any(len(column.starts()) > 1 for column in flags):
        return table
    tiers = Counter(map(_tier, flags))
    first, *later = [tier for tier, count in tiers.items() if tier and count > 1] or [""]
    table = table.with_role([c for c in flags if not later or _tier(c) == first], Role.BEHAVIOUR)
    notes = (f"another tier of behaviours is read with --label-column '*({t})'" for t in later)
    return table.with_notes(*notes)


def annotations_of(table: Table) -> tuple[list[Segment], list[str]]:
    """The labelled segments, and notes."""
    if behaviours := table.having(Role.BEHAVIOUR):
        indicators = np.stack([column.values for column in behaviours], axis=1)
        return segments_from_indicators(_behaviour_names(behaviours), indicators), []
    if columns := table.having(Role.LABEL):
        return _label_runs(max(columns, key=lambda c: "label" in c.name.lower()), table)
    likely = [
        repr(column.name) if column.name else str(column.number)
        for column in table.having(Role.CODE, Role.FLAG, Role.TEXT, Role.PREDICTION)
        if 1 < len(column.starts()) <= len(table) / _SHORTEST_RUNS
        if len(column.codes[1]) <= _MOST_LABELS
    ]
    return [], [_HINT + some_of(likely)] * bool(likely)


def label_advice(notes: Iterable[str]) -> str:
    """A sentence that lists the columns which, by some recordings' notes, may hold labels."""
    columns = dict.fromkeys(n.removeprefix(_HINT) for n in notes if n.startswith(_HINT))
    return f" Or name its column with --label-column: perhaps {some_of(columns, 3)}." * bool(
        columns
    )


def _tier(column: Column) -> str:
    return found[2] if (found := _TIER.fullmatch(column.name)) else ""


def _behaviour_names(columns: list[Column]) -> list[str]:
    """The names of the columns, without a tier that they all share."""
    tiers = set(map(_tier, columns))
    shared = len(tiers) == 1 and "" not in tiers
    return [_TIER.sub(r"\1", c.name) if shared else c.title for c in columns]


def _label_runs(column: Column, table: Table) -> tuple[list[Segment], list[str]]:
    """A segment for each run of one label within a take."""
    codes, texts = column.codes
    labels = np.array(list(map(label_text, texts)), object)
    usual = usual_spellings(labels[codes[:: len(codes) // 10_000 + 1]].tolist() + labels.tolist())
    variants = {label: usual[label] for label in labels if usual[label] != label}
    spelt, names = Column("", np.array([variants.get(each, each) for each in labels], object)).codes
    runs = replace(column, values=spelt[codes])
    edges = [*np.union1d(runs.starts(), take_starts(table)).tolist(), len(table)]
    segments = [
        Segment(start, stop, label)
        for start, stop in pairwise(edges)
        if (label := names[runs.values[start]])
    ]
    changes = some_of(f"{variant!r} as {label!r}" for variant, label in variants.items())
    return segments, [f"labels differ only in case; read {changes}"] * bool(variants)
