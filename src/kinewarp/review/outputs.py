"""Writing a review's table, model and report into its folder, and making its downloads."""

from collections.abc import Callable
from itertools import count
from pathlib import Path

from kinewarp.core.errors import KinewarpError, warn
from kinewarp.core.typing import Progress
from kinewarp.io.exporting import export_download
from kinewarp.io.label_files.timeline import timelines_of
from kinewarp.io.output import check_replaceable, write_file
from kinewarp.io.segment_table import write_segments
from kinewarp.model.model import Model
from kinewarp.report.page import write_segment_report
from kinewarp.review.recordings import Recordings
from kinewarp.review.records import State

TABLE_FILE, REPORT_FILE, MODEL_FILE = "segments.csv", "report.html", "model.kw"

_MOST_CLIP_VALUES = 100_000_000  # in one download, which is built in memory


def is_untouched(path: Path) -> bool:
    """Whether an output is absent, or just as Kinewarp wrote it."""
    try:
        check_replaceable(path, kind="segments" if path.suffix == ".csv" else "")
    except KinewarpError:
        return False
    return True


def free_path(path: Path, ending: str) -> Path:
    """The first of ``NAME-ENDING-1``, ``NAME-ENDING-2`` and so on that is no file yet."""
    paths = (path.with_stem(f"{path.stem}-{ending}-{number}") for number in count(1))
    return next(each for each in paths if not each.exists())


def keep_a_copy(path: Path, remark: str = "") -> None:
    """Back up a table that a person edited, since it may hold more than a review does."""
    write_file(copy := free_path(path, "by-hand"), path.read_bytes())
    message = f"{path}: was edited by hand. That version is kept as {copy.name}. {remark}"
    warn(message.strip())


def write_all(
    state: State, model: Model | None, recordings: Recordings, progress: Progress, force: bool
) -> list[str]:
    """Write the table, the model and the report, and return a message for each that fails."""
    folder, errors = recordings.folder, []
    writers: list[Callable[[], None]] = [
        lambda: write_table(folder / TABLE_FILE, state, recordings, force=force),
        lambda: _write_model(folder / MODEL_FILE, model, force),
        lambda: _write_report(folder / REPORT_FILE, state, recordings, force),
    ]
    for write in writers:
        progress("Writing files", 0, 1)
        try:
            write()
        except KinewarpError as error:
            errors.append(str(error))
    return errors


def write_table(path: Path, state: State, recordings: Recordings, *, force: bool = False) -> None:
    """Write the segments table."""
    write_segments(_replaceable(path, force), recordings.all_lazy(), state.segments(), force=force)


def exported(name: str, state: State, recordings: Recordings) -> tuple[str, bytes]:
    """A download's name and content. Clips come from the recordings that can be read."""
    indices, segments = list(range(len(recordings))), state.segments()
    if name == "clips":
        indices = recordings.readable()
        if sum(mark.length for mark in state.live) * len(state.channels) > _MOST_CLIP_VALUES:
            raise KinewarpError(
                "These clips are too many for one download. Write them with: kinewarp convert "
                f"RECORDINGS --labels {recordings.folder / TABLE_FILE} --to clips -o FOLDER"
            )
    chosen = [recordings.lazy(index) for index in indices]
    return export_download(name, timelines_of(chosen, [segments[n] for n in indices]))


def _write_model(path: Path, model: Model | None, force: bool) -> None:
    if model:
        model.save(_replaceable(path, force), force=force)
    elif is_untouched(path):
        path.unlink(missing_ok=True)  # it knows labels that the review no longer has


def _write_report(path: Path, state: State, recordings: Recordings, force: bool) -> None:
    indices, segments = recordings.readable(), state.segments()
    videos = {
        state.recordings[index].name: (video, state.recordings[index].video_offset)
        for index in indices
        if (video := recordings.video(index))
    }
    write_segment_report(
        _replaceable(path, force),
        [recordings.lazy(index) for index in indices],
        [segments[index] for index in indices],
        title=state.title,
        videos=videos,
        force=force,
    )


def _replaceable(path: Path, force: bool) -> Path:
    if not (force or is_untouched(path)):
        raise KinewarpError(
            f"{path}: was edited or written elsewhere, so it is left alone and lacks the latest "
            "edits. Move it away, and the next edit writes a new one."
        )
    return path
