"""Notes, progress bars, tables and errors on the terminal."""

import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from kinewarp.core.errors import KinewarpError, KinewarpWarning

if TYPE_CHECKING:
    from kinewarp.core.typing import Progress


class Commands(click.Group):
    """Shows faults in the input as one message, and each warning once as a note."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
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
            except OSError as error:
                if error.filename is None:
                    raise
                raise click.ClickException(f"{error.filename}: {error.strerror}.") from None


def note(text: str) -> None:
    click.echo(text, file=sys.stderr)  # looked up now: a progress bar redirects it


@contextmanager
def progress_bars() -> Iterator["Progress"]:
    """A callback that draws a bar for each stage, on a terminal only."""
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

    if not console.is_terminal:
        yield update
        return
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
