"""The JSON that the signature_pad library's `toData()` gives: a list of strokes, each with its points."""

import json
from typing import Any

import numpy as np

from ....schemas.errors import UnreadableError
from ....schemas.records import PenTrace
from .points import Channels, build_trace, check_size

_OPTIONAL = {"time": "time_ms", "pressure": "pressure"}


def read_signature_pad(data: bytes) -> PenTrace:
    try:
        groups = json.loads(data)
    except RecursionError:
        raise UnreadableError("the signature_pad JSON is nested too deeply") from None
    except ValueError as error:
        raise UnreadableError(f"the signature_pad JSON is malformed: {error}") from None
    check_size(0, len(groups))
    return build_trace([_stroke(number, group) for number, group in enumerate(groups, 1)])


def _stroke(number: int, group: Any) -> Channels:
    where = f"stroke {number} of the signature_pad JSON"
    if isinstance(group, dict) and group.get("compositeOperation") == "destination-out":
        raise UnreadableError(f"{where} is an eraser's, so the points are not the signature that was shown")
    points = group.get("points") if isinstance(group, dict) else group
    if not isinstance(points, list) or not all(isinstance(point, dict) for point in points):
        raise UnreadableError(f"{where} has no list of points")
    check_size(len(points))
    present = {key: name for key, name in _OPTIONAL.items() if all(point.get(key) is not None for point in points)}
    channels = {}
    for key, name in ({"x": "x", "y": "y"} | present).items():
        try:
            channels[name] = np.array([float(point[key]) for point in points])
        except (KeyError, TypeError, ValueError, OverflowError):
            raise UnreadableError(f'{where} has a point whose "{key}" is missing or not a number') from None
    return channels
