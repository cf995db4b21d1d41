"""Generated recordings as ordinary files, for the demo."""

from pathlib import Path

from kinewarp.core.recording import Recording
from kinewarp.datasets.generator import generate
from kinewarp.io.output import write_file
from kinewarp.io.recording_writers import as_csv
from kinewarp.io.segment_table import write_segments

PEOPLE = 8
NEW_PEOPLE = 4


def write_demo_files(folder: Path, *, force: bool = False) -> None:
    """Write unlabelled recordings, a clip of each action, new recordings, and the truth."""
    for name, seeds in (("recordings", range(PEOPLE)), ("new", range(PEOPLE, PEOPLE + NEW_PEOPLE))):
        recordings = [generate(seed=seed) for seed in seeds]
        for recording in recordings:
            write_file(
                folder / name / f"{recording.name}.csv", _rounded_csv(recording), force=force
            )
        truth = [recording.annotations for recording in recordings]
        write_segments(folder / f"{name}_truth.csv", recordings, truth, force=force)
    teacher = generate(6, seed=PEOPLE + NEW_PEOPLE)
    for segment in teacher.annotations:
        path = folder / "examples" / str(segment.label) / f"{teacher.name}.csv"
        write_file(path, _rounded_csv(teacher[segment]), force=force)


def _rounded_csv(recording: Recording) -> bytes:
    """As a tracker would write it: four decimals, and no labels."""
    return as_csv(recording.replace(values=recording.values.astype(float).round(4), annotations=()))
