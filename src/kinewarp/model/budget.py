"""Choosing which spans of the marked recordings a model keeps, without reading their values."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kinewarp.core.segments import Label, Segment
from kinewarp.model.marking import Marked

MARGIN_SECONDS = 6.0
"""Kept on each side of a mark: the frame scorer looks this far."""
MOST_SECONDS = 3 * 3600
MOST_VALUES = 12_000_000
"""With ``MOST_SECONDS``, the budget. More no longer helps, and this keeps a model under 50 MB."""
MOST_POINTS = 140
"""A body with more is thinned. Whole-body rigs with fingers have up to 133."""

# Before the first mark and after the last, long bouts need more to show what they are not.
_BOUTS_AROUND, _WIDEST_SECONDS = 3, 60.0
_BLOCK_SECONDS = 30.0  # the unit of sampling; shorter marks and clips are kept whole


class _Block(NamedTuple):
    key: bytes
    place: int
    span: Segment
    frames: Counter[Label | None]
    """Of each label, and of unmarked time as None."""


def choose_spans(marked: Sequence[Marked], rate: float) -> dict[int, list[Segment]]:
    """For each place in ``marked``, the spans to keep, in order and apart.

    That is all from before the first mark to after the last. Beyond the budget it is a sample of
    blocks, drawn in turn for the label that has the least time so far. Short clips are all kept.
    """
    spans: dict[int, list[Segment]] = {}
    long = []
    for place, (recording, annotations) in enumerate(marked):
        fps, marks = recording.fps or rate, annotations.marks
        reach = min(_BOUTS_AROUND * max(map(len, marks)), round(_WIDEST_SECONDS * fps))
        spans[place] = [_padded(marks[0].start, marks[-1].stop, fps, len(recording), reach)]
        if not (annotations.is_clip and len(recording) <= _BLOCK_SECONDS * fps):
            long.append(place)

    def cost(place: int, span: Segment) -> float:
        """As a share of the budget."""
        recording = marked[place].recording
        fps = recording.fps or rate
        layout = recording.layout
        spare = sum(max(0, len(body.layout.joints) - MOST_POINTS) for body in layout.bodies)
        values = len(span) * (len(layout.order) - spare * layout.dimensions) * max(1, rate / fps)
        return max(len(span) / fps / MOST_SECONDS, values / MOST_VALUES)

    if sum(cost(place, spans[place][0]) for place in long) <= 1:
        return spans
    blocks = [b for place in long for b in _blocks(marked[place], place, spans.pop(place)[0], rate)]
    chosen: dict[int, list[Segment]] = defaultdict(list)
    room, seen = 1.0, set[Label | None]()
    for block in _by_need(blocks):
        if room > 0 or not seen.issuperset(block.frames):  # no label is left out
            chosen[block.place].append(block.span)
            room -= cost(block.place, block.span)
            seen.update(block.frames)
    return dict(sorted((spans | {place: _merged(some) for place, some in chosen.items()}).items()))


def _padded(start: int, stop: int, fps: float, length: int, least: int = 0) -> Segment:
    margin = max(least, round(MARGIN_SECONDS * fps))
    return Segment(max(0, start - margin), min(length, stop + margin))


def _blocks(marked: Marked, place: int, whole: Segment, rate: float) -> Iterable[_Block]:
    """Each block reaches to the end of the short marks that start in it, and has margins."""
    recording, annotations = marked
    fps = recording.fps or rate
    size = max(1, round(_BLOCK_SECONDS * fps))
    identity = hashlib.sha256(ascii([(m.start, m.stop, m.label) for m in annotations]).encode())
    for start in range(whole.start, whole.stop, size):
        inside = annotations[start : min(start + size, whole.stop)]
        frames = Counter[Label | None]({None: inside.length})
        stop = start + inside.length
        for mark in inside:
            frames[None] -= len(mark)
            frames[mark.label] += len(mark)
            if not mark.before and mark.length <= size:
                stop += mark.after
        key = hashlib.sha256(identity.digest() + str(start).encode()).digest()
        yield _Block(key, place, _padded(start, stop, fps, len(recording)), +frames)


def _by_need(blocks: Sequence[_Block]) -> Iterable[_Block]:
    """All the blocks: always a pseudo-random one of the label that has the least time so far."""
    queues = defaultdict(list)
    for block in sorted(blocks, key=lambda each: each.key):
        for label in block.frames:
            queues[label].append(block)
    totals, taken = Counter[Label | None](), set()
    while queues:
        label = min(queues, key=lambda each: (totals[each], str(each)))
        block = queues[label].pop()
        if not queues[label]:
            del queues[label]
        if id(block) not in taken:
            taken.add(id(block))
            totals.update(block.frames)
            yield block


def _merged(spans: Iterable[Segment]) -> list[Segment]:
    merged: list[Segment] = []
    for span in sorted(spans, key=lambda each: each.start):
        if merged and span.start <= merged[-1].stop:
            merged[-1] = Segment(merged[-1].start, max(span.stop, merged[-1].stop))
        else:
            merged.append(span)
    return merged
