"""The ``record`` command."""

import math
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

import click

import kinewarp as kw
from kinewarp.cli import options
from kinewarp.cli.live_sources import map_option, source_option, stopping
from kinewarp.cli.terminal import note, table
from kinewarp.core.errors import counted, some_of


@click.command()
@click.argument("label")
@options.output_option("DIR", "The examples' folder.")
@source_option
@map_option
@click.option("--count", type=click.IntRange(1), metavar="N", help="Stop after N repetitions.")
@click.option(
    "--seconds", type=click.FloatRange(0.001), metavar="S", help="Stop after S seconds of frames."
)
@options.takes_read_options
def record(
    label: str,
    output: Path,
    source: str,
    maps: tuple[str, ...],
    count: int | None,
    seconds: float | None,
    read_options: dict[str, Any],
) -> None:
    """Save examples of one action from a live source.

    Do the action a few times, keeping still in between, and press Ctrl-C. Each repetition becomes
    a file in DIR/LABEL. The label 'nothing' is for movement to ignore, and is kept whole.
    """
    from kinewarp.cli.live_view import viewing
    from kinewarp.io.live.opening import frames_from
    from kinewarp.io.options import ReadOptions
    from kinewarp.model.takes import Take

    take, told = Take(label, output, count=count, seconds=seconds), 0
    note(f"Waiting for {source}. Ctrl-C ends and saves.")
    with stopping() as stop:
        chunks = frames_from(
            source, ReadOptions(**read_options), stop, maps=maps, speed=math.inf, tell=note
        )
        try:
            with viewing(source, is_shown=sys.stderr.isatty()) as shown, closing(chunks):
                for chunk in chunks:
                    if not take.frames:
                        note(f"Recording {label} from {some_of(chunk.channels)}")
                    take.add(chunk)
                    shown.add_frames(chunk)
                    if take.finished > told:
                        note(f"{counted(told := take.finished, 'repetition')} so far")
                    if take.is_complete:
                        break
        finally:
            _tell_of(examples := take.save())
    if not examples:
        raise click.ClickException(f"{source}: no frames came, so nothing was saved.")


def _tell_of(examples: "dict[Path, kw.Recording]") -> None:
    if not examples:
        return
    rows = [(path, f"{len(clip) / clip.rate:.1f}") for path, clip in examples.items()]
    click.echo(table(("example", "seconds"), rows))
    note(f"Wrote {counted(len(examples), 'example')}. Delete any that went wrong, then train.")
