"""Describing each group from its most typical segments: a name, an example, and what moves."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from kinewarp.core.frames import Frames
from kinewarp.core.layout import layout_of
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Label
from kinewarp.discovery.labelling import Grouped
from kinewarp.discovery.naming import name_groups, typical_traits
from kinewarp.discovery.sampling import Span, fetch_recordings, middle_of
from kinewarp.discovery.traits import measure_traits
from kinewarp.features.arena import arena_points
from kinewarp.store.cutting import Cuts

_CLIPS, _CANDIDATES = 9, 200  # of a group; the candidates come from as few files as hold them
_LONGEST_SECONDS = 60  # a longer segment is shown by its middle


class Description(NamedTuple):
    """What is said of a group."""

    name: str
    example: Recording
    movement: dict[str, float]


def describe(cuts: Cuts, grouped: Grouped) -> dict[Label | None, Description]:
    """A description for each label that is in use, from the most segments to the fewest."""
    members: dict[Label | None, list[Span]] = defaultdict(list)
    for place in cuts.originals:
        for segment in grouped.labelled[place].segments:
            members[segment.label].append((place, segment))
    labels = sorted(members, key=lambda label: -len(members[label]))
    chosen = [_most_typical(cuts, members[label][:_CANDIDATES]) for label in labels]
    examples = fetch_recordings(cuts, "Naming", [some[0] for some in chosen])
    spans = [span for some in chosen for span in some]
    clips = _without_arena(grouped.frames.fetch(cuts.corpus, "Naming", spans))
    traits, layout = iter(measure_traits(clips)), clips[0].layout
    typical = [typical_traits([next(traits) for _ in some]) for some in chosen]
    names = name_groups(typical, layout, are_states=cuts.cutting.method == "changes")
    described = {}
    for label, name, example, each in zip(labels, names, examples, typical, strict=True):
        shares = each["ranges"] / max(each["ranges"].max(), 1e-30)
        movement = dict(zip(layout.movers, shares.tolist(), strict=True))
        described[label] = Description(name, example, movement)
    return described


def _without_arena(clips: list[Frames]) -> list[Frames]:
    """The clips without the points that never move, which are no part of a body."""
    layout = clips[0].layout
    if not layout.joints:
        return clips
    rows = np.concatenate([c.values[:: len(c) // 20 + 1, : layout.body_width] for c in clips])
    is_arena = arena_points(rows.reshape(len(rows), -1, layout.dimensions))
    if not is_arena.any():
        return clips
    kept = np.flatnonzero(~is_arena.repeat(layout.dimensions))
    body = layout_of(tuple(layout.channels[layout.order[column]] for column in kept))
    return [Frames.of(body.arrange(clip.values[:, kept]), clip.rate, body) for clip in clips]


def _most_typical(cuts: Cuts, spans: list[Span]) -> list[Span]:
    """Those with the best scores. One that is shorter than usual counts for less."""
    usual = np.median([len(segment) for _, segment in spans])
    spans = sorted(spans, key=lambda span: -(span[1].score or 0) * min(len(span[1]) / usual, 1))
    typical = spans[: min(_CLIPS, len(spans) // 2 + 1)]
    return [middle_of(cuts, span, _LONGEST_SECONDS) for span in typical]
