"""The .kw file: a zip of JSON and .npy arrays. Nothing in it is ever run."""

import io
import json
import zipfile
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Label, Segment
from kinewarp.core.typing import Array, PathLike
from kinewarp.io.arrays import DAMAGE
from kinewarp.learn.recogniser import Method, Recogniser
from kinewarp.model.fitted import restored, stored
from kinewarp.model.methods import method_named, name_of
from kinewarp.model.spotting.order import Order
from kinewarp.model.spotting.spotter import Spotter
from kinewarp.model.spotting.storage import restored_spotter, stored_spotter
from kinewarp.preprocess.preprocessor import Preprocessor

FORMAT = "kinewarp-model"
VERSION = 2

_LARGEST_EXPANSION = 100


@dataclass(frozen=True)
class Contents:
    examples: list[Recording]
    labels: list[Label]
    method: Method
    seed: int
    context: list[Recording] = field(default_factory=list)
    """Annotated excerpts of the recordings that the examples came from."""
    order: Order = field(default_factory=lambda: Order(Counter()))
    recogniser: Recogniser | None = None
    spotter: Spotter | None = None


def pack(contents: Contents) -> bytes:
    """The same contents always give the same bytes."""
    recogniser = contents.recogniser
    assert recogniser is not None
    facts, fitted = stored(recogniser)
    spotter_facts, spotter = stored_spotter(contents.spotter) if contents.spotter else (None, {})
    description = {
        "format": FORMAT,
        "version": VERSION,
        "method": name_of(contents.method),
        "options": asdict(contents.method),
        "seed": contents.seed,
        "channels": contents.examples[0].channels,
        "examples": [
            {"label": label} | _entry(example)
            for example, label in zip(contents.examples, contents.labels, strict=True)
        ],
        "context": [
            _entry(each) | {"segments": [(s.start, s.stop, s.label) for s in each.annotations]}
            for each in contents.context
        ],
        "order": sorted(contents.order.counts.items(), key=str),
        "fitted": facts,
        "spotter": spotter_facts,
    }
    arrays = {
        "examples": np.concatenate([each.values for each in contents.examples + contents.context]),
        **{f"fitted/{name}": array for name, array in fitted.items()},
        **{f"spotter/{name}": array for name, array in spotter.items()},
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo("model.json"), json.dumps(description))
        while arrays:  # each is freed once it is written
            name, array = arrays.popitem()
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return buffer.getvalue()


def unpack(path: PathLike) -> Contents:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if any(m.file_size > _LARGEST_EXPANSION * m.compress_size + 2**20 for m in members):
                raise ValueError("expands too far")
            description = json.loads(archive.read("model.json"))
            if description["format"] != FORMAT:
                raise ValueError("another format")
            if description["version"] <= VERSION:
                return _contents(description, lambda name: _array(archive, name))
    except OSError as error:
        raise KinewarpError(f"{path}: {error.strerror or error}. Give a .kw model file.") from None
    except (*DAMAGE, RuntimeError, AttributeError, ArithmeticError, MemoryError):
        raise KinewarpError(
            f"{path}: is not a Kinewarp model, or is damaged. Copy it again, or make a new one "
            "with 'kinewarp train'."
        ) from None
    raise KinewarpError(
        f"{path}: has format version {description['version']}, and this Kinewarp reads up to "
        f"{VERSION}. Upgrade Kinewarp."
    )


def _entry(recording: Recording) -> dict[str, Any]:
    return {"name": recording.name, "frames": len(recording), "fps": recording.fps}


def _array(archive: zipfile.ZipFile, name: str) -> Array:
    with archive.open(f"{name}.npy") as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # reaching the end also checks the CRC
            raise ValueError("more bytes than the array holds")
    return array


def _contents(description: dict[str, Any], array: Callable[[str], Array]) -> Contents:
    """Version 1 has no context, order, preprocessor or spotter, so it is always fitted again."""
    entries = description["examples"] + description.get("context", [])
    frames, stops = array("examples"), np.cumsum([entry["frames"] for entry in entries])
    if stops[-1] != len(frames):
        raise ValueError("the examples do not add up")
    recordings = [
        Recording(
            values,
            entry["fps"],
            description["channels"],
            name=str(entry["name"]),
            annotations=[Segment(*segment) for segment in entry.get("segments", ())],
        )
        for values, entry in zip(np.split(frames, stops[:-1]), entries, strict=True)
    ]
    labels = [entry["label"] for entry in description["examples"]]
    if not all(isinstance(label, Label) for label in labels):
        raise ValueError("a label is neither text nor a number")
    contents = Contents(
        recordings[: len(labels)],
        labels,
        method_named(description["method"], description["options"]),
        abs(int(description["seed"])),
        recordings[len(labels) :],
        Order(Counter({tuple(run): int(count) for run, count in description.get("order", ())})),
    )
    return contents if description["version"] == 1 else _with_fits(contents, description, array)


def _with_fits(
    contents: Contents, description: dict[str, Any], array: Callable[[str], Array]
) -> Contents:
    layout = contents.examples[0].layout
    recogniser = restored(
        description["fitted"], lambda name: array(f"fitted/{name}"), layout, contents.method
    )
    if recogniser is None:
        return contents
    recogniser = replace(recogniser, preprocessor=Preprocessor.fit(contents.examples))
    # One trial shows whether the arrays fit together.
    decisions = recogniser(contents.examples[:1])[0]
    if decisions.shape != (1, len(set(contents.labels))) or not np.isfinite(decisions).all():
        raise ValueError("the fitted arrays do not fit the examples")
    spotter = description["spotter"] and restored_spotter(
        description["spotter"], lambda name: array(f"spotter/{name}"), recogniser
    )
    return replace(contents, recogniser=recogniser, spotter=spotter)
