"""The ``teach`` command."""

import re
import threading
from pathlib import Path
from typing import Any

import click

from kinewarp.cli import options
from kinewarp.cli.live_sources import map_option
from kinewarp.cli.terminal import note
from kinewarp.core.errors import counted


@click.command()
@click.argument("folder", metavar="DIR", type=options.PATH)
@click.option(
    "--source",
    metavar="SOURCE",
    help="camera, draw, osc:[HOST:]PORT, or a file. [default: choose on the page]",
)
@map_option
@options.sensitivity_option
@click.option("--osc-out", metavar="[HOST:]PORT", help="Also send each event there as OSC.")
@options.takes_page
@options.takes_read_options
def teach(
    folder: Path,
    source: str | None,
    maps: tuple[str, ...],
    sensitivity: float,
    osc_out: str | None,
    port: int,
    no_browser: bool,
    read_options: dict[str, Any],
) -> None:
    """Teach gestures in the browser, and see them recognised.

    DIR is a new or existing folder of examples, with a folder for each label. Its model.kw is
    refitted after each change.
    """
    from kinewarp.io.live.opening import USUAL_PORT
    from kinewarp.io.options import ReadOptions
    from kinewarp.studio.server import listen, serve
    from kinewarp.studio.teach import routes
    from kinewarp.teaching.session import TeachingSession

    def announce(address: str) -> None:
        click.echo(f"Kinewarp teach: {address}")
        note(f"Each example is saved in {folder} as you make it. Stop with Ctrl+C.")

    with (
        listen(port) as socket,
        TeachingSession(folder, ReadOptions(**read_options), maps) as session,
    ):
        session.set_sensitivity(sensitivity)
        session.send_osc_to(osc_out or "")
        if source in ("camera", "draw"):
            session.use_source(source)
        elif osc := re.fullmatch(r"osc(?::(?://)?(.+))?", source or "osc" * bool(maps)):
            session.use_source("osc", osc[1] or USUAL_PORT)
        elif source:
            session.use_source("file", source)
        page, stop = ("teach.html", routes(session)), threading.Event()
        serve(*page, socket, announce, open_browser=not no_browser, stop=stop)
    if session.learner.problem:
        raise click.ClickException(session.learner.problem)
    if session.learner.model is not None:
        note(f"Wrote {folder / 'model.kw'}: {counted(len(session.folder.examples), 'example')}")
