"""The text files of the SVC2004 and SUSIG collections: a count, then a point a line."""

import json

import numpy as np

from ....schemas.errors import UnreadableError
from ....schemas.records import PenTrace
from .points import Column, build_trace, check_size, split_strokes

Lines = list[tuple[int, str]]


def read_svc(data: bytes) -> PenTrace:
    """Columns x, y (upwards), time and button, then perhaps azimuth, altitude (tenths of a degree) and pressure."""
    x, y, time, button, *rest = _columns(_lines(data), widths=(4, 7))
    channels = {"x": x, "y": -y, "time_ms": time}
    starts = button == 0
    hovering = np.zeros_like(starts)
    if rest:
        channels |= {"azimuth": rest[0] / 10, "altitude": rest[1] / 10, "pressure": rest[2]}
        hovering = starts & (rest[2] == 0)
    return build_trace(split_strokes(channels, starts, ~hovering))


def read_susig(data: bytes) -> PenTrace:
    """A title line, then columns x, y, time, pressure and a mark on the end points of strokes."""
    x, y, time, pressure, marks = _columns(_lines(data)[1:], widths=(5,))
    # A marked point may be a stroke's first or its last: the pen was lifted on the side of the longer pause.
    pause = np.r_[np.inf, np.diff(time), np.inf]
    marked = np.flatnonzero(marks)
    starts = np.isin(np.arange(len(x)), marked + (pause[marked + 1] >= pause[marked]))
    channels = {"x": x, "y": y, "time_ms": time, "pressure": pressure}
    return build_trace(split_strokes(channels, starts, np.ones_like(starts)))


def _lines(data: bytes) -> Lines:
    text = data.decode(json.detect_encoding(data), errors="replace")
    return [(number, line) for number, line in enumerate(text.splitlines(), 1) if line.strip()]


def _columns(lines: Lines, widths: tuple[int, ...]) -> list[Column]:
    if len(lines) < 2:
        raise UnreadableError("the pen file holds no strokes")
    check_size(len(lines) - 1)
    (number, count), *points = lines
    (declared,) = _numbers(number, count.rpartition(":")[2], (1,))
    if declared != len(points):
        raise UnreadableError(f"the pen file declares {declared:.0f} points and holds {len(points)}")
    width = len(_numbers(*points[0], widths))
    return list(np.array([_numbers(number, line, (width,)) for number, line in points]).T)


def _numbers(number: int, line: str, widths: tuple[int, ...]) -> list[float]:
    fields = line.split()
    if len(fields) not in widths:
        expected = " or ".join(map(str, widths))
        raise UnreadableError(f"line {number} of the pen file has {len(fields)} values, not {expected}")
    try:
        return [float(field) for field in fields]
    except ValueError:
        raise UnreadableError(f"line {number} of the pen file is not all numbers: {line[:60]!r}") from None
