"""Assembling OSC messages into frames. A phone sends each sensor apart, and at its own rate."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import chain, groupby

import numpy as np

from kinewarp.core.errors import KinewarpError, counted, some_of
from kinewarp.core.layout import coordinate_channels, unnamed_channels
from kinewarp.core.recording import ASSUMED_FPS
from kinewarp.core.roles import Role
from kinewarp.core.table.columns import Table, empty_columns, filled_columns
from kinewarp.core.table.confidence import ConfidenceMask
from kinewarp.io.live.osc import Message
from kinewarp.io.live.source import Chunk, Chunks

_OPENING_SECONDS = 1.0  # the addresses and the rate are learned from these
_PATIENCE_SECONDS = 5.0  # for an address that was asked for
_SILENCE_SECONDS = 0.5  # without a message, from which frames are lost; Wi-Fi's bursts are shorter
_STALE_SECONDS = 1.0  # after which a slow address's last values become gaps
_GAIN = 0.05  # the loop's gain: the share of the clock's error that each frame corrects
_FASTEST_FPS = 2000  # above any sender's rate; a burst must not pass for a faster one

# The Virtual Motion Capture protocol also sends its state, camera and lights.
_VMC_BONES = "/VMC/Ext/Bone/Pos"
_VMC_MOTION = ("/VMC/Ext/*/Pos", "/VMC/Ext/Blend/Val")
_VMC_POSE = ("x", "y", "z", "qx", "qy", "qz", "qw")


def osc_frames(
    messages: Iterator[Message],
    maps: Sequence[str],
    fps: float | None,
    confidence: float | None = None,
) -> Chunks:
    """Assemble messages into frames: one ends when every address has sent, or one sends again.

    Slower addresses keep their last values. Silence becomes lost frames.

    Args:
        maps: ``ADDRESS`` or ``ADDRESS=NAME,NAME``. With none, all addresses are taken.
        fps: The sender's rate. Without it, frames are timed by their arrival.
        confidence: The cut-off for points that come with a confidence.
    """
    wanted = _parsed(maps)
    opening = _opening(messages, list(wanted))
    if not opening:
        return
    if not wanted and any(each.address == _VMC_BONES for each in opening):
        wanted = {pattern: [] for pattern in _VMC_MOTION}
    address_of = _part_addresses(opening)
    names = _names({address_of(each): each for each in opening}, wanted)
    opening = [each._replace(address=address_of(each)) for each in opening]
    messages = (each._replace(address=address_of(each)) for each in messages)
    columns = tuple(chain.from_iterable(names.values()))
    table = Table("OSC", empty_columns(columns))
    table = table.with_role([column for column in table.columns if not column.name], Role.UNUSED)
    if not (channels := tuple(column.name for column in table.having(Role.CHANNEL))):
        raise KinewarpError(f"OSC: none of {some_of(columns)} is motion. Name them with --map.")
    mask = ConfidenceMask(table, confidence)
    rate = fps or _rate([each for each in opening if each.address in names])
    clock = _Clock(rate)
    for arrival, values in _frames(chain(opening, messages), names, rate):
        times = None if fps else np.array([clock.time_of(arrival)])
        frame = np.where(np.isinf(values), np.nan, values)[:, None]
        masked = mask(table.with_columns(filled_columns(table.columns, frame)))
        yield Chunk(
            np.column_stack([c.values for c in masked.having(Role.CHANNEL)]), channels, rate, times
        )


def _parsed(maps: Sequence[str]) -> dict[str, list[str]]:
    wanted = {}
    for address, _, names in (text.partition("=") for text in maps):
        if not address.startswith(("/", "*")):
            raise KinewarpError(
                f"--map {address}: an OSC address begins with a slash, as in /accel=ax,ay,az."
            )
        wanted[address] = [name.strip() for name in names.split(",")] if names else []
    return wanted


def _opening(messages: Iterator[Message], patterns: list[str]) -> list[Message]:
    """The first second of messages, or up to five while a wanted address is missing."""
    heard: list[Message] = []
    addresses: set[str] = set()
    for message in messages:
        heard += [message] * bool(message.address)
        addresses |= {message.address, f"{message.address}/{message.name}".removesuffix("/")}
        patience = _PATIENCE_SECONDS if _unheard(patterns, addresses) else _OPENING_SECONDS
        if heard and message.arrival - heard[0].arrival >= patience:
            break
    if heard and (absent := _unheard(patterns, addresses)):
        raise KinewarpError(
            f"OSC: nothing came to {some_of(absent)}, only to "
            f"{some_of(sorted(filter(None, addresses)), 12)}. Check --map."
        )
    return heard


def _unheard(patterns: list[str], addresses: set[str]) -> list[str]:
    return [p for p in patterns if not any(fnmatchcase(address, p) for address in addresses)]


def _part_addresses(opening: list[Message]) -> Callable[[Message], str]:
    """A function that gives each part its own address, where string arguments name the parts.

    Strings that never repeat, such as dates, name nothing. Those after the numbers may be a
    status, so they count only if they take turns. A lone part keeps the plain address.
    """
    heard = defaultdict(list)
    for message in opening:
        heard[message.address].append(message)
    naming: dict[str, tuple[str, str | None]] = {}
    for address, messages in heard.items():
        for field in ("name", "remark"):
            texts = [getattr(message, field) for message in messages]
            distinct, runs = len(set(texts)), len(list(groupby(texts)))
            if any(texts) and distinct < len(texts) and (field == "name" or runs > 2 * distinct):
                naming.setdefault(address, (field, texts[0] if distinct == 1 else None))

    def address_of(message: Message) -> str:
        field, lone = naming.get(message.address, ("address", message.address))
        part = getattr(message, field)
        return message.address if part == lone else f"{message.address}/{part}"

    return address_of


def _names(samples: dict[str, Message], wanted: dict[str, list[str]]) -> dict[str, Sequence[str]]:
    """A channel name for each number of each address; empty for a number to leave out."""
    given = {
        address: names
        for pattern, names in (wanted or {"*": []}).items()
        for address in sorted(samples)
        if fnmatchcase(address, pattern) or fnmatchcase(samples[address].address, pattern)
    }
    # The front of an address often names the device, which a model should not be tied to.
    ends = Counter(map(_end_of, given))
    result: dict[str, Sequence[str]] = {}
    for address, names in given.items():
        count = len(samples[address].numbers)
        own = _end_of(address) if ends[_end_of(address)] == 1 else address.replace("/", "_")[1:]
        if address != samples[address].address and address not in wanted:  # one of several parts
            names = [name and f"{own}.{name}" for name in names if name != "*"]
        if not names and address.startswith("/VMC/") and count >= len(_VMC_POSE):
            names = [f"{own}.{component}" for component in _VMC_POSE]
        if names == ["*"]:
            result[address] = unnamed_channels(count)
        elif len(names) > count:
            raise KinewarpError(
                f"OSC: {address} carries {counted(count, 'number')}, but --map gives "
                f"{len(names)} names. Give one for each."
            )
        elif len(names) > 1:
            result[address] = names + [""] * (count - len(names))
        else:
            result[address] = _spread((names or [own])[0], count)
    return result


def _end_of(address: str) -> str:
    parts = address.strip("/").split("/")
    is_axis = parts[-1].lower() in ("x", "y", "z", "w") or parts[-1].isdecimal()
    return ".".join(parts[-1 - is_axis :])


def _spread(name: str, count: int) -> Sequence[str]:
    if count in (2, 3):
        return coordinate_channels([name], count)
    return [name] if count == 1 else [f"{name}_{number}" for number in range(1, count + 1)]


def _rate(opening: list[Message]) -> float:
    busiest = Counter(each.address for each in opening).most_common(1)[0][0]
    arrivals = [each.arrival for each in opening if each.address == busiest]
    if len(arrivals) < 2:
        return ASSUMED_FPS
    rate = (len(arrivals) - 1) / max(arrivals[-1] - arrivals[0], 1e-9)
    return round(min(rate, _FASTEST_FPS), 1) or 0.1


def _frames(
    messages: Iterator[Message], names: dict[str, Sequence[str]], rate: float
) -> Iterator[tuple[float, list[float]]]:
    latest = {address: Message(-np.inf) for address in names}
    fresh: set[str] = set()
    last = filled = np.inf

    def frame() -> tuple[float, list[float]]:
        fresh.clear()
        values: list[float] = []
        for address, message in latest.items():
            is_stale = last - message.arrival > _STALE_SECONDS
            values += [np.nan] * len(names[address]) if is_stale else message.numbers
        return last, values

    for message in messages:
        is_silent = message.arrival - last > max(_SILENCE_SECONDS, 3 / rate)
        if fresh and (is_silent or message.address in fresh):
            yield frame()
        while is_silent and (filled := filled + 1 / rate) < message.arrival - 1 / rate:
            yield filled, [np.nan] * sum(map(len, names.values()))
        filled -= is_silent / rate
        if message.numbers and len(message.numbers) == len(names.get(message.address, ())):
            latest[message.address], last, filled = message, message.arrival, message.arrival
            fresh.add(message.address)
            if len(fresh) == len(names):
                yield frame()
    if fresh:
        yield frame()


class _Clock:
    """A phase-locked loop on arrival times: sensors sample steadily, but Wi-Fi comes in bursts."""

    def __init__(self, rate: float) -> None:
        self._step, self._time = 1 / rate, -np.inf

    def time_of(self, arrival: float) -> float:
        """The smoothed time of the next frame, in seconds."""
        error = arrival - (self._time + self._step)
        if error > _SILENCE_SECONDS:
            self._time = arrival
        else:
            self._time += max(self._step + _GAIN * error, self._step / 4)
            self._step = max(self._step + _GAIN**2 / 4 * error, 1 / _FASTEST_FPS)
        return self._time
