"""The options and signal handling of the commands that take a live source."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

import click

_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")

source_option = click.option(
    "--source",
    default="stdin",
    show_default=True,
    metavar="SOURCE",
    help="stdin (CSV with a header), osc:[HOST:]PORT, camera[:NUMBER], or a file.",
)
map_option = click.option(
    "--map",
    "maps",
    multiple=True,
    metavar="ADDRESS[=NAMES]",
    help="An OSC address to take, and names for its numbers. May be repeated. [default: all]",
)


@contextmanager
def stopping() -> Iterator[Event]:
    """Ctrl-C sets the event, so that work ends between frames. A second one ends it at once."""
    stop = Event()

    def handle(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        stop.set()

    numbers = [getattr(signal, name) for name in _STOP_SIGNALS if hasattr(signal, name)]
    heeded = [n for n in numbers if n == signal.SIGINT or signal.getsignal(n) != signal.SIG_IGN]
    earlier = {number: signal.signal(number, handle) for number in heeded}
    try:
        yield stop
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
