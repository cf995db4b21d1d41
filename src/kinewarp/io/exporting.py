"""The formats that segments are written in."""

import io
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.io.label_files import audacity, clips, counts, elan, per_frame, table, webvtt
from kinewarp.io.label_files.names import relative_path
from kinewarp.io.label_files.rows import Timeline, warn
from kinewarp.io.output import check_replaceable, write_file


@dataclass(frozen=True)
class Format:
    title: str
    suffix: str
    description: str
    text_of: Callable[[Sequence[Timeline]], str] | None
    """None for clips, which are always a folder."""
    file_each: bool = False
    """Whether its programs want a file for each recording."""

    def encode(self, timelines: Sequence[Timeline]) -> bytes:
        assert self.text_of is not None
        return self.text_of(timelines).encode(errors="backslashreplace")


FORMATS = {
    "segments": Format("Segments table (CSV)", ".csv", "A row a segment", table.as_table),
    "json": Format("Segments table (JSON)", ".json", "An object a segment", table.as_json),
    "elan": Format("ELAN", ".eaf", "A tier of annotations", elan.as_elan, True),
    "audacity": Format("Audacity", ".txt", "A label track", audacity.as_audacity, True),
    "webvtt": Format("WebVTT", ".vtt", "Subtitles for any video player", webvtt.as_webvtt, True),
    "frames": Format("Per-frame labels", ".csv", "A row a frame", per_frame.as_per_frame),
    "summary": Format("Summary", ".csv", "Counts and durations of each label", counts.as_counts),
    "clips": Format("Clips", "", "A folder of clips for each label, to train on", None),
}
BY_SUFFIX = {".json": "json", ".eaf": "elan", ".vtt": "webvtt"}
"""The suffixes that can mean only one format."""


def export_download(name: str, timelines: Sequence[Timeline]) -> tuple[str, bytes]:
    """A file name and its content: the format's one file, or a zip of its files."""
    files = dict(_files(name, timelines))
    if len(files) == 1 and name != "clips":
        path, content = files.popitem()
        return path.rpartition("/")[2], content
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return f"{name}.zip", output.getvalue()


def write_timelines(
    path: Path, name: str, timelines: Sequence[Timeline], *, force: bool = False
) -> Path:
    """Write a file, or a folder where the format needs one. Returns which."""
    form = _format(name)
    if name == "clips":
        # A clip whose segment was since moved or renamed would be trained on under its old label.
        earlier = clips.earlier_clips(path, timelines)
        for clip in earlier:
            check_replaceable(clip, force=force)
        written = write_folder(path, _files(name, timelines), force=force)
        for clip in earlier:
            if clip not in written:
                clip.unlink()
        return path
    # An ELAN file can hold several recordings, as tiers.
    apart = form.file_each and (not path.suffix or (len(timelines) > 1 and name != "elan"))
    if not apart and not path.is_dir():
        write_file(path, form.encode(timelines), force=force)
        return path
    folder = folder_for(path, form.suffix)
    write_folder(folder, list(_files(name, timelines)), force=force)
    return folder


def folder_for(path: Path, suffix: str) -> Path:
    """Where several files go when the user may have named one."""
    if path.is_dir() or path.suffix.lower() != suffix:
        return path
    warn(f"{path}: each recording needs a file of its own, so they go in {path.with_suffix('')}.")
    return path.with_suffix("")


def write_folder(folder: Path, files: Iterable[tuple[str, bytes]], *, force: bool) -> set[Path]:
    written = set()
    for name, content in files:
        write_file(folder / name, content, force=force)
        written.add(folder / name)
    return written


def _files(name: str, timelines: Sequence[Timeline]) -> Iterator[tuple[str, bytes]]:
    form = _format(name)
    if name == "clips":
        yield from clips.clip_files(timelines)
    elif form.file_each:
        for timeline in timelines:
            yield relative_path(timeline.name) + form.suffix, form.encode([timeline])
    else:
        yield ("segments" if name == "json" else name) + form.suffix, form.encode(timelines)


def _format(name: str) -> Format:
    if name not in FORMATS:
        raise KinewarpError(f"There is no format {name!r}. Choose from {some_of(FORMATS, 20)}.")
    return FORMATS[name]
