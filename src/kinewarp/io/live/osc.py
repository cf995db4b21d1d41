"""Open Sound Control over UDP: the socket, and the messages in its packets."""

import socket
import struct
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from threading import Event
from typing import Any, NamedTuple

from pythonosc.osc_message import OscMessage, ParseError
from pythonosc.parsing import osc_types
from pythonosc.udp_client import SimpleUDPClient

from kinewarp.core.errors import KinewarpError, warn
from kinewarp.io.live.source import POLL_SECONDS

LOOPBACK = "127.0.0.1"
EVENT_ADDRESS = "/kinewarp/event"

_BUNDLE = b"#bundle\0"
_BUNDLE_HEAD = 16  # that word and a time tag
_LARGEST_PACKET = 65535  # bytes, UDP's limit
# python-osc skips the tag of a symbol or a character but not its bytes, and so misreads what
# follows. Each becomes a known tag of the same layout. An impulse has no bytes.
_EQUIVALENT_TAGS = str.maketrans("Sc", "sm", "I")
_KNOWN_TAGS = frozenset(",ihfdsbrmtTFN[]")


class Message(NamedTuple):
    """An OSC message, or with no address a tick that says that nothing came for a moment."""

    arrival: float
    address: str = ""
    numbers: tuple[float, ...] = ()
    name: str = ""
    """The strings before the first number, such as the bone of VMC's ``/VMC/Ext/Bone/Pos``."""
    remark: str = ""
    """The strings after it."""


def host_and_port(text: str) -> tuple[str, int]:
    """Split ``[HOST:]PORT``.

    >>> host_and_port("9000")
    ('127.0.0.1', 9000)
    """
    host, _, port = text.rpartition(":")
    if not (port.isdecimal() and 0 < int(port) < 2**16):
        raise KinewarpError(f"{text!r} is no OSC port. Write PORT or HOST:PORT, such as 9000.")
    return host.strip("[]") or LOOPBACK, int(port)


def listen(host: str, port: int, stop: Event, tell: Callable[[str], None]) -> Iterator[Message]:
    """Yield the messages that hold numbers, and a tick when none comes, until ``stop`` is set."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.socket(family, socket.SOCK_DGRAM) as receiver:
        try:
            receiver.bind((host, port))
        except OSError as error:
            raise KinewarpError(
                f"osc:{host}:{port}: cannot listen there ({error.strerror}). Give an address of "
                "this computer, and a port that no other program uses."
            ) from None
        with suppress(OSError):
            receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
        receiver.settimeout(POLL_SECONDS)
        advice = f" For a phone, give --source osc:0.0.0.0:{port}." * (host == LOOPBACK)
        tell(f"Listening for OSC on {host}:{port}.{advice}")
        while not stop.is_set():
            try:
                messages = _messages(receiver.recv(_LARGEST_PACKET), time.perf_counter())
            except TimeoutError:
                messages = []
            except (ParseError, osc_types.ParseError, ValueError, struct.error, OverflowError):
                messages = []
                warn("passing over packets that are not OSC")
            yield from messages or [Message(time.perf_counter())]


def _messages(packet: bytes, arrival: float) -> list[Message]:
    """Unpack nested bundles. python-osc's own parser hangs on an element of negative size."""
    messages, elements = [], [packet]
    while elements:
        element = elements.pop()
        if not element.startswith(_BUNDLE):
            message = _message(element, arrival)
            messages += [message] * bool(message.numbers)
            continue
        inner, index = [], _BUNDLE_HEAD
        while index < len(element):
            (size,) = struct.unpack_from(">I", element, index)
            inner.append(element[index + 4 : index + 4 + size])
            index += 4 + size
        elements += reversed(inner)
    return messages


def _message(element: bytes, arrival: float) -> Message:
    """Parse one message. Raises ValueError or python-osc's errors if it is none."""
    address, start = osc_types.get_string(element, 0)
    tags, stop = osc_types.get_string(element, start) if element[start:] else (",", start)
    tags = tags.translate(_EQUIVALENT_TAGS)
    if not (address.startswith("/") and _KNOWN_TAGS.issuperset(tags)):
        raise ValueError
    arguments = OscMessage(element[:start] + osc_types.write_string(tags) + element[stop:]).params
    numbers: list[float] = []
    texts: tuple[list[str], list[str]] = ([], [])
    for value in (x for each in arguments for x in (each if isinstance(each, list) else [each])):
        if isinstance(value, str):
            texts[bool(numbers)].append(value)
        elif isinstance(value, int | float | None):
            numbers.append(float("nan" if value is None else value))
    return Message(arrival, address, tuple(numbers), *map("_".join, texts))


class EventSender:
    """Sends each event as its label, score, start frame, stop frame and likely next label."""

    def __init__(self, target: str) -> None:
        self._target = target
        try:
            self._client = SimpleUDPClient(*host_and_port(target), family=socket.AF_UNSPEC)
        except (OSError, UnicodeError):
            raise KinewarpError(f"{target}: no such host. Check its name or address.") from None

    def __call__(self, event: dict[str, Any]) -> None:
        """Send the fields of an ``Event``. A failure only warns, so that recognising goes on."""
        coming = "" if event["next_label"] is None else str(event["next_label"])
        frames = event["start_frame"], event["stop_frame"]
        try:
            self._client.send_message(
                EVENT_ADDRESS, [str(event["label"]), event["score"], *frames, coming]
            )
        except OSError as error:
            warn(f"{self._target}: events cannot be sent ({error.strerror})")
