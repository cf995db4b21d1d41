"""Notes, progress bars, tables and errors on the terminal."""

import atexit
import errno
import gc
import os
import stat
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import click

from kinewarp.core.errors import KinewarpError, KinewarpWarning

if TYPE_CHECKING:
    from kinewarp.core.typing import Progress

_COLLECTION_OBJECTS = 20_000  # made between two garbage collections; Python's default is 700


class Commands(click.Group):
    """Shows faults in the input as one message, and each warning once as a note."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        """The commands in the order in which they were added."""
        return list(self.commands)

    def main(self, *args: Any, **options: Any) -> Any:
        """Run, and report a failure of the system, such as a full standard output, in one line."""
        # Searching the imported libraries for garbage, on the way and at exit, took a quarter of
        # a short command's time.
        gc.set_threshold(_COLLECTION_OBJECTS)
        atexit.register(gc.freeze)
        try:
            return super().main(*args, **options)
        except OSError as error:
            if not error.strerror:
                raise
            cause = f"{error.filename}: {error.strerror}." if error.filename else _cause_of(error)
        with suppress(OSError):
            note(f"Error: {cause}")
        for stream in filter(None, (sys.stdout, sys.stderr)):
            try:
                stream.flush()
            except OSError:  # what is left in the buffer would fail again as Python exits
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        sys.exit(1)

    def invoke(self, ctx: click.Context) -> Any:
        """Run a command, with its warnings as notes and its ``KinewarpError`` as a message."""
        shown: set[str] = set()

        def show(message: Warning | str, *_: Any, **__: Any) -> None:
            if str(message) not in shown:
                shown.add(str(message))
                note(str(message))

        with warnings.catch_warnings(action="always", category=KinewarpWarning):
            warnings.showwarning = show
            try:
                return super().invoke(ctx)
            except KinewarpError as error:
                raise click.ClickException(str(error)) from None


def _cause_of(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EFBIG):
        return (
            f"the output cannot be written ({error.strerror}). Free some space, or write elsewhere."
        )
    return f"{error.strerror}."


def print_csv(text: str) -> None:
    """Print a table. Redirected to a new file, it is encoded as Kinewarp's own CSV files are."""
    from kinewarp.io.label_files.grid import csv_bytes

    try:
        state = os.fstat(sys.stdout.fileno())
        is_new_file = stat.S_ISREG(state.st_mode) and not state.st_size
    except (AttributeError, OSError):
        is_new_file = False
    click.echo(csv_bytes(text) if is_new_file else text, nl=False)


def note(text: str) -> None:
    """Tell the user something on standard error."""
    click.echo(text, file=sys.stderr)  # looked up now: a progress bar redirects it


@contextmanager
def progress_bars() -> Iterator["Progress"]:
    """A callback that draws a bar for each stage, on a terminal only."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda *_: None
        return
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = ("{task.description}", progress.BarColumn(), progress.MofNCompleteColumn())
    tasks: dict[str, progress.TaskID] = {}
    bars = progress.Progress(*columns, console=console, transient=True, redirect_stdout=False)

    def update(stage: str, done: int, total: int) -> None:
        if stage not in tasks:
            tasks[stage] = bars.add_task(stage)
        bars.update(tasks[stage], completed=done, total=total)

    with bars:
        yield update


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """Aligned columns: the first to the left, the others to the right."""
    lines = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])])
        for first, *rest in lines
    )
