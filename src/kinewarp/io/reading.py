"""Opening files and folders as recordings."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from kinewarp.core.errors import KinewarpError, NotARecordingError, counted, some_of
from kinewarp.core.recording import Recording
from kinewarp.core.typing import PathLike, Progress, no_progress
from kinewarp.io.formats import SUFFIXES, reader_of, without_twins
from kinewarp.io.image_folder import in_number_order
from kinewarp.io.media_names import VIDEO_SUFFIXES, name_forms
from kinewarp.io.options import ReadOptions, with_choices
from kinewarp.io.output import without_exports
from kinewarp.io.segment_table import holds_labels
from kinewarp.io.tables.sensor_session import session_files, session_name
from kinewarp.preprocess.gaps import missing_share

Outcomes: TypeAlias = list[Recording | KinewarpError]

_SIDECARS = (".json", ".txt", ".zip")  # beside a video, these more often describe it than track it


class Source(NamedTuple):
    """A file, or a folder that is one recording, and the name that its recording takes."""

    path: Path
    name: str


@dataclass
class Collection:
    """The usable recordings of some files and folders, and a record of the other files."""

    roots: list[Path]
    """The files and folders that were asked for."""
    recordings: list[Recording] = field(default_factory=list)
    paths: dict[str, Path] = field(default_factory=dict)
    """The file of each recording, by the recording's name."""
    unusable: list[str] = field(default_factory=list)
    """A message for each recording that could not be used."""
    skipped: list[str] = field(default_factory=list)
    """The names of the unusable recordings."""
    passed_over: list[Path] = field(default_factory=list)
    """Files in the folders that are not recordings."""
    sources: list[Source] = field(default_factory=list)
    """The files, and the folders that are one recording, to be read."""

    def __iter__(self) -> Iterator[Recording]:
        return iter(self.recordings)

    def add(self, source: Source, outcomes: Outcomes) -> None:
        """Record the recordings and errors that ``read_source`` gave."""
        for outcome in outcomes:
            if isinstance(outcome, Recording):
                self.recordings.append(outcome)
                self.paths[outcome.name] = source.path
            elif isinstance(outcome, NotARecordingError) and len(self.sources) > 1:
                self.passed_over.append(source.path)
            else:
                self.unusable.append(str(outcome))
                self.skipped.append(source.name)

    def nothing_usable(self) -> KinewarpError:
        """The error to raise when no source gave a recording."""
        if len(self.unusable) == 1:
            return KinewarpError(self.unusable[0])
        advice = "\n".join(self.unusable[:10]) or f"Kinewarp reads {', '.join(SUFFIXES)} files."
        return KinewarpError(f"{some_of(self.roots)}: no usable recording.\n{advice}")


def read(path: PathLike, **read_options: Any) -> Recording:
    """Read one recording: a file, or a folder such as a sensor app's export.

    It takes ``fps``, ``channels``, ``body`` and the other fields of ``ReadOptions``.
    """
    file, name = Path(path), name_of(Path(path))
    sources = find_sources(file).sources if file.is_dir() else []
    if len(sources) == 1 and session_files(sources[0].path):
        file = sources[0].path
    recordings = read_file(file, name, ReadOptions(**read_options))
    if len(recordings) != 1:
        raise KinewarpError(
            f"{path}: holds {counted(len(recordings), 'recording')}. Open it with read_all."
        )
    return recordings[0]


def read_all(
    inputs: PathLike | Iterable[PathLike],
    *,
    jobs: int = 1,
    progress: Progress = no_progress,
    **read_options: Any,
) -> Collection:
    """Read files and folders. What cannot be used is listed in the result, and skipped.

    Each recording is named by its path below its folder, without the suffix.
    """
    collection = find_sources(inputs)
    sources = collection.sources
    results = zip(sources, _run(sources, ReadOptions(**read_options), jobs), strict=True)
    for done, (source, outcomes) in enumerate(results, 1):
        collection.add(source, outcomes)
        progress("Reading", done, len(sources))
    if not collection.recordings:
        raise collection.nothing_usable()
    return collection


def find_sources(inputs: PathLike | Iterable[PathLike]) -> Collection:
    """A collection with its ``sources`` and ``passed_over`` listed, and nothing read yet."""
    roots = [Path(inputs)] if isinstance(inputs, str | os.PathLike) else list(map(Path, inputs))
    collection = Collection(roots)
    found: dict[Path, tuple[Path, Path]] = {}
    for root in roots:
        files = _sources_in(root)
        wanted = files if files == [root] else _recordings_among(files, root)
        found |= {path.resolve(): (path, root) for path in wanted}
        collection.passed_over += sorted(set(files) - set(wanted))
    # A motion's skeleton and a session's other sensors are read along with their main file.
    with_motion = {path.parent for path, _ in found.values() if path.suffix.lower() == ".amc"}
    merged = {other.resolve() for path, _ in found.values() for other in session_files(path)}
    kept = [
        (path, root)
        for key, (path, root) in found.items()
        if key not in merged and not (path.suffix.lower() == ".asf" and path.parent in with_motion)
    ]
    collection.passed_over = [p for p in collection.passed_over if p.resolve() not in found]
    collection.sources = list(map(Source, (path for path, _ in kept), _names(kept)))
    return collection


def name_of(path: Path) -> str:
    """The name of the recording in a file or folder that is read alone."""
    return _bare(Path(os.path.abspath(path))).name  # noqa: PTH100, a link keeps its name


def read_source(source: Source, read_options: ReadOptions) -> Outcomes:
    """Each recording of one source, or the reason why it cannot be used."""
    try:
        return [_usable(each, *source) for each in read_file(*source, read_options)]
    except KinewarpError as error:
        return [error]


def read_file(path: Path, name: str, read_options: ReadOptions) -> list[Recording]:
    """All the recordings in a file. Several are called ``name#member``."""
    _require(path)
    reader = reader_of(path)
    if reader is None and path.is_dir():
        raise KinewarpError(f"{path}: is a folder, but not one recording. Give one of its files.")
    if reader is None and path.suffix.lower() == ".asf":
        raise NotARecordingError(f"{path}: is a skeleton, with no motion. Give its .amc file.")
    if reader is None:
        raise NotARecordingError(
            f"{path}: is not in a format that Kinewarp reads. Save it as {some_of(SUFFIXES, 40)}."
        )
    try:
        recordings = reader(path, read_options)
    except OSError as error:
        raise KinewarpError(
            f"{path}: {error.strerror or error}. Check that it can be read."
        ) from None
    recordings = [with_choices(recording, read_options) for recording in recordings]
    return [
        each.replace(name=name + each.name.removeprefix(str(path)), path=str(path))
        for each in recordings
    ]


def _require(path: Path) -> None:
    if not path.exists():
        raise KinewarpError(f"{path}: no such file or folder. Check the path.")


def _run(sources: list[Source], read_options: ReadOptions, jobs: int) -> Iterable[Outcomes]:
    if jobs == 1:
        return (read_source(source, read_options) for source in sources)
    from joblib import Parallel, delayed

    return Parallel(jobs, return_as="generator")(
        delayed(read_source)(source, read_options) for source in sources
    )


def _usable(recording: Recording, path: Path, name: str) -> Recording | KinewarpError:
    source = f"{path}{recording.name.removeprefix(name)}"
    seen = len(recording) - missing_share(recording)[1]
    if seen < 2 and (doubts := [note for note in recording.notes if "--confidence" in note]):
        return KinewarpError(f"{source}: {doubts[0]}.")
    if not seen or not (recording.values != 0).any():
        return KinewarpError(
            f"{source}: every frame is empty or all zeros, so nothing was tracked. "
            "Record it again, or leave it out."
        )
    if seen < 2:
        return KinewarpError(f"{source}: has one frame, and so no motion. Give at least two.")
    return recording


def _sources_in(root: Path) -> list[Path]:
    """The visible files below a folder. A folder that is one recording counts as one."""
    _require(root)
    if not root.is_dir() or reader_of(root):
        return [root]
    entries = in_number_order(path for path in root.iterdir() if not path.name.startswith("."))
    folders = {path for path in entries if path.is_dir() and not _leads_back(path)}
    return [
        source
        for path in entries
        if path.is_file() or path in folders
        for source in _sources_in(path)
    ]


def _recordings_among(files: list[Path], root: Path) -> list[Path]:
    """A folder's files, without other formats, Kinewarp's exports and the videos of its tracks."""
    known = {*SUFFIXES, *[".asf"] * any(path.suffix.lower() == ".amc" for path in files)}
    files = [p for p in files if p.is_dir() or p.suffix.lower() in known]
    files = without_exports(files, root, lambda path: not holds_labels(path))
    files = without_twins(files, lambda path: not holds_labels(path))
    videos = {p: name_forms(p.name)[-1] for p in files if p.suffix.lower() in VIDEO_SUFFIXES}
    filmed = set(videos.values())
    tracked = {
        form
        for path in files
        if filmed and path not in videos and path.is_file() and path.suffix.lower() not in _SIDECARS
        if (form := name_forms(path.name)[-1]) in filmed and not holds_labels(path)
    }
    return [path for path in files if videos.get(path) not in tracked]


def _bare(path: Path) -> Path:
    """A file's path without its suffixes, and without its sensor if it stands for a session."""
    if path.is_dir():
        return path
    path = path.with_name(session_name(path)) if session_files(path) else path
    is_packed = path.suffix.lower() == ".gz" and Path(path.stem).suffix.lower() in SUFFIXES
    return (path.with_suffix("") if is_packed else path).with_suffix("")


def _leads_back(folder: Path) -> bool:
    return folder.is_symlink() and folder.resolve() in [
        each.resolve() for each in folder.absolute().parents
    ]


def _names(sources: list[tuple[Path, Path]]) -> list[str]:
    """Paths below the input folder. Names that collide take parent folders, or keep a suffix."""
    paths = [Path(os.path.abspath(path)) for path, _ in sources]  # noqa: PTH100, links keep their name
    bare = list(map(_bare, paths))
    stems = Counter(bare)
    parts = [
        (path if stems[stem] > 1 else stem).parts for path, stem in zip(paths, bare, strict=True)
    ]
    depths = [max(1, len(path.relative_to(root).parts)) for path, root in sources]
    while True:
        names = ["/".join(each[-depth:]) for each, depth in zip(parts, depths, strict=True)]
        counts = Counter(names)
        growing = [
            i for i, name in enumerate(names) if counts[name] > 1 and depths[i] < len(parts[i])
        ]
        if not growing:
            return names
        for index in growing:
            depths[index] += 1
