"""WebVTT: subtitles that show the labels over a video."""

import html
import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from kinewarp.core.errors import KinewarpError
from kinewarp.io.label_files.grid import lines_of, number
from kinewarp.io.label_files.rows import Row
from kinewarp.io.label_files.timeline import Timeline

_TIME = r"((?:\d{1,9}:)?[0-5]\d:[0-5]\d[.,]\d{3})"
_TIMING = re.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}(\s.*)?")
_RECORDING = "NOTE recording: "
_NOT_CUES = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)\b", re.IGNORECASE)


def read_webvtt(text: str, path: Path) -> list[Row]:
    """A row for each cue, with its text as the label, without markup."""
    lines = [(index, line.rstrip("\r\n")) for index, line in enumerate(lines_of(text), 1)]
    blocks = [list(run) for filled, run in groupby(lines, lambda n: bool(n[1].strip())) if filled]
    if not blocks or not blocks[0][0][1].upper().startswith("WEBVTT"):
        raise KinewarpError(f"{path}: is not WebVTT. Its first line must be WEBVTT.")
    name, rows = path.stem, []
    for block in blocks:
        timings = [n for n, (_, line) in enumerate(block) if "-->" in line]
        if block[0][1].startswith(_RECORDING):
            name = html.unescape(block[0][1].removeprefix(_RECORDING))
        elif not timings and not _NOT_CUES.match(block[0][1]):
            raise KinewarpError(f"{path}, line {block[0][0]}: is a cue with no times. Mend it.")
        for first, end in zip(timings, [*timings[1:], len(block)], strict=False):
            location = f"{path}, line {block[first][0]}"
            if not (timing := _TIMING.fullmatch(block[first][1])):
                raise KinewarpError(f"{location}: write its times as 00:01.000 --> 00:02.500.")
            start, stop = (number(time, "a time", location) or 0 for time in timing.group(1, 2))
            marked_up = "\n".join(line for _, line in block[first + 1 : end])
            label = html.unescape(re.sub(r"<[^<>]*>", "", marked_up).strip())
            hints = (name, path.stem)
            rows.append(Row(location, name, None, (start, stop), label or None, hints=hints))
    return rows


def as_webvtt(timelines: Sequence[Timeline]) -> str:
    """A cue for each segment."""
    blocks = ["WEBVTT"]
    for timeline in timelines:
        blocks.append(_RECORDING + _escaped(timeline.name))
        for row in sorted(timeline.rows, key=Row.timed):
            start, stop = map(_clock, row.milliseconds())
            blocks.append(f"{start} --> {stop}\n{_escaped(row.label or '')}".rstrip("\n"))
    return "\n\n".join(blocks) + "\n"


def _escaped(text: str) -> str:
    return html.escape(text, quote=False).replace("\n", "&#10;").replace("\r", "&#13;")


def _clock(milliseconds: int) -> str:
    minutes, rest = divmod(milliseconds, 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{rest / 1000:06.3f}"
