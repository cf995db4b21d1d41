"""Open Sound Control over UDP: the socket, and the messages in its packets."""

import socket
import struct
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from threading import Event
from typing import Any, NamedTuple

from pythonosc.osc_message import OscMessage, ParseError
from pythonosc.udp_client import SimpleUDPClient

from kinewarp.core.errors import KinewarpError, KinewarpWarning
from kinewarp.io.live.source import POLL_SECONDS

LOOPBACK = "127.0.0.1"
EVENT_ADDRESS = "/kinewarp/event"

_BUNDLE = b"#bundle\0"
_BUNDLE_HEAD = 16  # that word and a time tag
_LARGEST_PACKET = 65535


class Message(NamedTuple):
    """One without an address says that nothing came for a moment."""

    arrival: float
    address: str = ""
    numbers: tuple[float, ...] = ()


def host_and_port(text: str) -> tuple[str, int]:
    """
    >>> host_and_port("9000")
    ('127.0.0.1', 9000)
    """
    host, _, port = text.rpartition(":")
    if not (port.isdecimal() and 0 < int(port) < 2**16):
        raise KinewarpError(f"{text!r} is no OSC port. Write PORT or HOST:PORT, such as 9000.")
    return host.strip("[]") or LOOPBACK, int(port)


def listen(host: str, port: int, stop: Event, tell: Callable[[str], None]) -> Iterator[Message]:
    """The messages that hold numbers."""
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
            except (ParseError, ValueError, struct.error, OverflowError):
                messages = []
                warnings.warn("passing over packets that are not OSC", KinewarpWarning, 1)
            yield from messages or [Message(time.perf_counter())]


def _messages(packet: bytes, arrival: float) -> list[Message]:
    """python-osc's own bundle parser never returns from an element of negative size."""
    messages, elements = [], [packet]
    while elements:
        element = elements.pop()
        if not element.startswith(_BUNDLE):
            message = OscMessage(element)
            if not message.address.startswith("/"):
                raise ValueError
            if numbers := tuple(_numbers(message.params)):
                messages.append(Message(arrival, message.address, numbers))
            continue
        inner, place = [], _BUNDLE_HEAD
        while place < len(element):
            (size,) = struct.unpack_from(">I", element, place)
            inner.append(element[place + 4 : place + 4 + size])
            place += 4 + size
        elements += reversed(inner)
    return messages


def _numbers(arguments: list[Any]) -> Iterator[float]:
    flat = (x for each in arguments for x in (each if isinstance(each, list) else [each]))
    return (float("nan" if x is None else x) for x in flat if isinstance(x, int | float | None))


class EventSender:
    """Sends each event as its label, score, start frame, stop frame and likely next label."""

    def __init__(self, target: str) -> None:
        self._target = target
        try:
            self._client = SimpleUDPClient(*host_and_port(target), family=socket.AF_UNSPEC)
        except (OSError, UnicodeError):
            raise KinewarpError(f"{target}: no such host. Check its name or address.") from None

    def __call__(self, event: dict[str, Any]) -> None:
        coming = "" if event["next_label"] is None else str(event["next_label"])
        frames = event["start_frame"], event["stop_frame"]
        try:
            self._client.send_message(
                EVENT_ADDRESS, [str(event["label"]), event["score"], *frames, coming]
            )
        except OSError as error:
            text = f"{self._target}: events cannot be sent ({error.strerror})"
            warnings.warn(text, KinewarpWarning, 1)
