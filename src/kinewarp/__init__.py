"""Find, group and recognise the actions in motion recordings."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kinewarp.core.errors import KinewarpError as KinewarpError
    from kinewarp.core.errors import KinewarpWarning as KinewarpWarning
    from kinewarp.core.recording import Recording as Recording
    from kinewarp.core.scores import Scores as Scores
    from kinewarp.core.segments import Segment as Segment
    from kinewarp.datasets.generator import generate as generate
    from kinewarp.decode.cutting import segment as segment
    from kinewarp.discovery.discover import Discovery as Discovery
    from kinewarp.discovery.discover import discover as discover
    from kinewarp.io.converting import write_recordings as write_recordings
    from kinewarp.io.pictures import from_pictures as from_pictures
    from kinewarp.io.reading import read as read
    from kinewarp.io.reading import read_all as read_all
    from kinewarp.io.segment_table import read_segments as read_segments
    from kinewarp.io.segment_table import summarise as summarise
    from kinewarp.io.segment_table import transitions as transitions
    from kinewarp.io.segment_table import write_segments as write_segments
    from kinewarp.io.tables.shapes import from_table as from_table
    from kinewarp.model.classifier import MotionClassifier as MotionClassifier
    from kinewarp.model.model import Model as Model
    from kinewarp.model.model import load as load
    from kinewarp.model.model import train as train
    from kinewarp.model.spotting.stream import Event as Event
    from kinewarp.model.spotting.stream import State as State
    from kinewarp.model.spotting.stream import Stream as Stream
    from kinewarp.papers.classifiers import DTWClassifier as DTWClassifier
    from kinewarp.papers.classifiers import GDAClassifier as GDAClassifier
    from kinewarp.papers.classifiers import RTWClassifier as RTWClassifier
    from kinewarp.papers.comparison import Comparison as Comparison
    from kinewarp.papers.comparison import compare as compare
    from kinewarp.report.labelled_video import write_video as write_video
    from kinewarp.report.page import write_report as write_report
    from kinewarp.report.plots import plot_comparison as plot_comparison
    from kinewarp.review.review import Review as Review
    from kinewarp.store.archive import Archive as Archive

# Names load on first use, so that importing the package costs nothing.
_NAMES = {
    "core.errors": "KinewarpError KinewarpWarning",
    "core.recording": "Recording",
    "core.scores": "Scores",
    "core.segments": "Segment",
    "datasets.generator": "generate",
    "decode.cutting": "segment",
    "discovery.discover": "Discovery discover",
    "io.converting": "write_recordings",
    "io.pictures": "from_pictures",
    "io.reading": "read read_all",
    "io.segment_table": "read_segments summarise transitions write_segments",
    "io.tables.shapes": "from_table",
    "model.classifier": "MotionClassifier",
    "model.model": "Model load train",
    "model.spotting.stream": "Event State Stream",
    "papers.classifiers": "DTWClassifier GDAClassifier RTWClassifier",
    "papers.comparison": "Comparison compare",
    "report.labelled_video": "write_video",
    "report.page": "write_report",
    "report.plots": "plot_comparison",
    "review.review": "Review",
    "store.archive": "Archive",
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("kinewarp")
    if name not in _HOMES:
        raise AttributeError(f"module 'kinewarp' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"kinewarp.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(_HOMES)
