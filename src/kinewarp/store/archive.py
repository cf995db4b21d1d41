"""``Archive``: cutting, training, classifying and spotting on files, one file at a time."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kinewarp.core.errors import some_of
from kinewarp.core.scores import Scores
from kinewarp.core.segments import Segment
from kinewarp.core.typing import PathLike
from kinewarp.io.label_files.time_budget import lost_runs
from kinewarp.io.label_files.timeline import Timeline, timelines_of
from kinewarp.io.labels import find_labels
from kinewarp.model.thresholds import USUAL_SENSITIVITY
from kinewarp.store.cache import digest
from kinewarp.store.corpus import READING, Corpus, Job

if TYPE_CHECKING:
    from kinewarp.model.model import Model


class Archive(Corpus):
    """Files and folders that are worked through one file at a time. ``discover`` takes one too.

    It takes the options of ``read_all``, and each method gives a result for each of ``recordings``.

    Args:
        jobs: How many processes share the files.
        scheduler: The address of a Dask scheduler, whose workers share them instead.
        cache: A folder for each file's results, so that a later run can reuse them.
        tell: Called with each note on the reading. By default, skipped files give a warning.

    Attributes:
        recordings: The usable ones, once a method has run. Each reads its values when asked.
        notes: What was skipped, set aside, assumed and missing.
    """

    def segment(
        self, *, method: str = "default", seconds: float | None = None
    ) -> list[list[Segment]]:
        """Cut the recordings as ``segment`` does, choosing one way of cutting for them all."""
        from kinewarp.store.cutting import cut_all  # slow to import

        cuts = cut_all(self, method, seconds)
        return [[each for some in parts for each in some] for parts in cuts.parts(cuts.moving())]

    def spot(
        self, model: "Model", *, sensitivity: float = USUAL_SENSITIVITY
    ) -> list[list[Segment]]:
        """Find the model's actions in each recording."""
        model.fit_spotter()  # once for all workers
        return self._apply(model, "Spotting", partial(model.spot, sensitivity=sensitivity))

    def spot_with_scores(
        self, model: "Model", *, sensitivity: float = USUAL_SENSITIVITY
    ) -> list[tuple[list[Segment], Scores]]:
        """What ``spot`` gives, and each label's probability at each step of each recording."""
        model.fit_spotter()
        return self._apply(
            model, "Scoring", partial(model.spot_with_scores, sensitivity=sensitivity)
        )

    def classify(
        self, model: "Model", *, sensitivity: float = USUAL_SENSITIVITY
    ) -> list[list[Segment]]:
        """One segment for each recording."""
        recognise = partial(model.recognise, sensitivity=sensitivity)
        return [[each] for each in self._apply(model, "Recognising", recognise, is_batched=True)]

    def train(self, labels: PathLike | None = None, **options: Any) -> "Model":
        """Learn from a segments table, label columns or folders. It takes ``train``'s options."""
        from kinewarp.store.training import train_on  # slow to import

        self.map_all(READING, alike=True)
        return train_on(self, self.find_labels(labels), **options)

    def timelines(
        self,
        labels: PathLike | None,
        *,
        needs_labels: bool = True,
        rate_of: Callable[[Path], float | None] | None = None,
    ) -> list[Timeline]:
        """Each recording with its labels, for the writers, which read its values as they go.

        ``rate_of`` gives the frame rate for a file that states none.
        """
        lost = self.map_all(Job("Reading", lost_runs))
        for recording in self.recordings:
            if rate_of and not recording.fps:
                recording.fps = rate_of(self.collection.paths[recording.name])
        segments = [recording.annotations for recording in self.recordings]
        if labels or needs_labels:
            segments = self.find_labels(labels)
        timelines = timelines_of(self.recordings, segments, self.collection.paths)
        return [replace(each, lost=runs) for each, runs in zip(timelines, lost, strict=True)]

    def find_labels(self, table: PathLike | None) -> list[list[Segment]]:
        """The labelled segments of each recording, from a table, label columns or folders."""
        segments, source = find_labels(self.collection, table, self._read_options.background)
        self.tell(f"Labels come from {source}")
        pairs = zip(self.recordings, segments, strict=True)
        if unlabelled := [recording.name for recording, some in pairs if not some]:
            self.tell(f"No labels for {some_of(unlabelled)}")
        return segments

    def _apply(
        self, model: "Model", stage: str, method: "partial[Any]", *, is_batched: bool = False
    ) -> list[Any]:
        """Map one of a model's methods over the recordings that have its channels."""
        key = self.cache and digest(model.to_bytes()), method.keywords
        return self.map_all(Job(stage, method, key, is_batched), layout=model.layout)
