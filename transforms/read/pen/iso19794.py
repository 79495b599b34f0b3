"""The full format of ISO/IEC 19794-7:2007, bare or behind a wrapper's header."""

import io
import re
from dataclasses import dataclass

import numpy as np

from ....schemas.errors import UnreadableError
from ....schemas.records import PenTrace
from .points import Column, build_trace, check_size, split_strokes

_CHANNELS = ("X", "Y", "Z", "VX", "VY", "AX", "AY", "T", "DT", "F", "S", "TX", "TY", "Az", "El", "R")
_OPTIONAL = {"F": "pressure", "Az": "azimuth", "El": "altitude"}
_MARK = re.compile(rb"SDI\0([ \d]\d\d)\0")
_MAX_WRAPPER_BYTES = 256
_HAS_SCALE, _HAS_STATISTICS, _IS_CONSTANT = 0x80, 0x78, 0x04


@dataclass(frozen=True)
class _Channel:
    scale: float | None  # stored values for each unit
    constant: bool


def find_record(data: bytes) -> re.Match[bytes] | None:
    return _MARK.search(data, 0, _MAX_WRAPPER_BYTES)


def read_iso(data: bytes) -> PenTrace:
    mark = find_record(data)
    if mark is None or mark[1] != b" 10":
        raise UnreadableError("of ISO/IEC 19794-7, only the 2007 full format (version 1.0) can be read")
    stream = io.BytesIO(data[mark.end() :])
    mask = _integer(stream, 2)
    channels = {name: _describe(stream) for bit, name in enumerate(_CHANNELS) if mask & (0x8000 >> bit)}
    values = _read_points(stream, channels)
    # Positions are offset by 32768, which does not matter here, as a trace counts from its corner.
    named = {"x": values["X"], "y": values["Y"]} | {
        name: values[key] for key, name in _OPTIONAL.items() if key in values
    }
    if (time_ms := _clock(channels, values)) is not None:
        named["time_ms"] = time_ms
    contact = next((values[key] for key in ("S", "F") if key in values and values[key].any()), np.ones_like(named["x"]))
    return build_trace(split_strokes(named, np.zeros(len(contact), bool), contact > 0))


def _describe(stream: io.BytesIO) -> _Channel:
    flags = _integer(stream, 1)
    scale = None
    if flags & _HAS_SCALE:
        exponent, fraction = divmod(_integer(stream, 2), 2048)
        scale = (1 + fraction / 2048) * 2.0 ** (exponent - 16)
    _take(stream, 2 * (flags & _HAS_STATISTICS).bit_count())
    return _Channel(scale, bool(flags & _IS_CONSTANT))


def _read_points(stream: io.BytesIO, channels: dict[str, _Channel]) -> dict[str, Column]:
    stored = [name for name, channel in channels.items() if not channel.constant]
    if "X" not in stored or "Y" not in stored:
        raise UnreadableError("the ISO/IEC 19794-7 record has no X and Y channels")
    _take(stream, 2)  # a reserved byte, and the flag for extended data
    count = _integer(stream, 3)
    check_size(count)
    layout = np.dtype([(name, "u1" if name == "S" else ">u2") for name in stored])
    points = np.frombuffer(_take(stream, count * layout.itemsize), layout)
    return {name: points[name] / (channels[name].scale or 1.0) for name in stored}


def _clock(channels: dict[str, _Channel], values: dict[str, Column]) -> Column | None:
    """Scaled times are seconds; times with no scale are taken for milliseconds."""
    if "T" in values:
        return values["T"] * (1000 if channels["T"].scale else 1)
    if "DT" in values:
        return np.cumsum(values["DT"]) * (1000 if channels["DT"].scale else 1)
    if "DT" in channels and (rate := channels["DT"].scale):
        return np.arange(len(values["X"]), dtype=np.float64) * 1000 / rate
    return None


def _integer(stream: io.BytesIO, size: int) -> int:
    return int.from_bytes(_take(stream, size), "big")


def _take(stream: io.BytesIO, size: int) -> bytes:
    chunk = stream.read(size)
    if len(chunk) < size:
        raise UnreadableError("the ISO/IEC 19794-7 record is cut short")
    return chunk
