"""The Caltech Behavior Annotator's text files, and those of its successor, Bento (.annot).

Both count frames from 1, and include a bout's last frame.
"""

import re
from pathlib import Path

from kinewarp.core.errors import KinewarpError
from kinewarp.io.label_files.grid import lines_of, number
from kinewarp.io.label_files.rows import Row, Span

_TITLE = re.compile(r"^\W*(caltech behavior annotator|bento annotation file)", re.I | re.M)
_STREAM = re.compile(r"(\S+):\s+start\s+end\s+type|(.*[^-\s])\s*-{10}", re.IGNORECASE)
_BOUT = re.compile(r"(\d\S*)\s+(\S+)\s+(.+)")
_FILLERS = ("other", "base")


def is_annotation_file(text: str) -> bool:
    """Whether the text opens with either program's title."""
    return bool(_TITLE.search(text[:500]))


def read_caltech(text: str, path: Path, *, all_streams: bool) -> list[Row]:
    """The bouts of every stream, each of which is a tier.

    The annotator gives every frame of every stream a label. So when several streams are read
    together, the labels that only fill the rest of a stream are left out.
    """
    first_frame = re.search(r"^Annotation start frame:\s*(\d+)\s*$", text, re.MULTILINE)
    rows, stream, behaviour = [], None, None
    for index, line in enumerate(map(str.strip, lines_of(text)), 1):
        place = f"{path}, line {index}"
        if heading := _STREAM.fullmatch(line):
            stream = heading[1] or heading[2]
        elif line.startswith(">"):  # Bento lists the bouts under each behaviour's name
            behaviour = line[1:].strip()
        elif stream and line[:1].isdigit():
            if not (bout := _BOUT.fullmatch(line)):
                raise KinewarpError(f"{place}: needs a start, an end and a type. Complete it.")
            start, end = (number(bout[n], "a bout's edge", place) or 0 for n in (1, 2))
            frames: Span | None = None
            if (bout[1] + bout[2]).isdigit():
                shift = max(int(first_frame[1]) - 1, 0) if first_frame else 0
                frames = max(start - 1, 0) + shift, end + shift
            seconds, label = None if frames else (start, end), behaviour or bout[3]
            rows.append(
                Row(place, path.stem, frames, seconds, label, hints=(path.stem,), parts=(stream,))
            )
    if all_streams and len({row.parts for row in rows}) > 1:
        return [row for row in rows if str(row.label).lower() not in _FILLERS]
    return rows
