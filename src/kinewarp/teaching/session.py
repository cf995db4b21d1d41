"""A teaching session: one folder of examples, one source, and the model between them."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Self

from numpy.typing import ArrayLike

from kinewarp.core.errors import KinewarpError, counted
from kinewarp.core.segments import UNKNOWN
from kinewarp.io.live.osc import EventSender, host_and_port
from kinewarp.io.live.source import Chunk
from kinewarp.io.options import ReadOptions
from kinewarp.io.pictures import read_options_for
from kinewarp.io.pose import CHANNELS as POSE_CHANNELS
from kinewarp.model.spotting.stream import Event
from kinewarp.model.take_cutting import repetitions
from kinewarp.model.thresholds import USUAL_SENSITIVITY
from kinewarp.teaching import strokes
from kinewarp.teaching.folder import MODEL_NAME, ExampleFolder
from kinewarp.teaching.learner import Learner
from kinewarp.teaching.monitor import Monitor
from kinewarp.teaching.recorder import COUNTDOWN_SECONDS, Recorder, latest_pose
from kinewarp.teaching.sources import Camera, Source

_HANDOVER_SECONDS = 0.1  # for the last OSC listener to give up its port
_SILENCE_SECONDS = 3.0  # without a frame, after which a take is saved as far as it got
_SEARCH_SECONDS = 1.0  # between two searches for movements that gave no event
_EVENT_WAIT_SECONDS = 1.5  # by when a movement's event would have come
_RECENT_SECONDS = 10.0  # how far back "the last movement" reaches
_POSE_SECONDS = 1.0  # of the latest frames, which make an example of a missed pose


class TeachingSession:
    """Records, edits and learns the examples in a folder, and recognises them as they happen.

    Every method may be called from any thread. Hold ``lock`` to read several attributes at once;
    it is notified at each change. Use the session in a ``with`` block, which saves its model.

    Args:
        maps: The OSC addresses to take, as for ``live``.

    Attributes:
        revision: Counts the changes to anything but frames and scores.
        message: How the last take went, if that needs saying.
    """

    def __init__(
        self, path: Path, read_options: ReadOptions | None = None, maps: Sequence[str] = ()
    ) -> None:
        self._read_options, self._maps = read_options or ReadOptions(), maps
        self.folder = ExampleFolder(path, self._read_options)
        self.folder.check_model()
        self.lock, self.revision, self.message = threading.Condition(), 0, ""
        self.source, self.monitor = Source(), Monitor()
        self.recorder: Recorder | None = None
        self.sensitivity, self.osc_target = USUAL_SENSITIVITY, ""
        self._send: EventSender | None = None
        self._cameras: dict[str, Camera] = {}
        self._heard = time.monotonic()
        self._closed = threading.Event()
        self.learner = Learner(path / MODEL_NAME, self._adopt_model)
        self._model = self.learner.model
        self.learner.refit(self.folder.examples)
        threading.Thread(target=self._watch_for_silence, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._switch(Source())
        self.learner.close()

    def use_source(self, kind: str, name: str = "", pose: str | None = None) -> None:
        """Follow ``camera``, ``draw``, ``osc``, ``file``, or ``frames`` given to ``push``.

        Args:
            name: ``[HOST:]PORT`` for OSC, or a file's path.
            pose: ``body`` or ``hands``: the landmarks to find in the camera's pictures or a video.
        """
        options = replace(self._read_options, pose=pose or self._read_options.pose)
        for example in self.folder.examples[:1]:
            options = read_options_for(example.clip.layout, options)
        if kind == "camera":
            name = options.pose or "hands"
            self.folder.check_channels(POSE_CHANNELS[name])
            self._cameras[name] = self._cameras.get(name) or Camera(name)
        elif kind == "draw":
            self.folder.check_channels(strokes.CHANNELS)
        elif kind == "osc":
            name = "osc:{}:{}".format(*host_and_port(name))
        elif kind == "file":
            if not name or not Path(name).expanduser().exists():
                raise KinewarpError(f"{name}: no such file. Give a recording's path.")
            name = str(Path(name).expanduser().absolute())
        self._switch(Source(kind, name, options))

    def push_picture(self, jpeg: bytes, seconds: float) -> None:
        """Take one of the camera's pictures, and when it was taken."""
        if (source := self.source).kind == "camera":
            self.push(self._cameras[source.name].landmarks(jpeg, seconds), source)

    def push_stroke(self, points: ArrayLike, *, is_done: bool) -> None:
        """Take the ``(points, 2)`` of a stroke, as far as it has been drawn."""
        if (stroke := strokes.stroke_recording(points)) is None:
            return
        with self._changing():
            self.folder.check_channels(stroke.channels)
            if self.recorder is None:
                self._announce(self.monitor.push_stroke(stroke, is_done=is_done))
            elif is_done:
                self.recorder.add_stroke(stroke)
                self._finish_if_complete()

    def push(self, chunk: Chunk, source: Source | None = None) -> None:
        """Take some frames. Those of a ``source`` that is no longer followed are dropped."""
        with self.lock:
            if source not in (None, self.source):
                return
            if not self.monitor.frames:
                self.folder.check_channels(chunk.channels)
            self._heard = time.monotonic()
            self._announce(self.monitor.push(chunk, is_scored=self.recorder is None))
            if recorder := self.recorder:
                saved = list(recorder.saved)
                try:
                    recorder.add(chunk)
                except KinewarpError as error:  # such as a full disk
                    self.stop_recording(is_interrupted=True)
                    self.message = str(error)
                self.revision += saved != recorder.saved
                self._finish_if_complete()
            self.lock.notify_all()

    def record(self, label: str, count: int | None, countdown: float = COUNTDOWN_SECONDS) -> None:
        """After a countdown, record ``count`` repetitions or a held pose. A file plays again."""
        with self._changing():
            if self.recorder:
                raise KinewarpError("It is recording already. Stop that first.")
            if not self.source.kind or self.source.problem:
                raise KinewarpError("Choose a source first.")
            is_file = self.source.kind == "file"
            recorder = Recorder(self.folder, label, count, countdown, ignores_pauses=is_file)
            if is_file:
                self._switch(Source("file", self.source.name, self.source.read_options), countdown)
            self.recorder, self.message = recorder, ""
            self._heard = time.monotonic() + countdown

    def stop_recording(self, *, is_interrupted: bool = False) -> None:
        """End the take, save its examples, and refit."""
        with self._changing():
            recorder, self.recorder = self.recorder, None
            if recorder is None:
                return
            try:
                recorder.finish(is_interrupted=is_interrupted)
                self.message = _outcome(recorder, self.source, is_interrupted)
            except KinewarpError as error:
                self.message = str(error)
            if recorder.saved:
                self.learner.refit(self.folder.examples)

    def teach_entry(self, entry: int, label: str) -> None:
        """Make an example of something in the log: ``nothing`` for a false event."""
        with self.editing() as folder:
            found = next((each for each in self.monitor.log if each.id == entry), None)
            if found is None or folder.label_of(found.example):
                raise KinewarpError("That is no longer in the log, or is an example already.")
            self.folder.check_channels(found.clip.channels)
            found.example = folder.add(label, found.clip).id

    def teach_missed(self, label: str) -> None:
        """Make an example of the last movement that gave no event, or else of the pose now."""
        with self.editing() as folder:
            for last in self.monitor.log[-1:]:
                is_recent = self.source.kind == "draw" or time.time() < last.time + _RECENT_SECONDS
                if last.label == UNKNOWN and is_recent and not folder.label_of(last.example):
                    self.teach_entry(last.id, label)
                    return
            recent = self.monitor.recent(_RECENT_SECONDS)
            if recent is None or (pose := latest_pose(recent, _POSE_SECONDS)) is None:
                raise KinewarpError("Nothing was missed just now. Make the action, and try again.")
            folder.add(label, pose)

    @contextmanager
    def editing(self) -> Iterator[ExampleFolder]:
        """The folder, to change. The model is refitted afterwards."""
        with self._changing():
            if self.recorder:
                raise KinewarpError("Stop recording first.")
            self.message = ""
            yield self.folder
            self.learner.refit(self.folder.examples)

    def set_sensitivity(self, sensitivity: float) -> None:
        """From 0 to 1. A higher one misses fewer actions, and gives more false events."""
        with self._changing():
            self.sensitivity = sensitivity
            self.monitor.use(self._model, sensitivity)

    def send_osc_to(self, target: str) -> None:
        """Also send each event to ``[HOST:]PORT``, as ``live`` does. An empty target stops that."""
        sender = EventSender(target) if target else None
        with self._changing():
            self._send, self.osc_target = sender, target

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self.lock:
            try:
                yield
            finally:
                self.revision += 1
                self.lock.notify_all()

    def _switch(self, source: Source, delay: float = 0) -> None:
        with self._changing():
            self.stop_recording(is_interrupted=True)
            self.source.stop.set()
            self.source = source
            self.monitor.restart()
        if source.kind in ("osc", "file"):
            timer = threading.Timer(max(delay, _HANDOVER_SECONDS), self._follow, [source])
            timer.daemon = True
            timer.start()

    def _follow(self, source: Source) -> None:
        try:
            if not source.stop.is_set():
                source.follow(self._maps, lambda chunk: self.push(chunk, source))
        except KinewarpError as error:
            source.problem = str(error)
        with self._changing():
            source.has_ended = True
            if source is self.source:
                self._announce(self.monitor.flush())
                self.stop_recording(is_interrupted=bool(source.problem))

    def _finish_if_complete(self) -> None:
        if self.recorder and self.recorder.is_complete:
            self.stop_recording()

    def _announce(self, events: list[Event]) -> None:
        self.revision += len(events)
        if self._send:
            for event in events:
                self._send(asdict(event))

    def _adopt_model(self) -> None:
        with self._changing():
            if self.learner.model is not self._model:
                self._model = self.learner.model
                self.monitor.use(self._model, self.sensitivity)

    def _watch_for_silence(self) -> None:
        while not self._closed.wait(_SEARCH_SECONDS):
            silence = time.monotonic() - self._heard
            if silence > _SILENCE_SECONDS and self.source.kind not in ("draw", "file"):
                with self.lock:
                    if self.recorder and time.monotonic() - self._heard > _SILENCE_SECONDS:
                        self.stop_recording(is_interrupted=True)
            elif silence <= _SILENCE_SECONDS and self._model and not self.recorder:
                with suppress(KinewarpError):  # such as frames that show nothing
                    self._log_unexplained(silence)

    def _log_unexplained(self, silence: float) -> None:
        """Log the movements that gave no event. Frames keep coming while they are looked for."""
        with self.lock:
            source, stop = self.source, self.monitor.frames
            if (recent := self.monitor.recent(_RECENT_SECONDS)) is None:
                return
        end = len(recent) - (_EVENT_WAIT_SECONDS - silence) * recent.rate
        movements = [each for each in repetitions(recent) if each.stop <= end]
        with self.lock:
            if source is self.source and self.monitor.log_unexplained(recent, stop, movements):
                self.revision += 1
                self.lock.notify_all()


def _outcome(recorder: Recorder, source: Source, is_interrupted: bool) -> str:
    """What the user should know of a take that ended early or empty."""
    if is_interrupted:
        kept = f"{counted(len(recorder.saved), 'example')} of {recorder.label}"
        return f"The source stopped during the recording. Saved: {kept}."
    if recorder.saved or recorder.countdown or source.kind == "draw":
        return ""
    return "Nothing was seen, so no example was saved. Get into view, and record again."
