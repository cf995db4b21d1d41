"""A discovery's folder, open for review."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from kinewarp.core.typing import Array, PathLike, Progress, no_progress
from kinewarp.evaluation.cross_validation import CrossValidation
from kinewarp.model.model import Model
from kinewarp.review import adoption, edits, outputs, results
from kinewarp.review.assistant import Assistant, Opinion
from kinewarp.review.explaining import Explanation, explain
from kinewarp.review.outputs import MODEL_FILE, TABLE_FILE
from kinewarp.review.records import Change, Mark, State
from kinewarp.review.searching import Match, find_like
from kinewarp.review.shelf import Shelf
from kinewarp.review.similarity import SimilarityIndex


class Review:
    """Name, correct and retrain what ``kinewarp discover`` wrote to a folder.

    Segments go by their ``id``, groups by their name and recordings by their place in
    ``state.recordings``. An edit is on disk when its method returns. Each takes ``seen``, the
    ``state.revision`` that its author saw, and then refuses to overwrite a later edit.

    Args:
        recordings: Where the recordings are, for a folder that does not say or after they moved.
        progress: Told of slow work, such as the first comparison of all the segments.
        read_options: With ``recordings``, the options that they were read with, as for ``read``.
            ``fps`` alone gives a frame rate to recordings that have none.
    """

    def __init__(
        self,
        folder: PathLike,
        recordings: PathLike | Iterable[PathLike] = (),
        *,
        progress: Progress = no_progress,
        **read_options: Any,
    ) -> None:
        self.folder, self.progress = Path(folder), progress
        self.store = adoption.open_store(self.folder, recordings, read_options, progress)
        self._open(self.store.state)
        if len(self._shelf.missing()) == len(self._shelf.origins):
            self._shelf.recording(0)  # says what is missing
        adoption.take_over_table(self.store, self._shelf)

    @property
    def state(self) -> State:
        """The recordings, groups and segments (``state.live``) as they are now."""
        self.store.refresh()
        return self.store.state

    @property
    def shelf(self) -> Shelf:
        """The recordings' values."""
        return self._parts()[0]

    def label(self, segments: Iterable[int], name: str, *, seen: int | None = None) -> Change:
        """Give segments a label, old or new. That confirms them."""
        return self._edit(seen, edits.label, segments, name)

    def confirm(
        self, segments: Iterable[int], names: Sequence[str] = (), *, seen: int | None = None
    ) -> Change:
        """Vouch for segments as they are. ``names`` are their labels as their reviewer saw them."""
        return self._edit(seen, edits.confirm, segments, names)

    def delete(self, segments: Iterable[int], *, seen: int | None = None) -> Change:
        """Delete segments. No refit or later discovery brings them back."""
        return self._edit(seen, edits.delete, segments)

    def add(
        self,
        stretches: Iterable[edits.Stretch],
        name: str | None = None,
        segments: Iterable[int] = (),
        *,
        seen: int | None = None,
    ) -> Change:
        """Make segments of (recording, start, stop), and label other ``segments`` in one step."""
        return self._edit(seen, edits.add, stretches, name, segments)

    def resize(self, segment: int, start: int, stop: int, *, seen: int | None = None) -> Change:
        """Move a segment's edges. Unconfirmed neighbours make room."""
        return self._edit(seen, edits.resize, segment, start, stop)

    def split(self, segment: int, frame: int, *, seen: int | None = None) -> Change:
        """Cut a segment in two at a frame."""
        return self._edit(seen, edits.split, segment, frame)

    def join(self, segments: Iterable[int], *, seen: int | None = None) -> Change:
        """Make one segment of several in a recording, labelled as the longest, confirmed first."""
        return self._edit(seen, edits.join, segments)

    def rename(self, group: str, name: str, *, seen: int | None = None) -> Change:
        """Name a group. Giving it another group's name merges the two."""
        return self._edit(seen, edits.rename, group, name)

    def merge(self, groups: Iterable[str], into: str, *, seen: int | None = None) -> Change:
        """Move the segments of some groups into another."""
        return self._edit(seen, edits.merge, groups, into)

    def discard(self, group: str, *, seen: int | None = None) -> Change:
        """Delete a group and its segments."""
        return self._edit(seen, edits.discard, group)

    def split_group(self, group: str, *, seen: int | None = None) -> Change:
        """Divide a group in two by likeness. What was confirmed stays."""
        opinion = self.opinion()
        leaving = opinion.odd_half(opinion.state.members(group))
        return self._edit(seen, edits.split_group, group, [mark.id for mark in leaving])

    def undo(self, *, seen: int | None = None) -> Change:
        """Take back the folder's last edit, whoever made it."""
        return self.store.step("undo", seen)

    def redo(self, *, seen: int | None = None) -> Change:
        """Make the last undone edit again."""
        return self.store.step("redo", seen)

    def refit(self) -> int:
        """Learn from what is confirmed, relabel the rest, and count the labels that changed."""
        before = self.state
        after = self.opinion().state
        return sum(after.marks.get(m.id, m).group != m.group for m in before.live)

    def opinion(self) -> Opinion:
        """Refit if anything changed."""
        state = self.state
        opinion = self._parts()[1].opinion(state, self.progress)
        self.store.suggest(opinion.state, state)
        return opinion

    @property
    def latest_opinion(self) -> Opinion | None:
        """The last refit, if there has been one. It may be out of date."""
        return self._parts()[1].latest

    def questions(self, count: int = 20) -> list[Mark]:
        """After a refit, the unconfirmed segments that the model is least sure of."""
        return self.opinion().questions()[:count]

    def examples(self, group: str) -> list[Mark]:
        """A group's segments, the most typical first."""
        opinion = self.opinion()
        number = opinion.state.group(group).id
        return [mark for mark in opinion.most_typical_first() if mark.group == number]

    def map(self) -> tuple[list[Mark], Array]:
        """The segments, and a position in the plane for each. Like ones lie together."""
        opinion = self.opinion()
        return opinion.state.live, self._likeness().map(opinion.vectors)

    def find_like(self, recording: int, start: int, stop: int, count: int = 24) -> list[Match]:
        """The stretches of all recordings that are most like this one, best first."""
        edits.check_stretch(self.state, recording, start, stop)
        query, opinion = Mark(-1, recording, start, stop), self.opinion()
        return find_like(query, opinion, self._likeness(), self.shelf, count, self.progress)

    def why(self, segment: int) -> Explanation:
        """A segment's nearest examples, aligned in time, and the joints that decided."""
        opinion = self.opinion()
        return explain(opinion.state.mark(segment), opinion, self._likeness(), self.shelf)

    def tallies(self) -> list[results.Tally]:
        """Counts and durations for each label."""
        return results.tallies(self.state, self.shelf)

    def accuracy(self, *, confirmed_only: bool = True) -> CrossValidation:
        """Cross-validate. On all segments, that tells how consistent labels are, not how true."""
        return results.accuracy(self.state, self.shelf, confirmed_only, self.progress)

    def model(self) -> Model:
        """Train a model on the labels as they are now."""
        return outputs.trained_model(self.state, self.shelf, self.progress)

    def export(self, name: str) -> tuple[str, bytes]:
        """A file's name and content, in one of the formats of ``convert``, or ``model``."""
        if name == "model":
            return MODEL_FILE, self.model().to_bytes()
        return outputs.exported(name, self.state, self.shelf)

    def save_table(self) -> None:
        """Bring segments.csv up to date, and keep the machine's latest labels."""
        self.store.save()
        outputs.write_table(outputs.replaceable(self.folder / TABLE_FILE), self.state, self.shelf)

    def save_model(self) -> None:
        """Bring model.kw up to date."""
        self.model().save(outputs.replaceable(self.folder / MODEL_FILE))

    def save(self) -> None:
        """Write segments.csv and model.kw. The edits themselves need no saving."""
        self.save_table()
        self.save_model()

    def _edit(self, seen: int | None, edit: Callable[..., Change], *arguments: Any) -> Change:
        return self.store.edit(lambda state: edit(state, *arguments), seen)

    def _likeness(self) -> SimilarityIndex:
        return self._parts()[1].likeness(self.state, self.progress)

    def _parts(self) -> tuple[Shelf, Assistant]:
        state = self.state
        if (state.recordings, tuple(state.channels)) != (
            self._shelf.origins,
            self._shelf.layout.channels,
        ):
            self._open(state)  # another process discovered into the folder
        return self._shelf, self._assistant

    def _open(self, state: State) -> None:
        self._shelf = Shelf(self.folder, state)
        self._assistant = Assistant(self._shelf)
