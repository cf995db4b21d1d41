"""The ethogram: a picture of when each label occurs in each recording."""

import io
import warnings
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from kinewarp.core.segments import NOTHING, UNKNOWN
from kinewarp.io.label_files.time_budget import tracked_spans
from kinewarp.io.label_files.timeline import Timeline

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLOURS = (
    *("#2f74c0", "#e8842c", "#35a065", "#d6404e", "#8a63c4", "#1fa9b8"),
    *("#d663ad", "#a3a826", "#96603f", "#e6b71e", "#26467f", "#7cc47f"),
)
_GREY, _UNTRACKED = "#8d939b", "#dcdee2"
_MOST_LANES = 64  # beyond this many, a recording gets one lane rather than one for each label
# The last is a height that viewers still open.
_LANE_INCHES, _WIDTH_INCHES, _MOST_INCHES = 0.3, 11, 100
_LONGEST_NAME = 40  # letters


def label_colours(labels: Sequence[str]) -> dict[str, str]:
    """A colour for each label, as ``#rrggbb``. Labels that name no action are grey."""
    from matplotlib.colors import hsv_to_rgb, to_hex

    actions = [label for label in labels if label not in ("", NOTHING, UNKNOWN)]
    # Steps of the golden angle keep any number of further hues apart.
    more = (to_hex(tuple(hsv_to_rgb((0.382 * n % 1, 0.6, 0.75)))) for n in range(len(actions)))
    return dict.fromkeys(labels, _GREY) | dict(zip(actions, (*_COLOURS, *more), strict=False))


def as_ethogram(timelines: Sequence[Timeline], suffix: str) -> bytes:
    """A ``png`` or ``svg`` with a lane for each label of each recording, on one time axis."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch

    colours = label_colours(timelines[0].labels if timelines else ())
    is_compact = len(timelines) > 1 and len(timelines) * (len(colours) + 1) > _MOST_LANES
    lanes = len(timelines) if is_compact else len(timelines) * (len(colours) + 1.2)
    unit, scale, in_frames = _time_axis(timelines)
    # Names are not formulas, and may be in a script that the font lacks.
    style: Any = {
        "text.parse_math": False,
        "font.size": 9,
        "svg.fonttype": "none",
        "svg.hashsalt": "",
    }
    picture = io.BytesIO()
    with rc_context(style), warnings.catch_warnings(action="ignore"):
        height = min(1 + _LANE_INCHES * lanes + is_compact * len(colours) / 30, _MOST_INCHES)
        figure = Figure((_WIDTH_INCHES, height), layout="constrained")
        count = 1 if is_compact else max(len(timelines), 1)
        panels = figure.subplots(count, sharex=True, squeeze=False)[:, 0]
        has_gaps = False
        for index, timeline in enumerate(timelines):
            axes = panels[0 if is_compact else index]
            rows = dict.fromkeys(colours, index) if is_compact else _numbered(list(colours))
            band = (index - 0.4, 0.8) if is_compact else (-0.6, len(colours) + 0.2)
            _draw_bouts(axes, timeline, rows, colours, scale, in_frames)
            if timeline.recording and in_frames != bool(timeline.recording.fps):
                has_gaps |= _draw_untracked(axes, timeline, band, scale)
            if not is_compact:
                axes.set_title(_shortened(timeline.name, 110), loc="left", fontweight="bold")
        names = [each.name for each in timelines] if is_compact else list(colours)
        for axes in panels:
            _name_lanes(axes, names)
        panels[-1].set(xlabel=unit, xlim=(0, panels[-1].get_xlim()[1]))
        keys = (colours if is_compact else {}) | ({"not tracked": _UNTRACKED} if has_gaps else {})
        if keys:
            patches = [Patch(color=colour) for colour in keys.values()]
            texts = [_shortened(label or "no label", _LONGEST_NAME) for label in keys]
            figure.legend(patches, texts, loc="outside lower right", ncols=7, frameon=False)
        figure.savefig(picture, format=suffix, dpi=150, metadata={"Date": None})
    return picture.getvalue()


def _time_axis(timelines: Sequence[Timeline]) -> tuple[str, float, bool]:
    """The axis's title, how many seconds or frames make its unit, and whether it counts frames."""
    rows = [row for timeline in timelines for row in timeline.rows]
    if not all(row.seconds for row in rows) and all(row.frames for row in rows):
        return "Frame", 1, True
    ends = [each.recording.duration or 0 for each in timelines if each.recording]
    end = max((*ends, *(row.timed()[1] for row in rows)), default=0)
    # The largest unit that still gives the axis a few steps.
    unit, scale = ("h", 3600) if end > 4 * 3600 else ("min", 60) if end > 300 else ("s", 1)
    return f"Time ({unit})", scale, False


def _numbered(labels: Sequence[str]) -> dict[str, int]:
    return {label: index for index, label in enumerate(labels)}


def _draw_bouts(
    axes: "Axes",
    timeline: Timeline,
    lanes: dict[str, int],
    colours: dict[str, str],
    scale: float,
    in_frames: bool,
) -> None:
    bars = defaultdict(list)
    for row in timeline.rows:
        start, stop = row.frames if in_frames and row.frames else row.span
        bars[row.label or ""].append((start / scale, (stop - start) / scale))
    for label, some in bars.items():
        # The outline keeps a bout visible that is narrower than a pixel.
        axes.broken_barh(some, (lanes[label] - 0.36, 0.72), color=colours[label], linewidth=0.25)


def _draw_untracked(
    axes: "Axes", timeline: Timeline, band: tuple[float, float], scale: float
) -> bool:
    """Shade the pauses and lost frames, mark the recording's end, and say if there were any."""
    tracked, recording = tracked_spans(timeline), timeline.recording
    if tracked is None or recording is None:
        return False
    end = (recording.duration or len(recording)) / scale
    gaps = np.concatenate([[0], tracked.ravel() / scale, [end]]).reshape(-1, 2)
    bars = [(start, stop - start) for start, stop in gaps.tolist() if stop - start > end / 2000]
    axes.broken_barh(bars, band, color=_UNTRACKED, linewidth=0, zorder=0)
    axes.vlines(end, band[0], sum(band), color=_GREY, linewidth=0.8, clip_on=False)
    return bool(bars)


def _name_lanes(axes: "Axes", names: Sequence[str]) -> None:
    step = 1 + int(len(names) * _LANE_INCHES / 2 / _MOST_INCHES)
    shown = [_shortened(name or "no label", _LONGEST_NAME) for name in names[::step]]
    axes.set_yticks(range(0, len(names), step), shown)
    axes.set(ylim=(len(names) - 0.4, -0.6), xmargin=0, axisbelow=True)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", color="#d5d8dc", linewidth=0.5)
    axes.spines[["top", "right", "left"]].set_visible(False)


def _shortened(name: str, most: int) -> str:
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    return name if len(name) <= most else f"{name[: most - 1]}…"
