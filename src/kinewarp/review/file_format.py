"""The text of a review's two files: a whole state, and a journal line for each edit."""

import json
from contextlib import AbstractContextManager
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import msgspec

from kinewarp.core.errors import MALFORMED, KinewarpError, as_user_error
from kinewarp.io.options import ReadOptions
from kinewarp.review.records import KEYS, STATES, Change, Group, Mark, State

FORMAT = "kinewarp-studio"
VERSION = 2
STATE_FILE = "studio.json"
JOURNAL_FILE = "studio-edits.jsonl"

_TABLES = ("recordings", "groups", "marks")


def refusing_damage(path: Path) -> AbstractContextManager[None]:
    """Within this block, whatever goes wrong in reading ``path`` becomes one message."""
    message = (
        f"{path}: is damaged, or is not a studio's file. Restore it from a copy, or move "
        f"{STATE_FILE} and {JOURNAL_FILE} away to start the review again."
    )
    return as_user_error(message, *MALFORMED)


def state_text(state: State) -> bytes:
    """JSON with a line for each recording, group and segment."""
    head = {"format": FORMAT, "version": VERSION, "columns": Mark._fields}
    head |= {f.name: getattr(state, f.name) for f in fields(state) if f.name not in _TABLES}
    parts = [f'"{name}": {json.dumps(value)}' for name, value in head.items()]
    for name, rows in (
        ("recordings", map(asdict, state.recordings)),
        ("groups", (group._asdict() for group in state.groups.values())),
    ):
        parts.append(f'"{name}": [\n' + ",\n".join(map(json.dumps, rows)) + "]")
    parts.append('"segments":\n' + json.dumps(list(state.marks.values())).replace("], [", "],\n["))
    return ("{\n" + ",\n".join(parts) + "\n}\n").encode()


def read_state(path: Path) -> State:
    """Read and check a state of any format version up to this one."""
    with refusing_damage(path):
        content = json.loads(path.read_bytes())
        if content["format"] != FORMAT:
            raise ValueError("another format")
        if content["version"] > VERSION:
            raise KinewarpError(
                f"{path}: has format version {content['version']}, and this Kinewarp reads up to "
                f"{VERSION}. Upgrade Kinewarp."
            )
        if content["version"] == 1:
            content = _from_version_1(content)
        content["groups"] = {each["id"]: list(Group(**each)) for each in content["groups"]}
        content["marks"] = {row[0]: row for row in content["segments"]}
        state = msgspec.convert(content, State)
        check(state)
        return state


def check(state: State) -> None:
    """Raise a plain error unless the parts of a state fit together."""
    groups, names = {None, *state.groups}, {group.name for group in state.groups.values()}
    frames = dict(enumerate(origin.frames for origin in state.recordings))
    for origin in state.recordings:
        ReadOptions(**origin.read_options)
    if not (
        0 <= state.history_start <= state.revision
        and frames
        and len(names) == len(state.groups)
        and all(
            0 <= mark.id < state.next_id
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
    """One edit, undo or redo as a line of JSON."""
    entry = {"revision": revision, "kind": kind, "what": change.what}
    return json.dumps(entry | {"groups": change.groups, "segments": change.marks}).encode() + b"\n"


def read_journal_line(line: bytes) -> tuple[int, str, Change]:
    """The revision, the kind (edit, undo or redo) and the change."""
    entry = json.loads(line)
    for row in (row for pair in entry["groups"] for row in pair if row and len(row) == 3):
        row.append(_version_1_key(row[0]))
    change = msgspec.convert(entry | {"marks": entry["segments"]}, Change)
    return entry["revision"], entry["kind"], change


def _from_version_1(content: dict[str, Any]) -> dict[str, Any]:
    for origin in content["recordings"]:
        origin["read_options"] = origin.pop("wishes")
        origin["is_closed_up"] = True
        if not {"pose", "pixels"} & set(origin["read_options"]):
            origin["read_options"]["keep"] = content["channels"]  # some would now be set aside
    for group in content["groups"]:
        group["key"] = _version_1_key(group["id"])
    return content | {
        "history_start": content["discovered_at"],
        "fitted_at": content["revision"],
        "saved_at": content["revision"],
        "next_id": max((row[0] for row in content["segments"]), default=-1) + 1,
    }


def _version_1_key(group: int) -> int | None:
    return KEYS[group] if group < len(KEYS) else None
