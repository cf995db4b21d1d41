"""The options that commands share, and the reading and writing behind them."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kinewarp.cli.terminal import note, print_csv, progress_bars
from kinewarp.core.errors import counted

if TYPE_CHECKING:
    from kinewarp.core.segments import Segment
    from kinewarp.store.archive import Archive

Command = Callable[..., None]

METHODS = (
    "default",
    "rtw",
    "rtw-cv",
    "hankel",
    "rtw-gda",
    "hankel-gda",
    "dtw",
    "jardim",
    "jardim-dtw",
)
# The library calls take these beside a method's options, so --set may not name them.
_NOT_OPTIONS = {"clips", "labels", "recordings", "segments_of_each", "method", "seed", "groups"}
_NOT_OPTIONS |= {"shots", "group_by", "sensitivity", "progress", "context", "mirror", "unmarked"}
_NOT_OPTIONS |= {"seconds", "fetch", "corpus", "marked", "segments", "archive"}
_OUTPUTS = ("output", "preview")
PATH = click.Path(path_type=Path)

_READING_OPTIONS = {
    "fps": click.option(
        "--fps",
        type=click.FloatRange(0.001, 1e6),
        metavar="RATE",
        help="Frames a second. Overrides the files.",
    ),
    "channels": click.option(
        "--channels",
        metavar="NAMES",
        callback=lambda _, __, text: (
            text and [name.strip() for name in text.split(",") if name.strip()]
        ),
        help="Use only these channels or joints: comma-separated, * as a wildcard.",
    ),
    "rig": click.option(
        "--rig", metavar="NAME", help="The skeleton of a table with no header, such as kinect_v1."
    ),
    "body": click.option(
        "--body", metavar="NAME", help="Keep only this person or animal: a name or a number."
    ),
    "confidence": click.option(
        "--confidence",
        type=click.FloatRange(0, 1),
        metavar="LEAST",
        help="Tracked points below this confidence are gaps. [default: the tracker's cut-off]",
    ),
    "label_column": click.option(
        "--label-column",
        metavar="COLUMN",
        help="A table's column of labels, by name or number; or a list of its 0/1 columns.",
    ),
    "time_column": click.option(
        "--time-column",
        metavar="COLUMN[:UNIT]",
        help="A table's column of times, by name or number, and its unit: time:ms.",
    ),
    "subject_column": click.option(
        "--subject-column", metavar="COLUMN", help="A table's column that says who moves."
    ),
    "background": click.option(
        "--background",
        metavar="LABEL",
        multiple=True,
        callback=lambda _, __, labels: list(labels) or None,
        help="A label that means no action, such as 0. May be repeated.",
    ),
    "pose": click.option(
        "--pose", type=click.Choice(["body", "hands"]), help="Turn video into these landmarks."
    ),
    "pixels": click.option(
        "--pixels",
        metavar="KIND",
        help="The features of video and pictures. [default: the model's, if there is one]",
    ),
}
force_option = click.option(
    "--force",
    is_flag=True,
    help="Replace any file: an input, another kind of file, or one that you wrote or edited.",
)
seed_option = click.option(
    "--seed", type=click.IntRange(0), default=0, metavar="N", help="Seeds every random choice."
)
sensitivity_option = click.option(
    "--sensitivity",
    type=click.FloatRange(0, 1),
    default=0.5,
    show_default=True,
    help="Higher finds more, and errs more.",
)
seconds_option = click.option(
    "--seconds",
    type=click.FloatRange(0, min_open=True),
    metavar="S",
    help="The rough length of the segments wanted. [default: choose]",
)
model_argument = click.argument("model_path", metavar="MODEL", type=PATH)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
labels_option = click.option(
    "--labels",
    type=PATH,
    metavar="FILE",
    help="A label file or a folder of them. FILE#NAME takes one rater or tier.",
)
table_option = click.option(
    "-o", "--output", type=PATH, metavar="FILE", help="The table to write. [default: print it]"
)


def output_option(metavar: str, text: str) -> Callable[[Command], Command]:
    """A required -o, with ``text`` for its help."""
    return click.option("-o", "--output", type=PATH, required=True, metavar=metavar, help=text)


@dataclass(frozen=True)
class Inputs:
    """A command's input paths, and how they are to be read."""

    paths: Sequence[Path]
    read_options: dict[str, Any]
    jobs: int
    scheduler: str | None
    is_cached: bool = False

    @contextmanager
    def archive(self, output: Path | None = None) -> Iterator["Archive"]:
        """The inputs, with progress and notes shown, and a cache beside the ``output`` file."""
        from kinewarp.io.output import cache_beside
        from kinewarp.store.archive import Archive

        with progress_bars() as progress:
            archive = Archive(
                list(self.paths),
                jobs=self.jobs,
                scheduler=self.scheduler,
                cache=cache_beside(output) if output and self.is_cached else None,
                progress=progress,
                tell=note,
                **self.read_options,
            )
            yield archive
        if archive.cache:
            archive.cache.tidy()


def takes_read_options(command: Command) -> Command:
    """Add the reading options, and pass them on as one dictionary, ``read_options``."""

    @wraps(command)
    def bundled(**given: Any) -> None:
        read_options = {name: given.pop(name) for name in _READING_OPTIONS}
        command(read_options=read_options, **given)

    decorated: Command = bundled
    for option in reversed(_READING_OPTIONS.values()):
        decorated = option(decorated)
    return decorated


def takes_inputs(command: Command) -> Command:
    """Add INPUT... and the reading options, and pass them on as one ``inputs``."""

    @click.argument("paths", metavar="INPUT...", nargs=-1, required=True, type=PATH)
    @takes_read_options
    @click.option(
        "--jobs", type=click.IntRange(1), default=1, metavar="N", help="How many processes work."
    )
    @click.option(
        "--scheduler", metavar="ADDRESS", help="A Dask scheduler, whose workers share the files."
    )
    @wraps(command)
    def bundled(**given: Any) -> None:
        fields = [given.pop(name) for name in ("paths", "read_options", "jobs", "scheduler")]
        command(inputs=Inputs(*fields), **given)

    return bundled


def takes_archive(command: Command) -> Command:
    """As ``takes_inputs``, for a command that caches each file's results beside its output."""

    @takes_inputs
    @click.option("--no-cache", is_flag=True, help="Neither reuse nor keep each file's results.")
    @wraps(command)
    def bundled(inputs: Inputs, no_cache: bool, **rest: Any) -> None:
        command(inputs=replace(inputs, is_cached=not no_cache), **rest)

    return bundled


def takes_page(command: Command) -> Command:
    """Add --port and --no-browser, for a command that serves a page."""
    port = click.option(
        "--port",
        type=click.IntRange(0, 65535),
        default=0,
        metavar="N",
        help="The port to serve the page on. [default: a free one]",
    )
    return port(click.option("--no-browser", is_flag=True, help="Only print the address.")(command))


def takes_method(command: Command) -> Command:
    """Add --method, and --set for its options."""
    method = click.option(
        "--method", type=click.Choice(METHODS), default="default", help="The default, or a paper's."
    )
    settings = click.option(
        "--set",
        "settings",
        multiple=True,
        metavar="OPTION=VALUE",
        callback=_settings,
        help="An option of the method, such as blocks=10. May be repeated.",
    )
    return method(settings(command))


def _settings(_: click.Context, __: click.Parameter, texts: Sequence[str]) -> dict[str, Any]:
    settings = {}
    for name, equals, text in (text.partition("=") for text in texts):
        if not equals or name in _NOT_OPTIONS:
            raise click.BadParameter("Write an option of the method as OPTION=VALUE.")
        try:
            settings[name] = json.loads(text.lower().replace("none", "null"))
        except ValueError:
            settings[name] = text
    return settings


def check_outputs(*paths: Path | None, kind: str = "", force: bool) -> None:
    """Refuse before the work what would replace someone's file, an input, or another kind of file.

    The inputs are all other paths that the running command was given.
    """
    from kinewarp.io.output import check_replaceable

    given = click.get_current_context().params
    values = (value for name, value in given.items() if name not in _OUTPUTS)
    inputs = [x for value in values for x in (value if isinstance(value, tuple) else [value])]
    files = [each for each in inputs if isinstance(each, Path)]
    for path in filter(None, paths):
        check_replaceable(path, kind=kind, inputs=files, force=force)


def check_table(output: Path | None, *, force: bool) -> None:
    """``check_outputs`` for what ``put_table`` will write."""
    from kinewarp.io.exporting import format_by_suffix

    check_outputs(output, kind=format_by_suffix(output) if output else "", force=force)


def put_table(
    output: Path | None, archive: "Archive", segments: Sequence[Sequence["Segment"]], force: bool
) -> None:
    """Write each recording's segments to the output, or print their table."""
    from kinewarp.io.segment_table import format_segments, write_segments

    if output is None:
        print_csv(format_segments(archive.recordings, segments))
        return
    written = write_segments(output, archive.recordings, segments, force=force)
    rows = counted(sum(map(len, segments)), "segment")
    note(f"Wrote {written}: {rows} in {counted(len(segments), 'recording')}")
