"""Generated recordings as ordinary files, for the demo."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.datasets import animals, wearables
from kinewarp.datasets.generator import generate, generate_workout
from kinewarp.io.output import write_file
from kinewarp.io.recording_writers import as_csv
from kinewarp.io.segment_table import write_segments

PEOPLE = 8  # enough for discovery to find each action, and quick to write
NEW_PEOPLE = 4  # kept apart, to try the model on
_ANIMAL_SECONDS, _WATCH_SECONDS = 120, 180  # enough for a few bouts of each behaviour


def write_demo_files(folder: Path, *, force: bool = False) -> None:
    """Write unlabelled recordings, a clip of each action, new recordings, and the truth."""

    def write(name: str, content: bytes) -> None:
        write_file(folder / name, content, kind="example", force=force)

    for name, seeds in (("recordings", range(PEOPLE)), ("new", range(PEOPLE, PEOPLE + NEW_PEOPLE))):
        recordings = [generate(seed=seed) for seed in seeds]
        for recording in recordings:
            write(f"{name}/{recording.name}.csv", _rounded_csv(recording))
        truth = [recording.annotations for recording in recordings]
        write_segments(folder / f"{name}_truth.csv", recordings, truth, force=force)
    teacher = generate(6, seed=PEOPLE + NEW_PEOPLE)
    for segment in teacher.annotations:
        write(f"examples/{segment.label}/{teacher.name}.csv", _rounded_csv(teacher[segment]))
    marked = generate_workout(3, seed=20)
    write("workout/marked.csv", _rounded_csv(marked, marked.annotations))
    write("workout/new.csv", _rounded_csv(generate_workout(2, seed=21)))
    for name, text in _lab_files():
        write(name, text.encode())


def _lab_files() -> Iterator[tuple[str, str]]:
    """Two sessions of a pair of rats, a mouse with two raters, and two wearers of a watch."""
    for number in (1, 2):
        rats = animals.generate_rodents(_ANIMAL_SECONDS, is_pair=True, seed=number)
        yield (
            f"rats/day{number}/pair{number}{animals.SCORER}.csv",
            animals.deeplabcut_csv(rats, number),
        )
        yield f"rats/day{number}/pair{number}_annot.txt", animals.annotator_text(rats)
        watch = wearables.generate_watch(_WATCH_SECONDS, seed=number)
        yield f"watch/wearer{number}.csv", wearables.watch_csv(watch)
    mouse = animals.generate_rodents(_ANIMAL_SECONDS, is_pair=False, seed=0)
    yield f"open_field/mouse1{animals.SCORER}.csv", animals.deeplabcut_csv(mouse, 0)
    yield "open_field/raters.csv", animals.raters_csv(mouse, "mouse1.mp4", 0)


def _rounded_csv(recording: Recording, marks: Sequence[Segment] = ()) -> bytes:
    """As a tracker would write it: four decimals, and no labels but ``marks``."""
    return as_csv(
        recording.replace(values=recording.values.astype(float).round(4), annotations=marks)
    )
