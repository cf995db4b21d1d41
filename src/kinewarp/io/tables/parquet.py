"""Parquet tables, read as data frames are."""

from pathlib import Path
from typing import Any

from kinewarp.core.errors import MALFORMED, as_user_error
from kinewarp.core.extras import load_extra
from kinewarp.core.recording import Recording
from kinewarp.io.limits import check_expansion
from kinewarp.io.options import ReadOptions
from kinewarp.io.tables.shapes import frame_table, recordings_of


def read_parquet(path: Path, read_options: ReadOptions) -> list[Recording]:
    """The recordings in a Parquet file."""
    return recordings_of(frame_table(parquet_frame(path), str(path), read_options), read_options)


def parquet_frame(path: Path, most_rows: int | None = None) -> Any:
    """A Parquet file, or its first rows, as a data frame."""
    arrow, parquet = (load_extra(name, "parquet", path) for name in ("pyarrow", "pyarrow.parquet"))
    message = f"{path}: is damaged, or is not Parquet (<cause>). Save it again, or as CSV."
    with (
        as_user_error(message, arrow.ArrowException, *MALFORMED),
        parquet.ParquetFile(path) as file,
    ):
        check_expansion(path, 8 * file.metadata.num_rows * file.metadata.num_columns)
        first = next(file.iter_batches(most_rows), None) if most_rows else None
        return (file.read() if first is None else first).to_pandas()
