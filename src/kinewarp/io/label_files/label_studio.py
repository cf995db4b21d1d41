"""Label Studio's JSON and JSON-MIN exports, for video timelines, audio and time series."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from kinewarp.core.errors import MALFORMED, KinewarpError, as_user_error
from kinewarp.io.label_files.grid import number
from kinewarp.io.label_files.rows import LEAST_DATE, Row, stem_of
from kinewarp.io.media_names import without_suffix

_LABEL_KEYS = ("timelinelabels", "timeserieslabels", "labels")
_UPLOADED = re.compile(r"(?<=/)upload/(\d+/)?[0-9a-f]+-")  # Label Studio adds this to a file's name


def is_export(document: Any) -> bool:
    """Whether parsed JSON is a task, or a list of tasks."""
    task = document[0] if isinstance(document, list) and document else document
    keys = set(task) if isinstance(task, dict) else set()
    return "annotation_id" in keys or (
        "data" in keys and bool(keys & {"annotations", "completions"})
    )


def read_label_studio(document: Any, path: Path) -> list[Row]:
    """The regions that people marked. Predictions and skipped tasks are left out."""
    rows: list[Row] = []
    for count, task in enumerate(document if isinstance(document, list) else [document], 1):
        location = f"{path}, task {count}"
        message = f"{location}: is not as Label Studio writes it. Export again."
        with as_user_error(message, *MALFORMED):
            rows += _task_rows(task, location, path.stem)
    return rows


def _task_rows(task: dict[str, Any], location: str, stem: str) -> Iterator[Row]:
    addresses = [value for value in task.get("data", task).values() if isinstance(value, str)]
    files = [_UPLOADED.sub("", re.sub(r"\?(?!d=).*", "", unquote(each))) for each in addresses]
    media = tuple(file for file in files if without_suffix(file) != file)
    name = stem_of(media[0]) if media else stem
    for count, (rater, tier, value) in enumerate(_regions(task), 1):
        labels: list[str] = next((value[key] for key in _LABEL_KEYS if key in value), [])
        for edges in value.get("ranges", [value]) if labels else ():
            if "start" not in edges:
                continue  # a box or a point in a picture
            start, end = (number(str(edges[key]), key, location) or 0 for key in ("start", "end"))
            if start > LEAST_DATE:
                raise KinewarpError(
                    f"{location}: its times are dates. Label the series by seconds from its start."
                )
            # A series with no time column is labelled by its rows, in whole numbers.
            is_whole = "timeserieslabels" in value and all(
                isinstance(edges[key], int) for key in ("start", "end")
            )
            # A timeline counts frames from 1, and includes the last.
            frames = (start - 1, end) if "ranges" in value else (start, end) if is_whole else None
            for label in labels:
                yield Row(
                    f"{location}, region {count}",
                    name,
                    frames,
                    None if frames else (start, end),
                    str(label),
                    hints=media or (stem,),
                    has_unit=not is_whole,
                    parts=(tier,),
                    rater=str(rater.get("email", "") if isinstance(rater, dict) else rater),
                )


def _regions(task: dict[str, Any]) -> Iterator[tuple[Any, str, dict[str, Any]]]:
    """Each region's annotator, the name of its labelling control, and its value."""
    if "annotation_id" in task:  # JSON-MIN
        for tier, values in task.items():
            for value in values if isinstance(values, list) else ():
                if isinstance(value, dict):
                    yield task.get("annotator", ""), tier, value
        return
    for annotation in task.get("annotations") or task.get("completions") or ():
        if not annotation.get("was_cancelled"):
            for result in annotation["result"]:
                rater = annotation.get("completed_by", "")
                yield rater, result.get("from_name", ""), result.get("value", {})
