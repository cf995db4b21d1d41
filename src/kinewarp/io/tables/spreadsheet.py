"""Spreadsheets. Each sheet is read as the text that it would be saved as."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from kinewarp.core.errors import KinewarpError, NotARecordingError, some_of
from kinewarp.core.recording import Recording
from kinewarp.io.options import ReadOptions
from kinewarp.io.tables.delimited import read_recordings
from kinewarp.io.tables.numeric_block import NoTableError
from kinewarp.io.tables.sensor_export import merged_sensors
from kinewarp.io.zip_files import opened_zip, read_member

MOST_CELLS = 50_000_000  # of a sheet, which take the library over a gigabyte

_LONGEST_REMARKS = 30  # rows of a sheet that only describes a much longer one
_PHYPHOX_SHEETS = ("Metadata Device", "Metadata Time")
_ROW = re.compile(rb"""\sr\s*=\s*["'][A-Za-z]*0*(\d{4,10})""")
_REPEATS = re.compile(rb"""-repeated\s*=\s*["']\+?0*(\d{1,10})""")
_COLUMN = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{2,10})""")


def read_spreadsheet(path: Path, read_options: ReadOptions) -> list[Recording]:
    """A recording for each sheet that has a table, or one for a phyphox export."""
    sheets = sheets_of(path)
    if any(name in sheets for name in _PHYPHOX_SHEETS):
        files = {
            name: partial(str, text) for name, text in sheets.items() if name not in _PHYPHOX_SHEETS
        }
        return [merged_sensors(files, str(path), read_options)]
    rows = {name: text.count("\n") for name, text in sheets.items()}
    fewest = min(_LONGEST_REMARKS, max(rows.values(), default=0) / 4)
    recordings = {}
    for name in (name for name in sheets if rows[name] >= fewest):
        with suppress(NoTableError, NotARecordingError):
            source = f"{path}#{name}" if len(sheets) > 1 else str(path)
            recordings[name] = read_recordings(sheets[name], source, read_options)
    if not recordings:
        raise NotARecordingError(f"{path}: no sheet holds a recording. Give a row for each frame.")
    is_alone = len(recordings) == 1 < len(sheets)
    aside = [name for name in sheets if name not in recordings]
    notes = [f"sheets set aside: {some_of(aside)}"] * bool(aside)
    return [
        each.replace(
            name=each.name.replace(f"{path}#{name}", str(path)) if is_alone else each.name,
            notes=each.notes + notes,
        )
        for name, takes in recordings.items()
        for each in takes
    ]


def sheets_of(path: Path) -> dict[str, str]:
    """Each sheet that has any cell, as tab-separated text."""
    from python_calamine import CalamineWorkbook

    if path.name.startswith("~$"):
        raise NotARecordingError(f"{path}: only marks a workbook as open. Give the workbook.")
    if zipfile.is_zipfile(path):
        _refuse_vast_sheets(path)
    # Newer releases warn unless given an argument that older ones refuse.
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            book = CalamineWorkbook.from_filelike(file)
            sheets = {
                name: book.get_sheet_by_name(name).to_python(skip_empty_area=False)
                for name in book.sheet_names
            }
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in the Rust library is no Exception
            raise KinewarpError(
                f"{path}: is damaged, or needs a password ({error}). Save it again, or as CSV."
            ) from None
    return {name: _as_text(rows) for name, rows in sheets.items() if rows}


def _refuse_vast_sheets(path: Path) -> None:
    """Refuse a sheet with a very distant cell, since the library allocates all up to it."""
    with opened_zip(path) as archive:
        for member in archive.infolist():
            content = read_member(archive, member)
            rows, columns = _reach(content) if b"sheetData" in content else _open_reach(content)
            if rows * columns > MOST_CELLS:
                raise KinewarpError(
                    f"{path}: a sheet reaches row {rows:,} and column {columns:,}, which is "
                    f"over {MOST_CELLS:,} cells. Delete stray cells, or save it as CSV."
                )


def _reach(content: bytes) -> tuple[int, int]:
    """An upper bound on the rows and columns of an Excel sheet."""
    rows = max(map(int, set(_ROW.findall(content))), default=1000)
    return rows, max(map(_column_number, set(_COLUMN.findall(content))), default=26)


def _open_reach(content: bytes) -> tuple[int, int]:
    """The rows and columns of an OpenDocument file, counting repeats but not its padding."""
    rows = columns = 0
    for sheet in content.split(b"<table:table ")[1:]:
        above = last = 0
        for row in sheet.split(b"<table:table-row")[1:]:
            above += 1 + sum(map(int, _REPEATS.findall(row.partition(b">")[0])))
            if (end := row.rfind(b"office:value")) >= 0:
                cells = row[row.find(b">") : row.find(b">", end)]
                width = cells.count(b"<table:table-cell") + sum(map(int, _REPEATS.findall(cells)))
                last, columns = above, max(columns, width)
        rows += last
    return rows, columns


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**index for index, letter in enumerate(letters.upper()[::-1]))


def _as_text(rows: Sequence[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(_cells, rows))
    return text.getvalue()


def _cells(row: Sequence[object]) -> list[object]:
    """The cells for CSV: whole floats as integers, and text on one line."""
    return [
        (int(cell) if cell.is_integer() else cell)
        if isinstance(cell, float)
        else " ".join(str(cell).splitlines())
        for cell in row
    ]
