"""A folder of labelled recordings, open for review."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from kinewarp.core.errors import KinewarpError
from kinewarp.core.typing import Array, PathLike, Progress, no_progress
from kinewarp.evaluation.cross_validation import CrossValidation
from kinewarp.evaluation.held_out import HeldOut
from kinewarp.model.model import Model
from kinewarp.review import edits, locations, outputs, results
from kinewarp.review.editor import check_stretch
from kinewarp.review.explaining import Explanation, explain
from kinewarp.review.guesses import needs_predictions, with_guesses
from kinewarp.review.journal import WORK_FOLDER, Journal, is_review, write_state
from kinewarp.review.map_layout import map_positions
from kinewarp.review.outputs import MODEL_FILE, TABLE_FILE
from kinewarp.review.questions import choose_questions
from kinewarp.review.recordings import Recordings, relative_path
from kinewarp.review.records import NEW, Change, Mark, State, Stretch
from kinewarp.review.refitting import Learner
from kinewarp.review.renumbering import renumber_frames
from kinewarp.review.searching import Match, find_like
from kinewarp.review.starting import first_state
from kinewarp.review.table_edits import import_table_edits


class Review:
    """Label recordings with a model's help, or correct what ``kinewarp discover`` wrote.

    Segments go by their ``id``, groups by their name and recordings by their index in
    ``state.recordings``. An edit is on disk when its method returns. Each takes ``seen``, the
    ``state.revision`` that its author saw, and then refuses to overwrite a later edit.

    Args:
        folder: Where the review is kept.
        recordings: The files and folders of a new review, or where an old one's have moved to.
        labels, model: A label file or a model file that a new review starts from.
        progress: Is told of slow work.
        read_options: As for ``read``, for a new review. In an old one, ``fps`` gives a frame rate
            to the recordings that have none.
    """

    def __init__(
        self,
        folder: PathLike,
        recordings: PathLike | Iterable[PathLike] = (),
        *,
        labels: PathLike | None = None,
        model: PathLike | None = None,
        progress: Progress = no_progress,
        **read_options: Any,
    ) -> None:
        self.folder, self.progress = Path(folder), progress
        inputs = [recordings] if isinstance(recordings, str | os.PathLike) else list(recordings)
        if is_new := not is_review(self.folder):
            first = first_state(self.folder, inputs, read_options, labels, model, progress)
            write_state(self.folder, first)
        elif labels or model:
            raise KinewarpError(f"{folder}: already holds a review. Start in another folder.")
        self.journal = Journal(self.folder)
        if inputs and not is_new:
            self.journal.rewrite(lambda state: locations.relocated(state, inputs, self.folder))
        if fps := read_options.get("fps"):
            self.journal.rewrite(lambda state: locations.with_rate(state, fps))
        self._learner = Learner(Recordings(self.folder, self.state))
        self._asked: dict[int, Mark] = {}
        self._question_ids = count(-2, -1)
        if len(self.recordings.missing()) == len(self.recordings):
            self.recordings.recording(0)  # raises, and says what is missing
        import_table_edits(self.journal, self.recordings)
        renumber_frames(self.journal)

    @property
    def state(self) -> State:
        """The recordings, groups and segments (``state.live``) as they are now."""
        self.journal.refresh()
        return self.journal.state

    @property
    def learner(self) -> Learner:
        """The model and its predictions, cached for as long as the recordings stay the same."""
        if not self._learner.recordings.belong_to(state := self.state):
            self._learner = Learner(Recordings(self.folder, state))
        return self._learner

    @property
    def recordings(self) -> Recordings:
        """The recordings' files and values."""
        return self.learner.recordings

    def label(self, segments: Sequence[int], name: str, *, seen: int | None = None) -> Change:
        """Give segments a label, old or new. That confirms them."""
        return self.journal.edit(lambda s: edits.label(s, self._marks(s, segments), name), seen)

    def confirm(
        self, segments: Sequence[int], names: Sequence[str] = (), *, seen: int | None = None
    ) -> Change:
        """Confirm segments as they are. ``names`` are their labels as their reviewer saw them."""
        return self.journal.edit(lambda s: edits.confirm(s, self._marks(s, segments), names), seen)

    def delete(self, segments: Sequence[int], *, seen: int | None = None) -> Change:
        """Delete segments. The machine's become background, which no refit fills again."""
        return self.journal.edit(lambda s: edits.delete(s, self._marks(s, segments)), seen)

    def add(
        self,
        stretches: Sequence[Stretch],
        name: str | None = None,
        segments: Sequence[int] = (),
        *,
        seen: int | None = None,
    ) -> Change:
        """Make segments of (recording, start, stop), and label other ``segments`` in one step."""
        some = list(stretches)
        return self.journal.edit(lambda s: edits.add(s, some, name, self._marks(s, segments)), seen)

    def mark(
        self, stretch: Stretch, name: str, is_part: bool = False, *, seen: int | None = None
    ) -> Change:
        """Label a (recording, start, stop), over whatever is there. It may be part of a bout."""
        return self.journal.edit(lambda s: edits.mark_stretch(s, stretch, name, is_part), seen)

    def accept(self, stretch: Stretch, *, seen: int | None = None) -> Change:
        """Confirm all the guesses in a stretch, and mark the time between them ``nothing``."""
        return self.journal.edit(lambda s: edits.accept(s, stretch), seen)

    def resize(self, segment: int, start: int, stop: int, *, seen: int | None = None) -> Change:
        """Move a segment's edges. Guessed neighbours make room."""
        return self.journal.edit(
            lambda s: edits.resize(s, self._mark(s, segment), start, stop), seen
        )

    def split(self, segment: int, frame: int, *, seen: int | None = None) -> Change:
        """Cut a segment in two at a frame."""
        return self.journal.edit(lambda s: edits.split(s, self._mark(s, segment), frame), seen)

    def join(self, segments: Sequence[int], *, seen: int | None = None) -> Change:
        """Make one segment of several in a recording, labelled as the longest, confirmed first."""
        return self.journal.edit(lambda s: edits.join(s, self._marks(s, segments)), seen)

    def add_group(self, name: str, *, seen: int | None = None) -> Change:
        """Create a label before it has segments."""
        return self.journal.edit(lambda s: edits.add_group(s, name), seen)

    def set_key(self, group: str, key: int, *, seen: int | None = None) -> Change:
        """Choose the digit key that gives a label in the studio."""
        return self.journal.edit(lambda s: edits.set_key(s, group, key), seen)

    def rename(self, group: str, name: str, *, seen: int | None = None) -> Change:
        """Name a group. Giving it another group's name merges the two."""
        return self.journal.edit(lambda s: edits.rename(s, group, name), seen)

    def merge(self, groups: Sequence[str], into: str, *, seen: int | None = None) -> Change:
        """Move the segments of some groups into another."""
        return self.journal.edit(lambda s: edits.merge(s, groups, into), seen)

    def discard(self, group: str, *, seen: int | None = None) -> Change:
        """Delete a group, and make its segments background."""
        return self.journal.edit(lambda s: edits.discard(s, group), seen)

    def clear_unnamed(self, *, seen: int | None = None) -> Change:
        """Remove the discovered groups that nobody has named or confirmed."""
        return self.journal.edit(edits.clear_unnamed, seen)

    def split_group(self, group: str, *, seen: int | None = None) -> Change:
        """Divide a group in two by similarity. What was confirmed stays."""
        state = self.state
        leaving = self.learner.vectors.split_off(state.members(group), state, self.progress)
        return self.journal.edit(
            lambda s: edits.split_group(s, group, (m.id for m in leaving)), seen
        )

    def undo(self, *, seen: int | None = None) -> Change:
        """Take back the folder's last edit, whoever made it."""
        return self.journal.step("undo", seen)

    def redo(self, *, seen: int | None = None) -> Change:
        """Make the last undone edit again."""
        return self.journal.step("redo", seen)

    def drop_recordings(self, indices: Iterable[int]) -> Path:
        """Take recordings out for good, and return the copy of the table that still has them."""
        copy = outputs.free_path(self.folder / TABLE_FILE, "before-drop")

        def dropped(state: State) -> State:
            smaller = locations.without_recordings(state, indices)
            outputs.write_table(copy, state, self.recordings)
            return replace(smaller, fitted_at=-1)

        self.journal.rewrite(dropped)
        return copy

    def set_video(
        self, index: int, path: PathLike | None = None, offset: float | None = None
    ) -> None:
        """Give a recording a video, or the video's time in seconds at its first frame."""
        video = None if path is None else relative_path(Path(path), self.folder)
        self.journal.rewrite(lambda state: locations.with_video(state, index, video, offset))

    def refit(self) -> int:
        """Learn from the edits, guess all the rest anew, and count the guesses that changed."""
        before = self.state
        if before.fitted_at == before.revision:
            return 0
        # Train on the marks and predict every recording; then replace the guesses, in the latest
        # state, since edits may have come meanwhile.
        fit = self.learner.fit(before, self.progress) if needs_predictions(before) else None
        self.journal.update_guesses(lambda state: with_guesses(state, before, fit))
        old = {mark.id: mark.group for mark in before.live}
        return sum(old.get(m.id, -1) != m.group for m in self.journal.state.live if m.is_open)

    def questions(self, count: int = 20) -> list[Mark]:
        """After a refit, the stretches whose labels would teach most, best first.

        Each is an unconfirmed segment, a part of one, or blank time. ``label``, ``confirm`` and
        ``delete`` take its ``id``.
        """
        self.refit()
        fit = self.learner.fit(self.state, self.progress)
        marks = choose_questions(self.state, fit, count, self.progress)
        marks = [m._replace(id=next(self._question_ids)) if m.id < 0 else m for m in marks]
        self._asked |= {mark.id: mark for mark in marks}
        return marks

    def examples(self, group: str) -> list[Mark]:
        """A group's segments, the most typical first."""
        state = self.state
        return self.learner.vectors.typical_first(state.members(group), state, self.progress)

    def map(self) -> tuple[list[Mark], Array]:
        """The segments, and a position in the plane for each. Like ones lie together."""
        state = self.state
        marks = [mark for mark in state.live if mark.group is None or state.is_action(mark)]
        entry = self.folder / WORK_FOLDER / "map.entry"
        return marks, map_positions(entry, marks, self.learner.vectors, state, self.progress)

    def find_like(self, recording: int, start: int, stop: int, count: int = 24) -> list[Match]:
        """The unconfirmed stretches of all recordings that are most like this one, best first."""
        check_stretch(state := self.state, recording, start, stop)
        query = Mark(NEW, recording, start, stop)
        return find_like(query, state, self.learner, count, self.progress)

    def why(self, segment: int | Stretch) -> Explanation:
        """A segment's nearest examples, aligned in time, and the joints that differ most."""
        state = self.state
        if not isinstance(segment, tuple):
            return explain(self._mark(state, segment), state, self.learner, self.progress)
        check_stretch(state, *segment)
        return explain(Mark(NEW, *segment), state, self.learner, self.progress)

    def tallies(self) -> list[results.Tally]:
        """Counts and durations for each label."""
        return results.tallies(self.state, self.recordings)

    def frame_f1(self) -> HeldOut:
        """Each label's frame F1 on confirmed time that the model did not learn from."""
        return results.held_out(self.state, self.recordings, self.progress)

    def accuracy(self, *, confirmed_only: bool = True) -> CrossValidation:
        """Cross-validate. On all segments, that tells how consistent labels are, not how true."""
        return results.accuracy(self.state, self.recordings, confirmed_only, self.progress)

    def model(self) -> Model:
        """The model that a refit guesses with, and that model.kw holds."""
        if (model := self.learner.train(self.state, self.progress)) is None:
            raise KinewarpError("No action has a label, so there is nothing to learn. Label some.")
        return model

    def export(self, name: str) -> tuple[str, bytes]:
        """A file's name and content, in one of the formats of ``convert``, or ``model``."""
        if name == "model":
            return MODEL_FILE, self.model().to_bytes()
        return outputs.exported(name, self.state, self.recordings)

    def save(self, *, force: bool = False) -> None:
        """Refit, and write segments.csv, model.kw and report.html. Edits need no saving."""
        self.refit()
        state = self.state
        model = self.learner.train(state, self.progress)
        errors = outputs.write_all(state, model, self.recordings, self.progress, force)
        self.journal.save(state, with_outputs=not errors)
        if errors:
            raise KinewarpError("\n".join(errors))

    def save_table(self) -> None:
        """Write only segments.csv, with the guesses as they are."""
        outputs.write_table(self.folder / TABLE_FILE, self.state, self.recordings)

    def _marks(self, state: State, numbers: Iterable[int]) -> list[Mark]:
        return [self._mark(state, number) for number in dict.fromkeys(numbers)]

    def _mark(self, state: State, number: int) -> Mark:
        """The live mark with an id, or else a new mark for the question that had this id."""
        if number in self._asked and not (number in state.marks and state.marks[number].is_live):
            asked = self._asked[number]
            return asked._replace(
                id=NEW, group=asked.group if asked.group in state.groups else None
            )
        return state.mark(number)
