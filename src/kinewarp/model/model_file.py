"""The .kw file: a zip of JSON and .npy arrays. Nothing in it is ever run.

``model.json`` has the settings, the channels and each excerpt's marks. ``frames.npy`` has the
excerpts end to end, and ``missing.npy`` a bit for each value that was filled in. The arrays under
``fitted/`` and ``spotter/`` can all be made again from those.
"""

import io
import json
import zipfile
from collections.abc import Callable
from dataclasses import asdict, astuple, dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from kinewarp.core.annotations import Annotations, Mark, Source
from kinewarp.core.errors import KinewarpError
from kinewarp.core.frames import Frames
from kinewarp.core.layout import layout_of
from kinewarp.core.recording import ASSUMED_FPS, Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array, PathLike
from kinewarp.io.arrays import DAMAGE
from kinewarp.learn.recogniser import Batch, Method, Recogniser
from kinewarp.model.fitted import restored, stored
from kinewarp.model.gathering import gather, usual_fps
from kinewarp.model.marking import marked_recordings
from kinewarp.model.methods import method_named, name_of
from kinewarp.model.spotting.spotter import Spotter
from kinewarp.model.spotting.storage import restored_spotter, stored_spotter
from kinewarp.model.training_data import Excerpt, examples_in, preprocessor_for
from kinewarp.preprocess.gaps import LARGEST_VALUE

FORMAT = "kinewarp-model"
VERSION = 3

_LARGEST_EXPANSION = 100  # a member that unpacks to more times its size is a zip bomb

_Arrays: TypeAlias = Callable[[str], Array]


@dataclass(frozen=True)
class Settings:
    """All but the training data that decides what is fitted."""

    method: Method
    seed: int
    fps: float | None
    """The rate of the training data; None if no recording stated one."""
    mirror: bool = False


@dataclass(frozen=True)
class Contents:
    """What a file holds. A part that is None is fitted when it is needed."""

    training: list[Excerpt]
    settings: Settings
    recogniser: Recogniser | None = None
    spotter: Spotter | None = None
    is_outdated: bool = False
    """Whether it had fitted parts that this release cannot use."""


def pack(contents: Contents) -> bytes:
    """The same contents always give the same bytes."""
    training, settings = contents.training, contents.settings
    layout, back = training[0].frames.layout, np.argsort(training[0].frames.layout.order)
    facts, fitted = stored(contents.recogniser) if contents.recogniser else (None, {})
    spotter_facts, spotter = stored_spotter(contents.spotter) if contents.spotter else (None, {})
    description = {
        "format": FORMAT,
        "version": VERSION,
        "method": name_of(settings.method),
        "options": asdict(settings.method),
        "seed": settings.seed,
        "fps": settings.fps,
        "mirror": settings.mirror,
        "channels": layout.channels,
        "excerpts": [
            {"rows": each.length, "source": astuple(each.source), "marks": list(map(astuple, each))}
            for _, each in training
        ],
        "fitted": facts,
        "spotter": spotter_facts,
    }
    missing = np.zeros(0, bool)
    if any(frames.has_gaps for frames, _ in training):
        missing = np.concatenate([frames.missing[:, back] for frames, _ in training])
    arrays = {
        "frames": np.concatenate([frames.values.take(back, axis=1) for frames, _ in training]),
        "missing": np.packbits(missing),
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
    """Read a file of this format or an earlier one."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if any(m.file_size > _LARGEST_EXPANSION * m.compress_size + 2**20 for m in members):
                raise ValueError("expands too far")
            description = json.loads(archive.read("model.json"))
            if description["format"] != FORMAT:
                raise ValueError("another format")
            if description["version"] <= VERSION:
                read = _contents if description["version"] == VERSION else _earlier_contents
                return read(description, lambda name: _array(archive, name))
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


def _array(archive: zipfile.ZipFile, name: str) -> Array:
    with archive.open(f"{name}.npy") as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # reaching the end also checks the CRC
            raise ValueError("more bytes than the array holds")
    return array


def _settings(description: dict[str, Any], fps: float | None) -> Settings:
    if fps is not None and not 0 < fps < np.inf:
        raise ValueError("the rate is not positive")
    method = method_named(description["method"], description["options"])
    return Settings(method, abs(int(description["seed"])), fps, bool(description.get("mirror")))


def _contents(description: dict[str, Any], array: _Arrays) -> Contents:
    settings = _settings(description, description["fps"])
    training = _training(description, array, settings.fps or ASSUMED_FPS)
    examples, layout = examples_in(training), training[0].frames.layout
    facts, spotter_facts = description["fitted"], description["spotter"]
    recogniser = restored(facts, lambda name: array(f"fitted/{name}"), layout, settings.method)
    if recogniser is None:
        return Contents(training, settings, is_outdated=facts["engine"] is not None)
    recogniser = replace(recogniser, preprocessor=preprocessor_for(training))
    # One trial shows whether the arrays fit together.
    decisions = recogniser.rule(Batch.of_frames([examples[0].frames]))[0]
    if decisions.shape != (1, len({e.label for e in examples})) or not np.isfinite(decisions).all():
        raise ValueError("the fitted arrays do not fit the examples")
    spotter = spotter_facts and restored_spotter(
        spotter_facts, lambda name: array(f"spotter/{name}"), recogniser, examples[0].frames
    )
    return Contents(training, settings, recogniser, spotter, bool(spotter_facts) and not spotter)


def _training(description: dict[str, Any], array: _Arrays, rate: float) -> list[Excerpt]:
    layout = layout_of(tuple(description["channels"]))
    values, bits = array("frames"), array("missing")
    stops = np.cumsum([entry["rows"] for entry in description["excerpts"]]).tolist()
    is_clean = values.dtype == np.float32 and np.abs(values).max() <= 10 * LARGEST_VALUE
    if values.shape != (stops[-1], len(layout.order)) or not is_clean:
        raise ValueError("the frames are not those described")
    whole = Frames.of(layout.arrange(values), rate, layout)
    if len(bits):
        missing = np.unpackbits(bits, count=values.size).view(bool).reshape(values.shape)
        whole = replace(whole, missing=layout.arrange(missing))
    training = []
    for entry, stop in zip(description["excerpts"], stops, strict=True):
        frames = whole[stop - entry["rows"] : stop]
        marks = tuple(Mark(*fields) for fields in entry["marks"])
        annotations = Annotations(marks, len(frames), Source(*entry["source"]))
        annotations.check()
        training.append(Excerpt(replace(frames, edges=frames.edges - frames.edges[0]), annotations))
    return training


def _earlier_contents(description: dict[str, Any], array: _Arrays) -> Contents:
    """Formats 1 and 2 hold example clips and, in 2, marked excerpts that repeat their frames."""
    entries = description["examples"] + description.get("context", [])
    values, stops = array("examples"), np.cumsum([entry["frames"] for entry in entries])
    if stops[-1] != len(values):
        raise ValueError("the examples do not add up")
    recordings = [
        Recording.from_channels(part, entry["fps"], description["channels"])
        for part, entry in zip(np.split(values, stops[:-1]), entries, strict=True)
    ]
    labels = [entry["label"] for entry in description["examples"]]
    context = [
        (recording, [Segment(*fields) for fields in entry["segments"]])
        for recording, entry in zip(recordings[len(labels) :], entries[len(labels) :], strict=True)
    ]
    marked = marked_recordings(recordings[: len(labels)], labels, context, known=labels)
    settings = _settings(description, usual_fps(marked))
    return Contents(gather(marked, settings.fps), settings, is_outdated=True)
