"""The papers' charts and canonical vectors, drawn with matplotlib."""

import io
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator

from kinewarp.io.output import write_file
from kinewarp.papers.comparison import Comparison
from kinewarp.papers.reproductions.results import Chart, Patterns, Result, Table

_MOST_PAIRS, _MOST_CURVES = 10, 6  # as many as stay readable in one figure


def plot_comparison(comparison: Comparison) -> Figure:
    """The pseudo-warped patterns of two clips, beside the frames that correspond."""
    figure = Figure((14, 7), layout="constrained")
    grid = figure.add_gridspec(1, 2, width_ratios=(2.5, 1))
    left, right = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    sides = {"first clip": comparison.first_patterns, "second clip": comparison.second_patterns}
    title = f"Canonical vectors; similarity {comparison.similarity:.2f}"
    _draw_patterns(left, Patterns("", title, comparison.cosines, sides, comparison.layout))
    axes = right.subplots()
    axes.plot(*comparison.path.T)
    axes.set(title="Corresponding frames", xlabel="first clip", ylabel="second clip", box_aspect=1)
    return figure


def write_results(
    folder: Path, name: str, results: Iterable[Result], *, force: bool = False
) -> Path:
    """Write a picture for each figure, and a Markdown page with those and the tables."""
    lines = [f"# {name}"]
    for result in results:
        lines += ["", f"## {result.title}", ""]
        if isinstance(result, Table):
            rows = [result.header, ["---"] * len(result.header), *result.text_rows()]
            lines += [f"| {' | '.join(row)} |" for row in rows] + ["", result.note]
            continue
        figure = Figure((11, 6) if isinstance(result, Patterns) else (8, 4.5), layout="constrained")
        if isinstance(result, Patterns):
            _draw_patterns(figure, result)
        else:
            _draw_chart(figure, result)
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=110)
        write_file(folder / f"{name}_{result.name}.png", picture.getvalue(), force=force)
        lines.append(f"![{result.title}]({name}_{result.name}.png)")
    write_file(
        folder / f"{name}.md",
        re.sub(r"\n{3,}", "\n\n", "\n".join([*lines, ""])).encode(),
        force=force,
    )
    return folder / f"{name}.md"


def _draw_chart(figure: Figure, chart: Chart) -> None:
    heights = [6, len(chart.tracks)][: 1 + bool(chart.tracks)]
    panels = figure.subplots(len(heights), squeeze=False, sharex=True, height_ratios=heights)[:, 0]
    axes, x = panels[0], np.asarray(chart.x)
    for index, (name, series) in enumerate(chart.series.items()):
        values = np.asarray(series)
        if chart.bars:
            width = 0.8 / len(chart.series)
            axes.bar(np.arange(len(x)) - 0.4 + width * (index + 0.5), values, width, label=name)
            axes.set_xticks(
                range(len(x)),
                map(str, x),
                **({"rotation": 40, "ha": "right"} if len(x) > 10 else {}),
            )
        else:
            axes.plot(
                x[: len(values)],
                values,
                marker="o" if len(x) < 30 else "",
                markersize=4,
                label=name,
            )
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.set(title=chart.title, ylabel=chart.axes[1], axisbelow=True)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    if len(chart.series) > 1:
        figure.legend(loc="outside lower center", ncols=5, frameon=False)
    if chart.tracks:
        _draw_tracks(panels[1], chart)
    panels[-1].set_xlabel(chart.axes[0])


def _draw_tracks(axes: Axes, chart: Chart) -> None:
    """A segment takes the colour of the line with its label; others are grey, and named."""
    colours: dict[object, str] = {name: f"C{index}" for index, name in enumerate(chart.series)}
    for row, segments in enumerate(chart.tracks.values()):
        for segment in segments:
            colour = colours.get(segment.label, "0.85")
            axes.barh(row, len(segment), 0.85, segment.start, color=colour, edgecolor="white")
            if segment.label not in colours:
                middle = (segment.start + segment.stop) / 2
                text = "\n".join(str(segment.label).rsplit(" ", 1))
                axes.text(middle, row, text, ha="center", va="center", fontsize=7)
    axes.set_yticks(range(len(chart.tracks)), chart.tracks)
    axes.invert_yaxis()
    axes.spines[["top", "right", "left"]].set_visible(False)


def _draw_patterns(figure: Figure | SubFigure, patterns: Patterns) -> None:
    """A row for each canonical pair: its blocks as pictures, or its most varying channels."""
    figure.suptitle(patterns.title)
    count, picture = min(len(patterns.cosines), _MOST_PAIRS), patterns.layout.picture
    if not count:
        return
    grid = figure.subplots(count, 2, squeeze=False, sharey="row")
    by_variance = np.argsort(-next(iter(patterns.sides.values())).std(axis=1).mean(axis=0))
    for column, (name, vectors) in zip(grid.T, patterns.sides.items(), strict=True):
        column[0].set_title(name, fontsize=10)
        for axes, vector in zip(column, vectors, strict=False):
            if picture:
                frames = vector[:, picture[0]].reshape(-1, *picture[1])
                spaced = np.pad(frames, ((0, 0), (0, 0), (0, 1)), constant_values=np.nan)
                axes.imshow(np.hstack(list(spaced)), cmap="gray")
            else:
                axes.plot(vector[:, by_variance[:_MOST_CURVES]], linewidth=1)
            axes.set(xticks=[], yticks=[], frame_on=not picture)
        column[-1].set_xlabel("blocks, in time order")
    for axes, cosine in zip(grid[:, 0], patterns.cosines, strict=False):
        axes.set_ylabel(f"cos {cosine:.2f}", rotation=0, ha="right", va="center")
