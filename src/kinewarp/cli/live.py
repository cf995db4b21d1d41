"""The ``live`` command."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import kinewarp as kw
from kinewarp.cli import options
from kinewarp.cli.live_sources import map_option, source_option, stopping
from kinewarp.cli.terminal import note
from kinewarp.core.errors import some_of


@click.command()
@options.model_argument
@source_option
@map_option
@click.option(
    "--speed",
    type=click.FloatRange(0.001),
    default=1.0,
    metavar="FACTOR",
    help="Play a file this many times faster than real time; inf does not wait.",
)
@options.sensitivity_option
@click.option("--osc-out", metavar="[HOST:]PORT", help="Also send each event there as OSC.")
@click.option("--states", is_flag=True, help="Also print a line when the action under way changes.")
@click.option("--view", is_flag=True, help="Show the signal and the latest events.")
@options.takes_read_options
def live(
    model_path: Path,
    source: str,
    maps: tuple[str, ...],
    speed: float,
    sensitivity: float,
    osc_out: str | None,
    states: bool,
    view: bool,
    read_options: dict[str, Any],
) -> None:
    """Spot a model's actions as they happen.

    Prints a line of JSON for each. Ctrl-C ends it.
    """
    from kinewarp.cli.live_view import viewing
    from kinewarp.core.segments import is_nothing
    from kinewarp.io.live.opening import frames_from
    from kinewarp.io.live.osc import EventSender
    from kinewarp.io.options import ReadOptions
    from kinewarp.io.pictures import read_options_for

    model, stream = kw.load(model_path), None
    wanted = read_options_for(model.layout, ReadOptions(**read_options))
    senders: list[Callable[[dict[str, Any]], None]] = [EventSender(osc_out)] if osc_out else []
    senders += [] if view and sys.stdout.isatty() else [_print_event]

    def send(events: list[Any]) -> None:
        for event in events:
            shown.add_event(event)
            for sender in senders:
                sender(asdict(event))

    actions = [label for label in model.labels if not is_nothing(label)]
    note(f"Watching {source} for {some_of(actions)}. Ctrl-C ends.")
    with stopping() as stop, viewing(source, is_shown=view) as shown:
        chunks = frames_from(source, wanted, stop, maps=maps, speed=speed, tell=note)
        try:
            with closing(chunks):
                for chunk in chunks:
                    stream = stream or model.stream(
                        chunk.channels, chunk.fps, sensitivity=sensitivity
                    )
                    shown.add_frames(chunk)
                    if not states:
                        send(stream.push(chunk.values, chunk.times))
                        continue
                    for news in stream.follow(chunk.values, chunk.times):
                        if isinstance(news, kw.Event):
                            send([news])
                        else:
                            label, start = (news.label, news.start_frame) if news else (None, None)
                            _print({"state": label, "start_frame": start})
        finally:
            send(stream.flush() if stream else [])


def _print_event(event: dict[str, Any]) -> None:
    _print(event | {"score": round(event["score"], 4)})


def _print(fields: dict[str, Any]) -> None:
    try:
        click.echo(json.dumps(fields))
    except BrokenPipeError:  # The reader has all that it wants. Python's last flush must not fail.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise click.exceptions.Exit from None
