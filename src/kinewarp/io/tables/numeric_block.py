"""Finding the rows of numbers in a text file, from a sample of its lines."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import PurePath

from kinewarp.core.errors import KinewarpError, NotARecordingError
from kinewarp.core.roles import Role, role_by_name
from kinewarp.core.table.columns import MISSING
from kinewarp.core.table.numbers import NUMBER, is_numeric
from kinewarp.io.text import COMMENTS, SEPARATORS, WHITESPACE, split_line

LONGEST_LINE = 2_000_000  # characters: the most columns, at 40 each
MOST_COLUMNS = 50_000  # a table with more has its frames along the rows

_ENDS = ((500, 100), (50_000, 50_000))  # the first and last lines in the sample, at each try
_SPREAD = 100  # lines in the sample between those ends
_STRIPE = 1 << 16  # characters that are looked at at once, from the end
_LONGEST_PREAMBLE = 120  # lines above a short table; with more, the file is prose
LONE_NUMBER = re.compile(rf"(?<![\w:.+/-])(?>{NUMBER.pattern})(?![\w:./-])", re.IGNORECASE)
_TAGGED_ROW = re.compile(r"#\w[\w ]*[,;\t]\s*[-+]?\d")
_SHEET_ERRORS = tuple(word for word in MISSING if word.startswith("#"))
_SUMMARIES = ("total", "sum", "mean", "average")


class NoTableError(KinewarpError):
    """Text with no rows of numbers."""


@dataclass(frozen=True)
class Block:
    """The rows of a table, which are ``text[start:stop]`` and begin at ``line``.

    ``above`` is the lines before them, and ``sample`` the cells of some rows from all over.
    """

    source: str
    text: str
    start: int
    stop: int
    line: int
    separator: str
    decimal: str
    above: list[str]
    sample: list[list[str]]

    @property
    def usual_width(self) -> int:
        """The number of cells in most rows."""
        return Counter(map(len, self.sample)).most_common(1)[0][0]

    def header_rows(self) -> list[list[str]]:
        """The cells of the lines above the numbers, without comment marks and empty lines."""
        rows = (split_line(line.lstrip("#%/"), self.separator) for line in self.above)
        return [row for row in rows if any(row)]


def find_block(text: str, source: str, span: tuple[int, int]) -> Block:
    """Find the table within ``span`` of some text."""
    span = span[0], _without_empty_rows(text, *span)
    for head, tail in _ENDS:
        if block := _block_of(text, _sampled_lines(text, *span, head, tail, source), source):
            return block
    raise KinewarpError(
        f"{source}: has over {head:,} lines of other text before or after its numbers. Remove them."
    )


def _block_of(text: str, spans: list[tuple[int, int]], source: str) -> Block | None:
    """The block among some sampled lines; None if it starts or stops between them."""
    every = [(edges, line) for edges in spans if (line := text[slice(*edges)].rstrip("\r")).strip()]
    content = [(edges, line) for edges, line in every if not is_comment(line)]
    lines = [line for _, line in content]
    with_numbers = list(filter(LONE_NUMBER.search, lines))
    later = with_numbers[len(with_numbers) // 3 :]
    probe = later[:: len(later) // 12 + 1]
    longest = [line[:400] for line in sorted(probe, key=len)[-4:]]
    separator = max(SEPARATORS, key=lambda candidate: _digits_read(longest, candidate))
    typical = [split_line(line, separator) for line in probe]
    if max(map(len, typical), default=0) > MOST_COLUMNS:
        raise KinewarpError(
            f"{source}: has more than {MOST_COLUMNS:,} columns. Give a row for each frame."
        )
    start, stop = _extent(lines, separator, typical)
    sample = [
        split_line(line, separator) for line in lines[start : stop : (stop - start) // 20 + 1]
    ]
    cells = [cell for row in sample for cell in row[:: len(row) // 24 + 1]]
    numbers = list(filter(is_numeric, cells))
    filled = sum(cell.lower() not in MISSING for cell in cells)
    may_be_prose = PurePath(source).suffix.lower() in (".txt", ".dat")
    is_wordy = separator == WHITESPACE and 2 * len(numbers) < filled
    if not sample or (may_be_prose and (is_wordy or 10 * len(with_numbers) < len(lines))):
        kind = NotARecordingError if may_be_prose else NoTableError
        raise kind(
            f"{source}: holds no table of numbers. Give a row a frame and a column a channel."
        )
    if stop - start > 1 and _is_header(lines, start, separator):
        start += 1
        sample = sample[1:]
    first, last = content[start][0][0], content[stop - 1][0][1]
    before, after = ([s for s in spans if s[0] <= first], [s for s in spans if s[1] >= last])
    if any(b[0] != a[1] + 1 for some in (before, after) for a, b in pairwise(some)):
        return None
    commas, dots = (sum(mark in cell for cell in numbers) for mark in ",.")
    above = [line for edges, line in every if edges[0] < first]
    number = text.count("\n", 0, first) + 1
    return Block(source, text, first, last, number, separator, ".,"[commas > dots], above, sample)


def is_comment(line: str) -> bool:
    """Whether a line is a comment. '#N/A', and a label such as '#1' before numbers, are cells."""
    if not line.lstrip().startswith(COMMENTS):
        return False
    return not (line[:8].lower().startswith(_SHEET_ERRORS) or _TAGGED_ROW.match(line))


def counts_columns(row: list[str]) -> bool:
    """Whether a row only numbers the columns: from 0, as pandas does, or from 1."""
    names = row[row[0] == "" :]
    first = int(len(names) > 2 and names[0] == "1")
    return len(names) > 1 and all(name == str(n) for n, name in enumerate(names, first))


def _without_empty_rows(text: str, start: int, stop: int) -> int:
    """Where the last line with a cell stops. A spreadsheet may leave a million rows after it."""
    for end in range(stop, start, -_STRIPE):
        begin = max(start, end - _STRIPE)
        if filled := len(text[begin:end].rstrip(",;\t \r\n")):
            line_end = text.find("\n", begin + filled, stop)
            return stop if line_end < 0 else line_end
    return start


def _sampled_lines(
    text: str, start: int, stop: int, head: int, tail: int, source: str
) -> list[tuple[int, int]]:
    """Where some lines start and stop: the first, the last, and some spread between."""

    def line_from(at: int) -> tuple[int, int]:
        end = text.find("\n", at, stop)
        end = stop if end < 0 else end
        if end - at > LONGEST_LINE:
            raise KinewarpError(
                f"{source}: has a line of more than {LONGEST_LINE:,} characters. "
                "Give a row for each frame."
            )
        return at, end

    spans = [line_from(start)]
    while len(spans) < head and spans[-1][1] < stop:
        spans.append(line_from(spans[-1][1] + 1))
    rest, end = spans[-1][1], stop
    starts: set[int] = set()
    while len(starts) < tail and (end := text.rfind("\n", rest, end)) >= 0:
        starts.add(end + 1)
    for index in range(rest, end, max(end - rest, 0) // _SPREAD + 1):
        starts.add(text.find("\n", index, stop) + 1)
    return spans + [line_from(at) for at in sorted(starts)]


def _extent(lines: list[str], separator: str, typical: list[list[str]]) -> tuple[int, int]:
    """The rows with numbers where ``typical`` rows have them, and the gaps around those."""
    width = max(map(len, typical), default=0)
    numeric = {i for i in range(width) if any(is_numeric(r[i]) for r in typical if i < len(r))}
    last = max(numeric, default=0)

    @cache
    def cells_of(index: int) -> list[str]:
        return split_line(lines[index], separator)

    @cache
    def judged(index: int) -> list[bool]:
        cells = (cell for i, cell in enumerate(cells_of(index)) if i in numeric)
        return [is_numeric(cell) for cell in cells if cell.lower() not in MISSING]

    def is_data(index: int) -> bool:
        return 2 * sum(judged(index)) > len(judged(index))

    def is_gap(index: int) -> bool:
        return not judged(index) and len(cells_of(index)) > last

    def is_footer(index: int) -> bool:
        cells = cells_of(index)
        sums_up = cells[0].lower() in _SUMMARIES and not lines[index - 1].startswith(cells[0])
        if sums_up or not any(cells):
            return True
        return not any(map(is_numeric, cells)) and not is_gap(index)

    stop = len(lines) if numeric else 0
    while stop and is_footer(stop - 1):
        stop -= 1
    for start in range(stop):
        following = range(start + 1, min(start + 3, stop))
        is_full = sum(judged(start)) == len(numeric) > 1
        if is_full or (is_data(start) and all(is_data(i) or is_gap(i) for i in following)):
            first = start
            while start and is_gap(start - 1):
                start -= 1
            if not start and (top := cells_of(0)[0])[:1].isalpha() and top.lower() not in MISSING:
                start = first  # a title, above a table with no header
            return (start, stop) if start <= max(_LONGEST_PREAMBLE, stop - start) else (0, 0)
    return 0, 0


def _digits_read(lines: list[str], separator: str) -> int:
    rows = [split_line(line, separator) for line in lines]
    cells = [c for row in rows for c in row if len(row) > 1 or separator == WHITESPACE]
    return sum(sum(map(str.isdigit, cell)) for cell in cells if is_numeric(cell))


def _is_header(lines: list[str], start: int, separator: str) -> bool:
    """Whether a first row that looks like numbers names the columns: '0,1,2' or 'time,1,2'."""
    row, below = (split_line(line, separator) for line in lines[start : start + 2])
    above = split_line(lines[start - 1], separator) if start else []
    if 2 * sum(map(bool, above)) > len(row):
        return False
    if role_by_name(row[0]) in (Role.TIME, Role.FRAME):
        return True
    if not counts_columns(row):
        return False
    if not all(cell.lstrip("-").isdigit() and len(cell) < 20 for cell in below):
        return True
    # Among whole numbers, only a row that the next does not resemble.
    steps = {int(b.lstrip("-")) - int(a or 0) for a, b in zip(row, below, strict=False)}
    return len(row) > 2 and max(steps) - min(steps) > 1
