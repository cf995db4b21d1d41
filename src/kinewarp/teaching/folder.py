"""An examples folder that is edited in place. No edit deletes a file, so each can be undone."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import numpy as np

from kinewarp.core.errors import KinewarpError, KinewarpWarning, NotARecordingError, some_of
from kinewarp.core.layout import layout_of
from kinewarp.core.matching import match_channels, shared_layout
from kinewarp.core.recording import Recording
from kinewarp.io.label_files.names import text_of
from kinewarp.io.options import ReadOptions
from kinewarp.io.output import check_replaceable
from kinewarp.io.pose import pose_of
from kinewarp.io.reading import find_sources, read, read_source
from kinewarp.model.model import load
from kinewarp.model.takes import checked_label, label_folder, save_example
from kinewarp.teaching import strokes

MODEL_NAME = "model.kw"
DELETED = ".deleted"  # hidden, so that train passes over it


@dataclass(frozen=True)
class Example:
    """A labelled clip and its file."""

    id: int
    label: str
    path: Path
    clip: Recording
    order: int
    """Its sort key. A trimmed example keeps that of the whole one."""
    is_deleted: bool = False


class ExampleFolder:
    """The clips in ``path/LABEL/``, as ``train`` reads them.

    Attributes:
        problems: A message for each file that could not be read.
    """

    def __init__(self, path: Path, read_options: ReadOptions) -> None:
        check_replaceable(path / MODEL_NAME, force=True)
        self.path, self.problems = path, list[str]()
        self._all: dict[int, Example] = {}
        self._ids = count(1)
        self._history: list[list[Example]] = []  # the examples as they were before each edit
        found = [(each, s) for each in path.glob("[!.]*/") for s in find_sources(each).sources]
        for folder, source in sorted(found, key=lambda pair: pair[1].path.stat().st_mtime):
            for outcome in read_source(source, read_options):
                if isinstance(outcome, Recording):
                    self._list(text_of(folder.name), source.path, outcome)
                elif not isinstance(outcome, NotARecordingError):
                    self.problems.append(str(outcome))

    @property
    def examples(self) -> list[Example]:
        """The examples that are not deleted, oldest first."""
        kept = (each for each in self._all.values() if not each.is_deleted)
        return sorted(kept, key=lambda each: each.order)

    @property
    def can_undo(self) -> bool:
        """Whether there is an edit to take back."""
        return bool(self._history)

    @property
    def usual_source(self) -> str:
        """What the examples came from, where their channels tell: draw, body or hands."""
        layouts = [each.clip.layout for each in self.examples[:1]]
        is_drawn = any(layout.channels == strokes.CHANNELS for layout in layouts)
        return "draw" if is_drawn else "".join(pose_of(layout) or "" for layout in layouts)

    def __getitem__(self, number: int) -> Example:
        if number not in self._all or self._all[number].is_deleted:
            raise KinewarpError("That example is no longer there.")
        return self._all[number]

    def label_of(self, number: int | None) -> str | None:
        """An example's label; None if there is no such example now."""
        example = self._all.get(number or 0)
        return example.label if example and not example.is_deleted else None

    def check_channels(self, channels: Sequence[str]) -> None:
        """Raise unless a source with these channels can be learned along with the examples."""
        for example in self.examples[:1]:
            wanted, given = example.clip.layout, layout_of(tuple(channels))
            try:
                match_channels(shared_layout(wanted, given), given, "")
            except KinewarpError:
                raise KinewarpError(
                    f"The examples in {self.path} have other channels than this source "
                    f"({some_of(wanted.part_names, 3)}). Use their source, or teach a new folder."
                ) from None

    def check_model(self) -> None:
        """Raise if the folder holds a model of something else, which a refit would replace."""
        path = self.path / MODEL_NAME
        labels = {text_of(folder.name) for folder in self.path.glob("*/")}
        with warnings.catch_warnings(action="ignore", category=KinewarpWarning):  # of an old model
            is_foreign = path.exists() and not labels & set(map(str, load(path).labels))
        if is_foreign:
            raise KinewarpError(
                f"{path}: was not learned from this folder's examples, and would be replaced. "
                "Move it away, or teach in a new folder."
            )

    def with_usual_case(self, label: str) -> str:
        """A label in the letter case that the folder already has for it."""
        label = checked_label(label)
        same = (each.label for each in self.examples if each.label.casefold() == label.casefold())
        return next(same, label)

    def add(self, label: str, clip: Recording) -> Example:
        """Save a new example."""
        example = self._write(self.with_usual_case(label), clip)
        self._history.append([replace(example, is_deleted=True)])
        return example

    def withdraw(self, example: Example) -> None:
        """Erase an example that ``add`` has just saved, for a better cut of the same frames."""
        example.path.unlink(missing_ok=True)
        del self._all[example.id]
        self._history = [edit for edit in self._history if edit[0].id != example.id]

    def trim(self, number: int, start: int, stop: int) -> None:
        """Keep only some frames of an example. What is left of a stroke is scaled anew."""
        (old,) = self._whole_files([number])
        if not 0 <= start < stop - 1 < len(old.clip):
            raise KinewarpError(f"Keep at least two of the example's {len(old.clip)} frames.")
        clip = old.clip[start:stop]
        if clip.channels == strokes.CHANNELS:
            clip = strokes.stroke_recording(clip.values) or clip
        new = self._write(old.label, clip)
        self._all[new.id] = replace(new, order=old.order)
        self._history.append([replace(new, is_deleted=True), old])
        self._move([replace(old, is_deleted=True)])

    def delete(self, numbers: Sequence[int]) -> None:
        """Move examples to the hidden folder of deleted ones."""
        self._history.append(examples := self._whole_files(numbers))
        self._move(replace(each, is_deleted=True) for each in examples)

    def relabel(self, numbers: Sequence[int], label: str) -> None:
        """Move examples to another label's folder."""
        label = self.with_usual_case(label)
        self._history.append(examples := self._whole_files(numbers))
        self._move(replace(each, label=label) for each in examples if each.label != label)

    def undo(self) -> None:
        """Take back the latest edit."""
        if self._history:
            self._move(self._history[-1])
            self._history.pop()

    def _list(self, label: str, path: Path, clip: Recording) -> Example:
        number = next(self._ids)
        self._all[number] = Example(number, label, path, clip, number)
        return self._all[number]

    def _write(self, label: str, clip: Recording) -> Example:
        """The clip is read back, so that the model learns just what ``train`` would."""
        if np.count_nonzero(np.isfinite(clip.values).any(axis=1)) < 2:
            raise KinewarpError(
                "Nothing was tracked in those frames, so they cannot be an example."
            )
        path = save_example(label_folder(self.path, label), clip)
        return self._list(label, path, read(path))

    def _whole_files(self, numbers: Sequence[int]) -> list[Example]:
        examples = [self[number] for number in dict.fromkeys(numbers)]
        if not examples:
            raise KinewarpError("No example is chosen.")
        paths = {each.path for each in examples}
        if shared := [e.path for e in self.examples if e.path in paths and e.id not in numbers]:
            raise KinewarpError(
                f"{shared[0]}: holds several examples, so one cannot be changed alone. "
                "Split it with 'kinewarp convert --to clips'."
            )
        return examples

    def _move(self, wanted: Iterable[Example]) -> None:
        """Give examples another label or state, and move their files to match."""
        moved: dict[Path, Path] = {}
        for example in wanted:
            old = self._all[example.id].path
            if old not in moved:
                root = self.path / DELETED if example.is_deleted else self.path
                moved[old] = _move_file(old, label_folder(root, example.label))
            self._all[example.id] = replace(example, path=moved[old])


def _move_file(path: Path, folder: Path) -> Path:
    """Move a file into a folder, under a name that is free there."""
    names = (f"{path.stem}{f'-{n}' * (n > 1)}{path.suffix}" for n in count(1))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return path.rename(next(folder / name for name in names if not (folder / name).exists()))
    except OSError as error:
        raise KinewarpError(
            f"{path}: cannot be moved ({error.strerror}). Check the folder, and start again."
        ) from None
