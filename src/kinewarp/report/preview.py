"""One picture of a recording: some poses or frames, the most varied channels, gaps and labels."""

import io
import warnings
from pathlib import Path

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.io.output import write_file
from kinewarp.preprocess.gaps import find_gaps, lost_frames
from kinewarp.report.playback import Playback, video_beside

_SUFFIXES = (".png", ".jpg", ".jpeg", ".svg", ".pdf")
_STILLS = 6  # poses or pictures that fit across the figure
_STILL_PIXELS = 400  # along the longer side: twice its size in the figure
_CURVES = 6  # lanes that stay readable
_MOST_LABELS = 20  # the colours of the palette
_MOST_FRAMES = 3000  # that are plotted: a few for each pixel
_SIDES = {"left": "tab:blue", "right": "tab:orange"}


def write_preview(path: Path, recording: Recording, *, force: bool = False) -> None:
    """Draw a recording's overview into a picture file, in the format that its suffix names."""
    if path.suffix.lower() not in _SUFFIXES:
        raise KinewarpError(f"{path}: is not a picture's name. End it in {', '.join(_SUFFIXES)}.")
    picture = io.BytesIO()
    # Names are not formulas, may be in any script, and a channel may never be seen.
    with rc_context({"text.parse_math": False}), warnings.catch_warnings(action="ignore"):
        _preview(recording).savefig(picture, format=path.suffix[1:].lower(), dpi=110)
    write_file(path, picture.getvalue(), force=force)


def _preview(recording: Recording) -> Figure:
    layout = recording.layout
    frames = np.arange(0, len(recording), len(recording) // _MOST_FRAMES + 1)
    values = layout.arrange(recording.values[frames])
    gaps = find_gaps(values, layout)
    values = np.where(gaps, np.nan, values)
    clock = np.array([_time_of(recording, frame) for frame in frames.tolist()])
    seen = np.flatnonzero(~lost_frames(gaps))
    playback = Playback(recording, video_beside(recording))
    has_stills = len(seen) > 0 and playback.scene.description["kind"] != "curves"

    figure = Figure((11, 5 + 2.6 * has_stills), layout="constrained")
    figure.suptitle(recording.name)
    grid = figure.add_gridspec(2, 1, height_ratios=(2.6 * has_stills + 0.01, 5))
    if has_stills:
        spans = np.array_split(np.resize(seen, max(len(seen), _STILLS)), _STILLS)
        # From the middle of each span on, the first frame with the fewest gaps.
        chosen = [min(span[len(span) // 2 :], key=lambda row: gaps[row].sum()) for span in spans]
        top = figure.add_subfigure(grid[0])
        stills = list(top.subplots(1, _STILLS))
        for axes, frame, moment in zip(stills, frames[chosen], clock[chosen], strict=True):
            _draw_still(axes, playback, frame)
            axes.set_title(f"{moment:.1f} s" if recording.fps else f"frame {moment}", fontsize=9)
            axes.set_axis_off()
        if any(map(_colour, layout.joints)):
            top.supxlabel("the body's left is blue, and its right orange", fontsize=8)
    _draw_timeline(figure.add_subfigure(grid[1]), recording, values, clock)
    return figure


def _time_of(recording: Recording, frame: int) -> float:
    """A frame's time in seconds, or its number if the rate is unknown."""
    seconds = recording.seconds_at(frame)
    return frame if seconds is None else seconds


def _colour(joint: str) -> str | None:
    return _SIDES.get(joint.rpartition("/")[2].partition("_")[0])


def _draw_still(axes: Axes, playback: Playback, frame: int) -> None:
    """One frame: its picture, and its bodies seen from the front or over the picture."""
    scene, space = playback.description(), playback.scene.space
    if space is None or space.is_overlay:
        for picture in playback.stills(np.array([frame]), _STILL_PIXELS):
            width, height = scene["video"]["size"]
            if picture is not None:
                axes.imshow(picture.convert("RGB"), extent=(0, width, height, 0))
    if space is None:
        return
    pose = playback.scene.frames(playback.recording.values[frame : frame + 1]).reshape(-1, 3)
    turn = space.heading(pose[None])
    flat = pose @ np.array([[np.cos(turn), 0], [0, 1], [np.sin(turn), 0]])
    colours = list(map(_colour, scene["names"]))
    for body in scene["bodies"]:
        for bone in np.array(body["points"])[np.array(body["bones"], int)]:
            first, second = (colours[point] for point in bone)
            axes.plot(*flat[bone].T, color=first if first and first == second else "grey")
    axes.scatter(flat[:, 0], flat[:, 1], s=6, c=[each or "grey" for each in colours], zorder=3)
    if np.isfinite(flat).any():  # the same scale in each still, unless the bodies need more room
        low, high = np.nanmin(flat, axis=0), np.nanmax(flat, axis=0)
        reach = 0.55 * max(*(high - low), *(body["size"] for body in scene["bodies"]))
        x, y = (low + high) / 2
        axes.set(xlim=(x - reach, x + reach), ylim=(y + reach, y - reach), aspect="equal")


def _draw_timeline(figure: SubFigure, recording: Recording, values: Array, clock: Array) -> None:
    layout = recording.layout
    spreads = np.nan_to_num(np.nanstd(values, axis=0))
    by_spread = np.argsort(-spreads, kind="stable")
    # One channel of each joint or sensor, before a second of any.
    firsts = np.sort(np.unique(layout.part_index[by_spread], return_index=True)[1])
    shown = np.concatenate([by_spread[firsts], np.delete(by_spread, firsts)])[:_CURVES]
    curves = [(layout.channels[layout.order[c]], values[:, c]) for c in np.sort(shown)]
    if layout.picture and not layout.joints:
        totals = layout.sum_by_mover(values)
        curves = [(layout.movers[c], totals[:, c]) for c in np.argsort(-totals.std(0))[:_CURVES]]
    *lanes, missing, labels = figure.subplots(len(curves) + 2, 1, sharex=True)
    for axes, (_, curve) in zip(lanes, curves, strict=True):
        axes.plot(clock, curve, linewidth=0.8, color="0.2")
    missing.fill_between(
        clock, 100 * np.isnan(values).mean(axis=1), color="tab:red", lw=0, step="post"
    )
    missing.set_ylim(0, 100)
    names = list(dict.fromkeys(str(segment.label) for segment in recording.annotations))
    keys = []
    for index, name in enumerate(names[:_MOST_LABELS]):
        own = [segment for segment in recording.annotations if str(segment.label) == name]
        edges = [(_time_of(recording, each.start), _time_of(recording, each.stop)) for each in own]
        bars = [(start, stop - start) for start, stop in edges]
        keys.append(labels.broken_barh(bars, (0, 1), color=colormaps["tab20"](index), linewidth=0))
    if keys:
        shortened = [name[:20] for name in names[: len(keys)]]
        labels.legend(
            keys, shortened, loc="upper center", bbox_to_anchor=(0.5, -1), ncols=7, fontsize=7
        )
    labels.set(yticks=[], xlabel="seconds" if recording.fps else "frame")
    titles = [*(name[:36] for name, _ in curves), "missing (%)", "labels"]
    for axes, title in zip([*lanes, missing, labels], titles, strict=True):
        axes.set_ylabel(title, rotation=0, horizontalalignment="right", fontsize=8)
        axes.tick_params(labelsize=7)
        axes.spines[["top", "right"]].set_visible(False)
