"""Time budgets and transitions: how often, how long and in what order the labels occur."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.core.segments import true_runs
from kinewarp.core.typing import Array
from kinewarp.io.label_files.grid import guarded_table_text
from kinewarp.io.label_files.rows import Row
from kinewarp.io.label_files.timeline import Timeline
from kinewarp.preprocess.gaps import gaps_of, lost_frames

_COLUMNS = (
    *("label", "count", "total_s", "mean_s", "shortest_s", "longest_s", "total_frames"),
    *("repetitions", "share", "latency_s", "tracked_s"),
)
_MOST_ROWS = 1_000_000  # about what a spreadsheet opens

Lines = Iterator[Sequence[object]]
"""A header, and then the rows."""


def lost_runs(recording: Recording) -> list[list[int]]:
    """The ``[start, stop]`` frames of each run in which nothing was tracked."""
    return true_runs(lost_frames(gaps_of(recording)))


def recorded_spans(recording: Recording, lost: Sequence[Sequence[int]] = ()) -> Array:
    """``(spans, 2)`` seconds without the clock's pauses and the ``lost`` frames.

    They are frames instead if the rate is unknown.
    """
    cuts = [[frame, frame] for frame in recording.pauses.tolist()] + [list(run) for run in lost]
    spans, start = [], 0
    for stop, resume in [*sorted(cuts), (len(recording), 0)]:
        if start < stop:
            timed = recording.seconds_at(start), recording.seconds_at_stop(stop)
            spans.append(timed if recording.fps else (start, stop))
        start = max(start, resume)
    return np.array(spans, float).reshape(-1, 2)


def tracked_spans(timeline: Timeline) -> Array | None:
    """``recorded_spans`` without lost frames; None if the recording's values are not at hand."""
    if timeline.recording is None:
        return None
    try:
        lost = lost_runs(timeline.recording) if timeline.lost is None else timeline.lost
    except KinewarpError:  # a review outlives its recordings' files, and keeps only their clocks
        return None
    return recorded_spans(timeline.recording, lost)


def budget_lines(timelines: Sequence[Timeline], bin_seconds: float | None = None) -> Lines:
    """A row for each recording and label, or for each of those in each bin of time."""
    if bin_seconds is not None and not 0 < bin_seconds < math.inf:
        raise KinewarpError(f"A bin cannot last {bin_seconds} seconds. Give a number above zero.")
    edges_of_each = [_bin_edges(timeline, bin_seconds) for timeline in timelines]
    yield ("recording", *("bin_start_s", "bin_stop_s") * bool(bin_seconds), *_COLUMNS)
    for timeline, edges in zip(timelines, edges_of_each, strict=True):
        rows_of = defaultdict(list)
        for row in timeline.rows:
            rows_of[row.label or ""].append(row)
        recorded = recorded_spans(timeline.recording) if timeline.recording else None
        tracked = tracked_spans(timeline)
        budget = partial(_budget, timeline, edges=edges, recorded=recorded, tracked=tracked)
        absent = list(budget([])) if len(rows_of) < len(timeline.labels) else []
        budgets = [budget(rows_of[x]) if x in rows_of else absent for x in timeline.labels]
        for span, *figures in zip(pairwise(edges.tolist()), *budgets, strict=True):
            for label, some in zip(timeline.labels, figures, strict=True):
                yield (timeline.name, *span * bool(bin_seconds), label, *some)


def _bin_edges(timeline: Timeline, bin_seconds: float | None) -> Array:
    """From the first frame to the recording's end or, without that, to the last segment's."""
    recording = timeline.recording
    stops = [(row.timed() if bin_seconds else row.span)[1] for row in timeline.rows]
    end = (recording.duration or len(recording)) if recording else max(stops, default=0)
    if bin_seconds is None:
        return np.array([0.0, end])
    if recording and not recording.fps:
        raise KinewarpError(f"{timeline.name}: has no frame rate, and bins need one. Give --fps.")
    if (count := math.ceil(round(end / bin_seconds, 6))) * len(timeline.labels) > _MOST_ROWS:
        raise KinewarpError(f"{timeline.name}: would have {count:,} bins. Give longer ones.")
    return np.append(bin_seconds * np.arange(count), end)


def _budget(
    timeline: Timeline,
    rows: Sequence[Row],
    edges: Array,
    recorded: Array | None,
    tracked: Array | None,
) -> Lines:
    """One label's figures in each bin. Time is split among bins; a bout counts where it starts."""
    recording = timeline.recording
    is_timed = bool(recording.fps) if recording else all(row.seconds for row in timeline.rows)
    spans = np.array([row.span for row in rows], float).reshape(-1, 2)
    durations = np.diff(_time_until(spans, recorded), axis=1)[:, 0]
    totals = np.diff(_covered(_time_until(spans, recorded), _time_until(edges, recorded)))
    seen = np.diff(_time_until(edges, tracked))
    shown = np.diff(_covered(_time_until(_union(spans), tracked), _time_until(edges, tracked)))
    frames: Sequence[int | None] = [None] * len(totals)
    if all(row.frames for row in timeline.rows) and (recording or len(totals) == 1):
        inner = [recording.frame_at(edge) for edge in edges[1:-1]] if recording else []
        ranges = np.array([row.frames for row in rows], float).reshape(-1, 2)
        bounds = np.array([0, *inner, max(ranges.max(initial=0), *inner, 0)])
        frames = np.diff(_covered(ranges, bounds)).round().astype(int).tolist()
    starting = defaultdict(list)
    for bout, index in enumerate(np.searchsorted(edges[1:-1], spans[:, 0] + 1e-9).tolist()):
        starting[index].append(bout)
    for index, total in enumerate(totals.tolist()):
        bouts, lengths = starting[index], durations[starting[index]].tolist()
        seconds: list[float | None] = [total, None, None, None]
        latency = None
        if bouts:
            seconds[1:] = sum(lengths) / len(bouts), min(lengths), max(lengths)
            latency = max(float(spans[bouts, 0].min() - edges[index]), 0.0)
        yield (
            len(bouts),
            *(seconds if is_timed else [None] * 4),
            frames[index],
            sum(rows[bout].repetitions or 0 for bout in bouts) or None,
            float(shown[index] / seen[index])
            if tracked is not None and seen[index] > 1e-9
            else None,
            latency if is_timed else None,
            float(seen[index]) if tracked is not None and is_timed else None,
        )


def _covered(spans: Array, until: Array) -> Array:
    """The summed length of the parts of ``(spans, 2)`` that lie before each time in ``until``."""

    def elapsed(moments: Array) -> Array:
        moments = np.sort(moments)
        passed = np.searchsorted(moments, until)
        return passed * until - np.append(0, moments.cumsum())[passed]

    return (elapsed(spans[:, 0]) - elapsed(spans[:, 1])).round(7)


def _time_until(times: Array, spans: Array | None) -> Array:
    """Times on a clock that runs only during ``spans``."""
    return times if spans is None else _covered(spans, times)


def _union(spans: Array) -> Array:
    """Spans in order, each cut so that it starts after all before it have ended."""
    starts, stops = spans[np.argsort(spans[:, 0])].T
    stops = np.maximum.accumulate(stops)
    return np.column_stack([np.maximum(starts, np.append(0, stops)[:-1]), stops])


def transition_lines(timelines: Sequence[Timeline]) -> Lines:
    """How often each label's bout is followed by each label's, and its share of all that follow."""
    yield "recording", "from", "to", "count", "probability"
    for timeline in timelines:
        labels = [row.label or "" for row in sorted(timeline.rows, key=lambda row: row.span)]
        leaving = Counter(labels[:-1])
        for (first, second), count in sorted(Counter(pairwise(labels)).items()):
            yield timeline.name, first, second, count, count / leaving[first]


def as_summary(timelines: Sequence[Timeline], bin_seconds: float | None = None) -> str:
    """The time budget as CSV."""
    return guarded_table_text(budget_lines(timelines, bin_seconds))


def as_transitions(timelines: Sequence[Timeline]) -> str:
    """The transitions as CSV."""
    return guarded_table_text(transition_lines(timelines))
