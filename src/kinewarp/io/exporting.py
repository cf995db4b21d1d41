"""The formats that segments are written in."""

import io
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from kinewarp.core.errors import KinewarpError, some_of, warn
from kinewarp.io.label_files import audacity, clips, elan, per_frame, table, time_budget, webvtt
from kinewarp.io.label_files.boris_project import as_project
from kinewarp.io.label_files.ethogram import as_ethogram
from kinewarp.io.label_files.grid import csv_bytes
from kinewarp.io.label_files.names import relative_path
from kinewarp.io.label_files.timeline import Timeline
from kinewarp.io.output import Export, check_replaceable, writing


@dataclass(frozen=True)
class Format:
    """One format: how it is offered to the user, and how it is written."""

    title: str
    suffix: str
    description: str
    content_of: Callable[[Sequence[Timeline]], str | bytes] | None
    """None for clips, which are always a folder."""
    file_each: bool = False
    """Whether its programs want a file for each recording."""

    def encode(self, timelines: Sequence[Timeline]) -> bytes:
        """The content of one file."""
        assert self.content_of is not None
        if isinstance(content := self.content_of(timelines), bytes):
            return content
        is_csv = self.suffix == ".csv"
        return csv_bytes(content) if is_csv else content.encode(errors="backslashreplace")


FORMATS = {
    "segments": Format("Segments table (CSV)", ".csv", "A row a segment", table.as_table),
    "json": Format("Segments table (JSON)", ".json", "An object a segment", table.as_json),
    "elan": Format("ELAN", ".eaf", "A tier of annotations", elan.as_elan, True),
    "boris": Format("BORIS", ".boris", "A project, with an observation a recording", as_project),
    "audacity": Format("Audacity", ".txt", "A label track", audacity.as_audacity, True),
    "webvtt": Format("WebVTT", ".vtt", "Subtitles for any video player", webvtt.as_webvtt, True),
    "frames": Format("Per-frame labels", ".csv", "A row a frame", per_frame.as_per_frame),
    "onehot": Format("0/1 columns", ".csv", "A column a label", per_frame.as_indicators, True),
    "summary": Format("Summary", ".csv", "Each label's time budget", time_budget.as_summary),
    "transitions": Format("Transitions", ".csv", "What follows what", time_budget.as_transitions),
    "png": Format("Ethogram (PNG)", ".png", "A picture", partial(as_ethogram, suffix="png")),
    "svg": Format("Ethogram (SVG)", ".svg", "A drawing", partial(as_ethogram, suffix="svg")),
    "clips": Format("Clips", "", "A folder of clips for each label, to train on", None),
}
BY_SUFFIX = {
    FORMATS[name].suffix: name for name in ("json", "elan", "boris", "webvtt", "png", "svg")
}
"""The suffixes that can mean only one format."""


def format_by_suffix(path: Path) -> str:
    """The format that segments are written in when none is asked for."""
    return BY_SUFFIX.get(path.suffix.lower(), "segments")


def export_download(name: str, timelines: Sequence[Timeline]) -> tuple[str, bytes]:
    """A file name and its content: the format's one file, or a zip of its files."""
    files = {path: content for path, content, _ in _files(name, _format(name), timelines)}
    if len(files) == 1 and name != "clips":
        path, content = files.popitem()
        return path.rpartition("/")[2], content
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return f"{name}.zip", output.getvalue()


def write_timelines(
    path: Path,
    name: str,
    timelines: Sequence[Timeline],
    *,
    bin_seconds: float | None = None,
    inputs: Sequence[Path] = (),
    force: bool = False,
) -> Path:
    """Write a file, or a folder where the format needs one. Returns which.

    Args:
        inputs: Files to leave alone, beside those that the timelines are from.
    """
    form = _format(name)
    if bin_seconds is not None:
        if name != "summary":
            raise KinewarpError(f"{path}: only a summary has bins. Give --to summary.")
        form = replace(form, content_of=partial(time_budget.as_summary, bin_seconds=bin_seconds))
    exporter = Exporter(
        path, name, [*inputs, *(each.file for each in timelines if each.file)], force
    )
    # An ELAN file can hold several recordings, as tiers.
    apart = form.file_each and (not path.suffix or (len(timelines) > 1 and name != "elan"))
    if name != "clips" and not apart and not path.is_dir():
        exporter.write(path, form.encode(timelines))
        return path
    exporter.use_folder(form.suffix)
    # A clip whose segment was since moved or renamed would be trained on under its old label.
    earlier = clips.earlier_clips(path, timelines) if name == "clips" else []
    each = [exporter.root / f"{relative_path(one.name)}{form.suffix}" for one in timelines]
    exporter.check(each if form.file_each else earlier)
    written = set()
    for below, content, timeline in _files(name, form, timelines):
        exporter.write(exporter.root / below, content, timeline.file if timeline else None)
        written.add(exporter.root / below)
    for clip in set(earlier) - written:
        clip.unlink()
    return exporter.root


class Exporter:
    """Writes the files of one export, none of which may replace an input or another kind of file.

    Args:
        root: The output that the user named.
    """

    def __init__(self, root: Path, kind: str, inputs: Iterable[Path], force: bool) -> None:
        self.root, self._kind, self._force = root, kind, force
        self._inputs: dict[str, list[Path]] = {}  # by name, so that many files are quick to check
        for path in inputs:
            self._inputs.setdefault(path.resolve().name.casefold(), []).append(path)

    def use_folder(self, suffix: str) -> None:
        """Make the root a folder, where the user may have named one file."""
        if suffix and not self.root.is_dir() and self.root.suffix.lower() == suffix:
            folder = self.root.with_suffix("")
            warn(f"{self.root}: each recording needs a file of its own, so they go in {folder}.")
            self.root = folder

    def check(self, paths: Iterable[Path]) -> None:
        """Refuse before the first file is written, rather than in the middle."""
        for path in paths:
            check_replaceable(path, kind=self._kind, inputs=self._like(path), force=self._force)

    def write(self, path: Path, content: bytes, source: Path | None = None) -> None:
        """Write one file, which was made from ``source``."""
        with self.writing(path, source) as partial_file:
            partial_file.write_bytes(content)

    def writing(self, path: Path, source: Path | None = None) -> AbstractContextManager[Path]:
        """As ``write``, for a file that is filled bit by bit."""
        return writing(
            path,
            kind=self._kind,
            inputs=self._like(path),
            export=Export(self.root, source),
            force=self._force,
        )

    def _like(self, path: Path) -> list[Path]:
        return self._inputs.get(path.resolve().name.casefold(), [])


def _files(
    name: str, form: Format, timelines: Sequence[Timeline]
) -> Iterator[tuple[str, bytes, Timeline | None]]:
    """Each file's path below the output, its content, and its timeline if it has just one."""
    if name == "clips":
        yield from clips.clip_files(timelines)
    elif form.file_each:
        for timeline in timelines:
            yield relative_path(timeline.name) + form.suffix, form.encode([timeline]), timeline
    else:
        stem = {"json": "segments", "boris": "project", "png": "ethogram", "svg": "ethogram"}
        yield stem.get(name, name) + form.suffix, form.encode(timelines), None


def _format(name: str) -> Format:
    if name not in FORMATS:
        raise KinewarpError(f"There is no format {name!r}. Choose from {some_of(FORMATS, 20)}.")
    return FORMATS[name]
