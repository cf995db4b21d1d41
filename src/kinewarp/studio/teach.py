"""The routes of the teach page: thin calls into a teaching session, and its state as JSON."""

import struct
import time
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta
from starlette.routing import Route

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.io.formats import SUFFIXES
from kinewarp.io.pose import pose_of
from kinewarp.report.clips import pack_clip
from kinewarp.report.scene import Scene, scene_of
from kinewarp.studio.requests import api_route, public_methods
from kinewarp.teaching.session import TeachingSession

_WAIT_SECONDS = 1.0  # before a request for news is answered without any
_SCENE_SECONDS = 1.0  # between two attempts to settle the live scene
_PICTURE_SECONDS = 1 / 30  # between the camera's pictures: a webcam's usual rate
_MOST_ROWS = 60  # of frames in one answer
_MOST_SUGGESTIONS = 200  # file names, more than anyone scrolls through
_TIME = struct.Struct("<d")

_Text = Annotated[str, Meta(max_length=4096)]
_Count = Annotated[int, Meta(ge=1, le=1000)]
_Point = tuple[Annotated[float, Meta(ge=-1e6, le=1e6)], Annotated[float, Meta(ge=-1e6, le=1e6)]]


def routes(session: TeachingSession) -> list[Route]:
    """``POST /api/NAME`` for each thing that the page can ask."""
    calls = public_methods(_Controls(session)) | public_methods(_View(session))
    for name in ("stop_recording", "teach_entry", "teach_missed", "send_osc_to"):
        calls[name] = getattr(session, name)
    for name in ("delete", "trim", "relabel", "undo"):
        calls[name] = session.editing()(getattr(session.folder, name))
    return [api_route(name, function) for name, function in calls.items()]


class _Controls:
    """The requests whose arguments need bounds, or unpacking. Each public method is a route."""

    def __init__(self, session: TeachingSession) -> None:
        self._session, self._last_stroke = session, ""

    def source(
        self,
        kind: Literal["", "camera", "draw", "osc", "file"],
        name: _Text,
        pose: Literal["body", "hands"] | None,
    ) -> int:
        """Follow another source, and return its id."""
        self._session.use_source(kind, name, pose)
        return self._session.source.id

    def picture(self, body: bytes) -> None:
        """Eight bytes of time, and then a JPEG. It is answered when the next one is due.

        The page cannot keep that pace itself, since a hidden tab's timers run once a second.
        """
        seconds = _TIME.unpack_from(body.ljust(_TIME.size))[0]
        self._session.push_picture(body[_TIME.size :], seconds)
        time.sleep(max(0, min(_PICTURE_SECONDS, seconds + _PICTURE_SECONDS - time.time())))

    def stroke(
        self, points: Annotated[list[_Point], Meta(max_length=100_000)], name: _Text
    ) -> None:
        """A finished stroke has a name, so that sending it again does no harm."""
        if not name or name != self._last_stroke:
            self._session.push_stroke(points, is_done=bool(name))
            self._last_stroke = name or self._last_stroke

    def record(self, label: _Text, count: _Count | None) -> None:
        """Start a take."""
        self._session.record(label, count)

    def sensitivity(self, value: Annotated[float, Meta(ge=0, le=1)]) -> None:
        """Set the sensitivity."""
        self._session.set_sensitivity(value)

    def files(self) -> list[str]:
        """Files in the working folder that may be recordings, to suggest as a source."""
        found = (path for path in Path().glob("[!.]*") if path.suffix.lower() in SUFFIXES)
        return sorted(map(str, found))[:_MOST_SUGGESTIONS]


class _View:
    """What the page shows of a session. Each public method is a route."""

    def __init__(self, session: TeachingSession) -> None:
        self._session = session
        self._scene: Scene | None = None
        self._scene_source: object = None
        self._scene_time = 0.0

    def news(self, revision: int, frames: int, scene: float) -> dict[str, Any]:
        """Wait for anything newer than what the page has: its revision, frames and scene."""
        session, monitor = self._session, self._session.monitor
        with session.lock:
            session.lock.wait_for(
                lambda: (session.revision, monitor.frames) != (revision, frames), _WAIT_SECONDS
            )
            recorder, source = session.recorder, session.source
            count = monitor.frames - frames if 0 <= frames <= monitor.frames else monitor.frames
            latest = monitor.latest(min(count, _MOST_ROWS))
            is_due = time.monotonic() > self._scene_time + _SCENE_SECONDS
            if source is not self._scene_source:
                self._scene, self._scene_source, is_due = None, source, True
            is_unsettled = self._scene is None or not self._scene.is_settled
            sample = monitor.recent() if latest and is_due and is_unsettled else None
            news: dict[str, Any] = {
                "revision": session.revision,
                "frames": monitor.frames,
                "seconds": monitor.seconds,
                "current": monitor.current,
                "scores": list(monitor.scores.items()),
                "take": recorder
                and {
                    "label": recorder.label,
                    "count": recorder.count,
                    "saved": len(recorder.saved),
                    "countdown": recorder.countdown,
                    "progress": recorder.progress,
                },
                "state": self._state() if session.revision != revision else None,
            }
        if sample is not None and np.isfinite(sample.values).any():
            self._scene, self._scene_time = scene_of(sample), time.monotonic()
        if (live := self._scene) and latest is not None:
            news |= _shown_frames(live, latest, is_camera=source.kind == "camera")
        if live and scene != self._scene_time:
            news["scene"] = {"id": self._scene_time, "description": live.description}
        return news

    def example(self, number: int) -> dict[str, Any]:
        """An example, packed for the viewer."""
        return _packed(self._session.folder[number].clip)

    def entry(self, number: int) -> dict[str, Any]:
        """A log entry's clip, packed for the viewer."""
        for entry in self._session.monitor.log:
            if entry.id == number:
                return _packed(entry.clip)
        raise KinewarpError("That is no longer in the log.")

    def _state(self) -> dict[str, Any]:
        session = self._session
        folder, learner, source = session.folder, session.learner, session.source
        return {
            "folder": str(folder.path),
            "usualSource": folder.usual_source,
            "source": {
                "id": source.id,
                "pose": source.read_options.pose,
                "kind": source.kind,
                "name": source.name,
                "problem": source.problem,
                "hasEnded": source.has_ended,
            },
            "examples": [
                {
                    "id": each.id,
                    "label": each.label,
                    "frames": len(each.clip),
                    "seconds": each.clip.duration or len(each.clip) / each.clip.rate,
                }
                for each in folder.examples
            ],
            "log": [
                {
                    "id": each.id,
                    "label": each.label,
                    "score": each.score,
                    "time": each.time,
                    "taughtAs": folder.label_of(each.example),
                }
                for each in session.monitor.log
            ],
            "canUndo": folder.can_undo,
            "hasModel": learner.model is not None,
            "isFitting": learner.is_fitting,
            "fitSeconds": learner.seconds,
            "confused": learner.confused,
            "problems": [*folder.problems[:3], *filter(None, [learner.problem, session.message])],
            "sensitivity": session.sensitivity,
            "oscTarget": session.osc_target,
        }


def _shown_frames(scene: Scene, latest: Recording, *, is_camera: bool) -> dict[str, Any]:
    """Rows for the viewer or, to draw over a camera's picture, the last frame's own x and y."""
    is_seen = bool(np.isfinite(latest.values).any())
    if is_camera:
        points = latest.values[-1][scene.columns][:, :2]
        shown = [point.tolist() if np.isfinite(point).all() else None for point in points]
        return {"isSeen": is_seen, "landmarks": shown}
    rows = scene.frames(latest.values)
    shown = np.where(np.isnan(rows), np.array(None), rows).tolist()
    return {"isSeen": is_seen, "rows": shown, "step": 1 / latest.rate}


def _packed(clip: Recording) -> dict[str, Any]:
    if pose_of(clip.layout):
        clip = _as_in_a_mirror(clip)
    scene = scene_of(clip)
    packed = pack_clip(scene, clip, 0, len(clip), longest=np.inf)
    return {"scene": scene.description, "clip": packed}


def _as_in_a_mirror(clip: Recording) -> Recording:
    """The landmarks that a camera saw, flat and mirrored as on the stage."""
    is_seen = np.atleast_1d(np.isfinite(clip.values).any(axis=0))
    columns = [c for c, name in enumerate(clip.channels) if is_seen[c] and not name.endswith(".z")]
    channels = [clip.channels[column] for column in columns]
    signs = [-1 if name.endswith(".x") else 1 for name in channels]
    return clip.replace(values=clip.values[:, columns] * signs, channels=channels)
