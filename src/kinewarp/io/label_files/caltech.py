"""The Caltech Behavior Annotator's text files, and those of its successor, Bento (.annot).

Both count frames from 1, and include a bout's last frame.
"""

import re
from pathlib import Path

from kinewarp.core.errors import KinewarpError, some_of, warn
from kinewarp.io.label_files.grid import lines_of, number
from kinewarp.io.label_files.rows import Row, Span

_TITLE = re.compile(r"^\W*(caltech\sbehavior\sannotator|bento\sannotation)", re.I | re.M)
_STREAM = re.compile(r"(\S+):\s+start\s+end\s+type|(.*[^-\s])\s*-{10}", re.IGNORECASE)
_BOUT = re.compile(r"(\d\S*)\s+(\S+)\s+(.+)")


def is_annotation_file(text: str) -> bool:
    """Whether the text opens with either program's title."""
    return bool(_TITLE.search(text[:500]))


def read_caltech(text: str, path: Path, *, is_chosen: bool) -> list[Row]:
    """The bouts of every stream if one ``is_chosen``, and else of the first.

    A stream is a tier. Each labels every frame by itself, so streams cannot be added up.
    """
    first_frame = re.search(r"^Annotation start frame:\s*(\d+)\s*$", text, re.MULTILINE)
    rows, stream, behaviour, name = [], None, None, path.stem
    for index, line in enumerate(map(str.strip, lines_of(text)), 1):
        location = f"{path}, line {index}"
        if heading := _STREAM.fullmatch(line):
            stream = heading[1] or heading[2]
        elif line.startswith(">"):  # Bento lists the bouts under each behaviour's name
            behaviour = line[1:].strip()
        elif stream and line[:1].isdigit():
            if not (bout := _BOUT.fullmatch(line)):
                raise KinewarpError(f"{location}: needs a start, an end and a type. Complete it.")
            start, end = (number(bout[n], "a bout's edge", location) or 0 for n in (1, 2))
            frames: Span | None = None
            if (bout[1] + bout[2]).isdigit():
                shift = max(int(first_frame[1]) - 1, 0) if first_frame else 0
                frames = max(start - 1, 0) + shift, end + shift
            seconds, label = None if frames else (start, end), behaviour or bout[3]
            rows.append(Row(location, name, frames, seconds, label, hints=(name,), parts=(stream,)))
    streams = list(dict.fromkeys(row.parts[0] for row in rows))
    if is_chosen or len(streams) < 2:
        return rows
    warn(
        f"{path}: took {streams[0]}, the first of the tiers {some_of(streams)}. "
        f"For another, give '{path}#{streams[1]}'"
    )
    return [row for row in rows if row.parts[0] == streams[0]]
