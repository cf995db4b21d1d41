"""The text of a review's two files: a whole state, and a line for each edit."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from kinewarp.core.errors import KinewarpError
from kinewarp.io.options import ReadOptions
from kinewarp.review.records import STATES, Change, Group, Mark, Origin, State

FORMAT = "kinewarp-studio"
VERSION = 1
STATE_FILE = "studio.json"
JOURNAL_FILE = "studio-edits.jsonl"

_PLAIN_FIELDS = ("title", "revision", "discovered_at", "channels", "training")


@contextmanager
def refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except KinewarpError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise KinewarpError(
            f"{path}: is damaged, or is not a studio's file. Restore it from a copy, or move "
            f"{STATE_FILE} and {JOURNAL_FILE} away to start the review again."
        ) from None


def state_text(state: State) -> bytes:
    """JSON with a line for each recording, group and segment."""
    head = {"format": FORMAT, "version": VERSION, "columns": Mark._fields}
    head |= {name: getattr(state, name) for name in _PLAIN_FIELDS}
    parts = [f'"{name}": {json.dumps(value)}' for name, value in head.items()]
    for name, rows in (
        ("recordings", map(asdict, state.recordings)),
        ("groups", (group._asdict() for group in state.groups.values())),
    ):
        parts.append(f'"{name}": [\n' + ",\n".join(map(json.dumps, rows)) + "]")
    parts.append('"segments":\n' + json.dumps(list(state.marks.values())).replace("], [", "],\n["))
    return ("{\n" + ",\n".join(parts) + "\n}\n").encode()


def read_state(path: Path) -> State:
    with refusing_damage(path):
        content = json.loads(path.read_bytes())
        if content["format"] != FORMAT:
            raise ValueError("another format")
        if content["version"] > VERSION:
            raise KinewarpError(
                f"{path}: has format version {content['version']}, and this Kinewarp reads up to "
                f"{VERSION}. Upgrade Kinewarp."
            )
        state = State(
            **{name: content[name] for name in _PLAIN_FIELDS},
            recordings=[Origin(**each) for each in content["recordings"]],
            groups={each["id"]: Group(**each) for each in content["groups"]},
            marks={row[0]: Mark(*row) for row in content["segments"]},
        )
        check(state)
        return state


def check(state: State) -> None:
    """Raise a plain error unless the parts of a state fit together."""
    groups = {None, *state.groups}
    frames = dict(enumerate(origin.frames for origin in state.recordings))
    names = [group.name for group in state.groups.values()]
    places = [text for each in state.recordings for text in (each.name, each.path, each.member)]
    for origin in state.recordings:
        ReadOptions(**origin.wishes)
    if not (
        0 <= state.discovered_at <= state.revision
        and frames
        and all(isinstance(text, str) for text in [*names, *places, *state.channels])
        and len(set(names)) == len(names)
        and all(
            isinstance(mark.id + mark.start + mark.stop, int)
            and 0 <= mark.start < mark.stop <= frames[mark.recording]
            and mark.group in groups
            and mark.draft in groups
            and mark.state in STATES
            and 0 <= (mark.score or 0) <= 1
            for mark in state.marks.values()
        )
    ):
        raise ValueError("the parts do not fit together")


def journal_line(revision: int, kind: str, change: Change) -> bytes:
    entry = {"revision": revision, "kind": kind, "what": change.what}
    return json.dumps(entry | {"groups": change.groups, "segments": change.marks}).encode() + b"\n"


def read_journal_line(line: bytes) -> tuple[int, str, Change]:
    """The revision, the kind (edit, undo or redo) and the change."""
    entry = json.loads(line)

    def pairs(kind: Any, name: str) -> list[Any]:
        return [(old and kind(*old), new and kind(*new)) for old, new in entry[name]]

    change = Change(str(entry["what"]), pairs(Mark, "segments"), pairs(Group, "groups"))
    return entry["revision"], entry["kind"], change
