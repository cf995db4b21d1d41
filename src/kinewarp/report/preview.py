"""One picture of a recording: some poses or frames, the liveliest channels, gaps and labels."""

import io
import warnings
from pathlib import Path

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from kinewarp.core.errors import KinewarpError
from kinewarp.core.layout import Layout
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.features.body import trunk_direction
from kinewarp.features.flow import CELLS
from kinewarp.io.output import write_file
from kinewarp.io.pose import pose_of
from kinewarp.preprocess.gaps import find_gaps, lost_frames
from kinewarp.report.anatomy import find_bones

_SUFFIXES = (".png", ".jpg", ".jpeg", ".svg", ".pdf")
_STILLS = 6
_CURVES = 6
_MOST_LABELS = 20
_MOST_FRAMES = 3000
_SIDES = {"left": "tab:blue", "right": "tab:orange"}


def write_preview(path: Path, recording: Recording, *, force: bool = False) -> None:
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
    clock = np.array([_moment(recording, frame) for frame in frames.tolist()])
    seen = np.flatnonzero(~lost_frames(gaps, layout))
    has_stills = bool(len(seen) and (layout.joints or layout.picture))

    figure = Figure((11, 5 + 2.6 * has_stills), layout="constrained")
    figure.suptitle(recording.name)
    grid = figure.add_gridspec(2, 1, height_ratios=(2.6 * has_stills + 0.01, 5))
    if has_stills:
        chosen = seen[((np.arange(_STILLS) + 0.5) / _STILLS * len(seen)).astype(int)]
        top = figure.add_subfigure(grid[0])
        stills = list(top.subplots(1, _STILLS, sharex=True, sharey=True))
        (_draw_poses if layout.joints else _draw_pictures)(stills, values, chosen, layout)
        for axes, moment in zip(stills, clock[chosen], strict=True):
            axes.set_title(f"{moment:.1f} s" if recording.fps else f"frame {moment}", fontsize=9)
            axes.set_axis_off()
        if any(map(_colour, layout.joints)):
            top.supxlabel("the body's left is blue, and its right orange", fontsize=8)
    _draw_timeline(figure.add_subfigure(grid[1]), recording, values, clock)
    return figure


def _moment(recording: Recording, frame: int) -> float:
    seconds = recording.seconds_at(frame)
    return frame if seconds is None else seconds


def _colour(joint: str) -> str | None:
    return _SIDES.get(joint.partition("_")[0])


def _draw_poses(stills: list[Axes], values: Array, chosen: Array, layout: Layout) -> None:
    points = values[:, : layout.body_width].reshape(len(values), -1, layout.dimensions)
    points = points - np.nanmean(points, axis=1, keepdims=True)
    # A joint that is never seen goes far away, so that it draws no bones to itself.
    usual = np.nan_to_num(np.nanmedian(points, axis=0), nan=10 * np.nanmax(np.abs(points)))
    filled = np.where(np.isnan(points), usual, points)
    bones = find_bones(points, layout.joints)
    trunk = trunk_direction(filled.reshape(len(values), -1), layout)
    if np.isnan(points).all(axis=(0, 2))[np.flatnonzero(layout.root)].any():
        trunk = None
    for axes, pose in zip(stills, points[chosen], strict=True):
        flat = pose @ (_plain_view(points, layout) if trunk is None else _upright_view(pose, trunk))
        for bone in bones:
            colours = [_colour(layout.joints[joint]) for joint in bone]
            axes.plot(
                *flat[list(bone)].T,
                color=colours[0] if len(set(colours)) == 1 and colours[0] else "grey",
            )
        axes.scatter(
            flat[:, 0],
            flat[:, 1],
            s=6,
            c=[_colour(joint) or "grey" for joint in layout.joints],
            zorder=3,
        )
        axes.set_aspect("equal")


def _upright_view(pose: Array, trunk: Array) -> Array:
    """``(dimensions, 2)``: across and up the page. A body in 3-D is seen at its widest."""
    if len(trunk) == 2:
        return np.diag([1, np.sign(trunk[1])])
    up = np.sign(trunk) * (np.arange(3) == np.abs(trunk).argmax())
    level = np.nan_to_num(pose - np.outer(pose @ up, up))
    return np.column_stack([np.linalg.svd(level.T @ level)[0][:, 0], up])


def _plain_view(points: Array, layout: Layout) -> Array:
    """The two axes that the points spread along most. In a camera's landmarks y grows downward."""
    if layout.dimensions == 2 or pose_of(layout):
        return np.eye(layout.dimensions, 2) * [1, -1]
    return np.delete(np.eye(3), np.nanstd(points, axis=(0, 1)).argmin(), axis=1)


def _draw_pictures(stills: list[Axes], values: Array, chosen: Array, layout: Layout) -> None:
    assert layout.picture is not None
    columns, shape = layout.picture
    pictures = values[chosen][:, columns].reshape(-1, *shape)
    if layout.pixel_kind == "flow" and not shape[1] % CELLS:
        pictures = pictures.reshape(len(chosen), shape[0], CELLS, -1).mean(axis=3)
    for axes, picture in zip(stills, pictures, strict=True):
        axes.imshow(picture, cmap="gray", vmin=np.nanmin(pictures), vmax=np.nanmax(pictures))


def _draw_timeline(figure: SubFigure, recording: Recording, values: Array, clock: Array) -> None:
    layout = recording.layout
    spreads = np.nan_to_num(np.nanstd(values, axis=0))
    liveliest = np.argsort(-spreads, kind="stable")
    # One channel of each joint or sensor, before a second of any.
    firsts = np.sort(np.unique(layout.part_index[liveliest], return_index=True)[1])
    shown = np.concatenate([liveliest[firsts], np.delete(liveliest, firsts)])[:_CURVES]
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
    for place, name in enumerate(names[:_MOST_LABELS]):
        own = [segment for segment in recording.annotations if str(segment.label) == name]
        edges = [(_moment(recording, each.start), _moment(recording, each.stop)) for each in own]
        bars = [(start, stop - start) for start, stop in edges]
        keys.append(labels.broken_barh(bars, (0, 1), color=colormaps["tab20"](place), linewidth=0))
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
