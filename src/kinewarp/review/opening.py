"""What ``kinewarp studio`` does before and while its page opens."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from kinewarp.core.errors import KinewarpError, counted
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Progress
from kinewarp.io.options import ReadOptions
from kinewarp.io.reading import Collection
from kinewarp.review.adding import with_new_recordings
from kinewarp.review.folder import with_discovery
from kinewarp.review.journal import Journal, is_review, write_state
from kinewarp.review.locations import with_inputs, with_video_rates
from kinewarp.review.recordings import absolute_path, fingerprint, given_options, relative_path
from kinewarp.review.records import State
from kinewarp.review.review import Review
from kinewarp.review.starting import (
    Tell,
    blank_state,
    first_state,
    has_outputs,
    read_into,
    sources_outside,
)
from kinewarp.review.table_edits import import_table_edits
from kinewarp.store.corpus import warn_of_skipped

INNER_FOLDER = "kinewarp-studio"


@dataclass(frozen=True)
class Opening:
    """A request to open a review.

    Attributes:
        target: A review's folder, or recordings.
        output: Where to keep the review of recordings; by default inside or beside them.
        recordings: Where a review's recordings are, if it does not say or they have moved.
        labels, model: Files that a new review starts from.
        videos: A folder with the recordings' videos.
        discovers: Whether recordings with no labels get discovered groups.
    """

    target: Path
    output: Path | None = None
    recordings: Sequence[Path] = ()
    labels: Path | None = None
    model: Path | None = None
    videos: Path | None = None
    discovers: bool = True
    read_options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def names_review(self) -> bool:
        """Whether the target is a review's folder, and not recordings."""
        return is_review(self.target) or has_outputs(self.target)

    @property
    def folder(self) -> Path:
        """Where the review is kept."""
        if self.names_review:
            return self.target
        if self.target.is_file():
            return self.output or self.target.with_name(f"{self.target.stem}-studio")
        return self.output or self.target / INNER_FOLDER

    def check(self) -> None:
        """Raise now whatever can be told without reading the recordings."""
        for path in filter(None, (self.target, self.model, self.videos, *self.recordings)):
            if not path.exists():
                raise KinewarpError(f"{path}: no such folder or file. Check the path.")
        is_kept = self.names_review or (self._state and self._state.is_reviewed)
        if self._has_new_start and (is_kept or (has_outputs(self.folder) and not self._state)):
            raise KinewarpError(
                f"{self.folder}: already holds a review, and --labels and --model start a new one. "
                "Leave them out to go on with it, or give another folder with -o."
            )

    def open(self, progress: Progress, tell: Tell = warn_of_skipped) -> Review:
        """Open or start the review, and add the recordings that have arrived since."""
        folder, sources = self.folder, [] if self.names_review else [self.target]
        if sources and (not self._state or self._has_new_start):
            options = self.read_options
            fresh = first_state(folder, sources, options, self.labels, self.model, progress, tell)
            if self._state:
                Journal(folder).rewrite(
                    lambda old: old if old.is_reviewed else fresh.in_place_of(old)
                )
            else:
                write_state(folder, fresh)
        if is_review(folder):
            Journal(folder).rewrite(lambda state: self._remembered(state, sources))
        review = Review(folder, self.recordings, progress=progress, **self.read_options)
        self._add_new_recordings(review, progress, tell)
        review.journal.rewrite(lambda state: with_video_rates(state, review.recordings))
        return review

    @cached_property
    def _state(self) -> State | None:
        """The review as it was before this opening, if there was one."""
        return Journal(self.folder).state if is_review(self.folder) else None

    @property
    def _has_new_start(self) -> bool:
        """Whether labels or a model are given that the review did not already start from."""
        known = self._state.passed_over if self._state else {}
        paths = filter(None, (self.labels, self.model))
        return any(known.get(relative_path(p, self.folder)) != fingerprint(p) for p in paths)

    def _remembered(self, state: State, sources: list[Path]) -> State:
        videos = relative_path(self.videos, self.folder) if self.videos else state.videos
        return replace(with_inputs(state, sources, self.folder), videos=videos)

    def _add_new_recordings(self, review: Review, progress: Progress, tell: Tell) -> None:
        state, folder = review.state, review.folder
        if not (collection := _new_files(state, folder)).sources:
            return
        options = state.recordings[-1].read_options | given_options(self.read_options)
        try:
            layout = review.recordings.layout
            read_into(collection, folder, ReadOptions(**options), layout, progress, tell)
        except KinewarpError as error:
            tell(f"Not added: {error}")
            return
        added = blank_state(folder, collection, options)
        if self.discovers and state.has_drafts:
            with suppress(KinewarpError):  # it found nothing, and the review's model may
                added = _discovered(added, collection.recordings, progress)
        sources = collection.recordings
        import_table_edits(review.journal, review.recordings, insist=True)
        review.journal.rewrite(
            lambda old: with_new_recordings(old, added, sources, folder, progress)
        )
        tell(f"Added {counted(len(sources), 'new recording')}")
        review.refit()


def discover_groups(review: Review, progress: Progress) -> None:
    """Discover groups in a review that has none, unless a person makes an edit meanwhile."""
    before = review.state
    found = _discovered(before, review.recordings.all_lazy(), progress)

    def unless_edited(state: State) -> State:
        if state.revision != before.revision:
            return state
        return replace(found, recordings=state.recordings).with_new_history()

    review.journal.rewrite(unless_edited)


def _discovered(state: State, recordings: Sequence[Recording], progress: Progress) -> State:
    from kinewarp.discovery.discover import discover  # slow to import

    return with_discovery(state, discover(recordings, progress=progress))


def _new_files(state: State, folder: Path) -> Collection:
    """The files among a review's inputs that it has neither added nor passed over as they are."""
    inputs = (absolute_path(each, folder) for each in state.inputs)
    collection = sources_outside(folder, [path for path in inputs if path.exists()])
    known = {origin.path for origin in state.recordings}
    collection.passed_over = []
    collection.sources = [
        source
        for source in collection.sources
        if (path := relative_path(source.path, folder)) not in known
        and state.passed_over.get(path) != fingerprint(source.path)
    ]
    return collection
