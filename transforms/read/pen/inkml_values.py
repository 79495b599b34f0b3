"""The text inside an InkML trace: points between commas, whose values may be first or second differences."""

import re

import numpy as np

from .points import Column

_VALUE = re.compile(r"""([!'"]?) ?((?:- ?)?(?:#[\dA-Fa-f]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|[TF*?])|(\S)""")
_NOT_PLAIN = re.compile(r"[^\d\s,.-]|[\d.]-|-\s")
_ORDERS = {"!": 0, "'": 1, '"': 2}
_SYMBOLS = {"T": 1.0, "F": 0.0, "?": float("nan")}


def decode_points(text: str, regular: int, intermittent: int) -> Column:
    """A row for each point and a column for each regular channel. Raises ValueError, naming the point."""
    points = [point for point in text.split(",") if point.strip()]
    plain = not _NOT_PLAIN.search(text)
    rows = [point.split() if plain else _tokens(number, point) for number, point in enumerate(points, 1)]
    for number, row in enumerate(rows, 1):
        if not regular <= len(row) <= regular + intermittent:
            raise ValueError(f"point {number} has {len(row)} values for {regular} channels")
    if plain:
        return np.array([row[:regular] for row in rows], np.float64).reshape(-1, regular)
    return np.column_stack([_undo_differences([row[channel] for row in rows]) for channel in range(regular)])


def _tokens(number: int, point: str) -> list[str]:
    found = _VALUE.findall(" ".join(point.split()))
    if any(stray for _, _, stray in found):
        raise ValueError(f"point {number} is not all numbers: {point.strip()[:60]!r}")
    return [prefix + value.replace(" ", "") for prefix, value, _ in found]


def _undo_differences(tokens: list[str]) -> list[float]:
    """A prefix sets the order of difference for its value and the channel's later ones; `*` repeats the last."""
    values = []
    order = 0
    value = velocity = acceleration = 0.0
    for token in tokens:
        order = _ORDERS.get(token[0], order)
        text = token.lstrip("!'\"")
        given = (value, velocity, acceleration)[order] if text == "*" else _number(text)
        step = (given - value, given, velocity + given)[order]
        value, velocity, acceleration = (value + step if order else given), step, step - velocity
        values.append(value)
    return values


def _number(text: str) -> float:
    if text in _SYMBOLS:
        return _SYMBOLS[text]
    return float.fromhex(text.replace("#", "0x")) if "#" in text else float(text)
