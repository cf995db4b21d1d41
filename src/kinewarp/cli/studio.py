"""The ``studio`` command."""

import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from kinewarp.cli import options
from kinewarp.cli.terminal import note


@click.command()
@click.argument("target", metavar="DIR", type=options.PATH)
@click.option(
    "--labels", type=options.PATH, metavar="FILE", help="Start from these labels, as confirmed."
)
@click.option("--model", type=options.PATH, metavar="MODEL", help="Start from this model's labels.")
@click.option("--no-discovery", is_flag=True, help="Start from nothing, with no automatic groups.")
@click.option(
    "--videos",
    type=options.PATH,
    metavar="DIR",
    help="The folder with the recordings' videos, or a lone recording's video. [default: beside]",
)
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
    help="Where to keep the review of recordings. [default: DIR/kinewarp-studio]",
)
@options.takes_page
@options.takes_read_options
def studio(
    target: Path,
    labels: Path | None,
    model: Path | None,
    no_discovery: bool,
    videos: Path | None,
    recordings: Sequence[Path],
    output: Path | None,
    port: int,
    no_browser: bool,
    read_options: dict[str, Any],
) -> None:
    """Label recordings in the browser, with a model that learns as you go.

    DIR is a recording, a folder of them, or a folder that the studio or 'kinewarp discover' wrote.
    """
    from kinewarp.review.opening import Opening
    from kinewarp.studio.api import routes
    from kinewarp.studio.server import listen, serve
    from kinewarp.studio.session import Session

    discovers = not (no_discovery or labels or model)
    opening = Opening(target, output, recordings, labels, model, videos, discovers, read_options)
    if output and opening.names_review:
        raise click.UsageError(f"{target} keeps its own review. Drop -o.")
    opening.check()

    def announce(address: str) -> None:
        click.echo(f"Kinewarp studio: {address}")
        note(f"Every edit is saved in {opening.folder} as you make it. Stop with Ctrl+C.")
        note(f"To go on later: kinewarp studio {shlex.quote(str(opening.folder))}")

    session = Session(
        partial(opening.open, tell=note), discovers=discovers and not opening.names_review
    )
    with listen(port) as socket, session:
        page = "index.html", routes(session)
        serve(*page, socket, announce, open_browser=not no_browser, stop=session.stop)
