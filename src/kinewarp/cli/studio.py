"""The command that opens the studio."""

import sys
import threading
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from kinewarp.cli import options
from kinewarp.cli.discover import discover
from kinewarp.cli.terminal import note, progress_bars
from kinewarp.core.errors import KinewarpError

_INNER_FOLDER = "kinewarp-studio"


@click.command()
@click.argument("folder", metavar="DIR", type=options.PATH)
@click.option(
    "--recordings",
    type=options.PATH,
    multiple=True,
    metavar="INPUT",
    help="Where the recordings are, if DIR does not say or they have moved. May be repeated.",
)
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    metavar="DIR",
    help=f"Where to keep the review of a folder of recordings. [default: DIR/{_INNER_FOLDER}]",
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="[default: a free one]"
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.takes_read_options
@click.pass_context
def studio(
    context: click.Context,
    folder: Path,
    recordings: Sequence[Path],
    output: Path | None,
    port: int,
    no_browser: bool,
    read_options: dict[str, Any],
) -> None:
    """Review, name, correct and retrain in the browser.

    DIR is a folder that 'kinewarp discover' wrote, or recordings, which are discovered first.
    """
    from kinewarp.review.adoption import has_newcomers, is_discovery, ready_for_newcomers
    from kinewarp.review.folder import is_review
    from kinewarp.review.review import Review
    from kinewarp.studio.api import routes
    from kinewarp.studio.server import listen, serve
    from kinewarp.studio.session import Session

    if not folder.exists():
        raise KinewarpError(f"{folder}: no such folder. Check the path.")
    with listen(port) as socket:
        if not is_discovery(folder):
            source = folder
            beside = source.with_name(f"{source.stem}-studio") if source.is_file() else None
            folder, recordings = output or beside or source / _INNER_FOLDER, ()
            if not is_review(folder) or has_newcomers(folder, source):
                earlier = ready_for_newcomers(folder) if is_review(folder) else {}
                reading = earlier | {name: wish for name, wish in read_options.items() if wish}
                note(f"Discovering {source} into {folder}")
                call = discover.make_context(
                    "discover", ["-o", str(folder), "--", str(source)], context
                )
                with redirect_stdout(sys.stderr):  # standard output is for the address
                    context.invoke(discover, **call.params | reading)
        elif output:
            raise click.UsageError(f"{folder} is a discovery, and keeps its own review. Drop -o.")
        elif any(read_options.values()) and is_review(folder):
            note(f"{folder} says how its recordings are read. Only a missing frame rate is taken")
        with progress_bars() as progress:
            review = Review(folder, recordings, progress=progress, **read_options)

        def announce(address: str) -> None:
            click.echo(f"Kinewarp studio: {address}")
            note(f"Every edit is saved in {folder} as you make it. Stop with Ctrl+C.")

        with Session(review) as session:
            page, stop = ("index.html", routes(session)), threading.Event()
            serve(*page, socket, announce, open_browser=not no_browser, stop=stop)
