"""report.html: one self-contained page about labelled recordings."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import PathLike
from kinewarp.discovery.discover import Discovery
from kinewarp.io.output import write_file
from kinewarp.report.content import Content

_ASSETS = Path(__file__).parent / "assets"
# The page has one script: these modules in the order of their imports, without the import lines.
_MODULES = ("canvas", "camera", "figure", "curves", "viewer", "players", "report")
_IMPORT = re.compile(r'^(import|export \*) .*from ".*";$', re.MULTILINE)
_MOST_PARTS = 12  # of a group, by how much they move


def write_report(
    path: PathLike,
    found: Discovery,
    *,
    title: str = "Recordings",
    notes: Sequence[str] = (),
    force: bool = False,
) -> None:
    """Write a page about a discovery, which needs no network and no other file."""
    content = Content(found.recordings, found.segments, list(found.examples))
    data = content.data(typical={clip.name for clip in found.examples.values()})
    for group in data["groups"]:
        movement = sorted(found.movement[group["name"]].items(), key=lambda item: -item[1])
        group["stability"] = round(found.stability[group["name"]], 2)
        group["movement"] = {part: round(share, 2) for part, share in movement[:_MOST_PARTS]}
    data["dots"] = content.dots(found.neighbourhood.map())
    _write(path, data, force, title=title, notes=notes, is_found=True, is_clear=found.is_clear)


def write_segment_report(
    path: PathLike,
    recordings: Sequence[Recording],
    segments: Sequence[Sequence[Segment]],
    *,
    title: str = "Recordings",
    notes: Sequence[str] = (),
    videos: Mapping[str, tuple[Path, float]] | None = None,
    force: bool = False,
) -> None:
    """Write the same page for any labelled segments, given as one list for each recording.

    Args:
        videos: By a recording's name, its video and the video's time at its first frame. Other
            recordings show the video beside their file, if one is named like it.
    """
    data = Content(recordings, segments, videos=videos).data()
    _write(path, data, force, title=title, notes=notes, is_found=False, is_clear=True)


def _write(path: PathLike, data: dict[str, Any], force: bool, **fields: Any) -> None:
    environment = Environment(loader=FileSystemLoader(_ASSETS), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    script = "".join((_ASSETS / f"{name}.js").read_text("utf-8") for name in _MODULES)
    page = environment.get_template("report.html").render(
        data=data, script=_IMPORT.sub("", script), **fields
    )
    write_file(path, page.encode(errors="backslashreplace"), force=force)
