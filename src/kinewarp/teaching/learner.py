"""Refitting a folder's model in the background, after each change to its examples."""

import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from kinewarp.core.errors import KinewarpError
from kinewarp.core.segments import is_nothing
from kinewarp.io.output import check_replaceable
from kinewarp.model.model import Model, train
from kinewarp.teaching.confusion import confused_pair
from kinewarp.teaching.folder import Example


class Learner:
    """Fits and saves the newest examples that it was given, and skips any that are outdated.

    Args:
        changed: Is called, from the learner's thread, whenever an attribute changes.

    Attributes:
        model: The latest one; None while there is no action to learn.
        seconds: How long it took to fit.
        confused: Two labels that it mixes up, or None.
        problem: Why it could not be fitted or saved.
    """

    def __init__(self, path: Path, changed: Callable[[], None]) -> None:
        self.model: Model | None = None
        self.confused: tuple[str, str] | None = None
        self.seconds, self.problem, self.is_fitting = 0.0, "", False
        self._path, self._changed = path, changed
        self._waiting: Sequence[Example] | None = None
        self._is_closing = False
        self._condition = threading.Condition()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def refit(self, examples: Sequence[Example]) -> None:
        """Ask for a model of these examples."""
        with self._condition:
            self._waiting, self.is_fitting = examples, True
            self._condition.notify()

    def close(self) -> None:
        """Wait until the model of the last examples is saved."""
        with self._condition:
            self._is_closing = True
            self._condition.notify()
        self._thread.join()

    def _is_outdated(self) -> bool:
        return self._waiting is not None or self._is_closing

    def _work(self) -> None:
        while True:
            with self._condition:
                self._condition.wait_for(self._is_outdated)
                examples, self._waiting = self._waiting, None
            if examples is None:
                return
            try:
                self._learn(examples)
            except KinewarpError as error:
                self.problem = str(error)
            except Exception as error:  # the next change must still be learned
                self.problem = f"The model could not be fitted ({error!r}). Undo the last change."
            self._publish()

    def _learn(self, examples: Sequence[Example]) -> None:
        clips, labels = [each.clip for each in examples], [each.label for each in examples]
        start, self.confused = time.perf_counter(), None
        if all(map(is_nothing, labels)):
            had_model, self.model, self.problem = self.model is not None, None, ""
            if had_model:  # it would answer for examples that are gone
                check_replaceable(self._path, kind="model")
                self._path.unlink(missing_ok=True)
            return
        model = train(clips, labels)
        model.stream()  # fits all that a stream needs here, and not when the next frame comes
        self.model, self.seconds, self.problem = model, time.perf_counter() - start, ""
        self._publish()
        try:
            model.save(self._path)
        except KinewarpError as error:  # its remedy would be --force, which teach does not have
            cause = str(error).rpartition(". ")[0]
            self.problem = f"The model is not saved. {cause}. Move it away, or free some space."
        self.confused = confused_pair(clips, labels, self._is_outdated)

    def _publish(self) -> None:
        with self._condition:
            self.is_fitting = self._waiting is not None
        self._changed()
