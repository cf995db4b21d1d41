"""Parquet tables, read as data frames are."""

from pathlib import Path

from kinewarp.core.errors import KinewarpError
from kinewarp.core.extras import load_extra
from kinewarp.core.recording import Recording
from kinewarp.io.limits import check_expansion
from kinewarp.io.options import ReadOptions
from kinewarp.io.tables.shapes import frame_table, recordings_of


def read_parquet(path: Path, read_options: ReadOptions) -> list[Recording]:
    """The recordings in a Parquet file."""
    arrow, parquet = (load_extra(name, "parquet", path) for name in ("pyarrow", "pyarrow.parquet"))
    try:
        with parquet.ParquetFile(path) as file:
            check_expansion(path, 8 * file.metadata.num_rows * file.metadata.num_columns)
            frame = file.read().to_pandas()
    except KinewarpError:
        raise
    except (arrow.ArrowException, ValueError, KeyError, TypeError) as error:
        raise KinewarpError(
            f"{path}: is damaged, or is not Parquet ({error}). Save it again, or as CSV."
        ) from None
    return recordings_of(frame_table(frame, str(path), read_options), read_options)
