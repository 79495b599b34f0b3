"""The checks and limits that the points of every format pass on their way to a trace."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ....schemas.errors import UnreadableError
from ....schemas.records import Floats, PenTrace

MAX_POINTS = 100_000
MAX_STROKES = 2_000
_MAX_VALUE = 1e15
_STEP_RANGE_MS = (0.2, 1000.0)  # beyond these, the clock counts seconds or microseconds

Column = NDArray[np.float64]
Channels = Mapping[str, Column]  # by the names of PenTrace's fields


def check_size(points: int, strokes: int = 1) -> None:
    if points > MAX_POINTS:
        raise UnreadableError(f"the pen file has more than {MAX_POINTS:,} points")
    if strokes > MAX_STROKES:
        raise UnreadableError(f"the pen file has more than {MAX_STROKES:,} strokes")


def split_strokes(channels: Channels, starts: NDArray[np.bool_], down: NDArray[np.bool_]) -> list[Channels]:
    """Drop the points where the pen is not `down`, and cut there and before each point that `starts` marks."""
    begins = (starts | ~np.r_[False, down][:-1])[down]
    cuts = np.flatnonzero(begins)[1:]
    check_size(len(down), len(cuts) + 1)
    pieces = [np.split(column[down], cuts) for column in channels.values()]
    return [dict(zip(channels, columns, strict=True)) for columns in zip(*pieces, strict=True)]


def build_trace(strokes: Sequence[Channels]) -> PenTrace:
    """Join strokes into a trace. A channel is kept if every stroke has it and it ever changes."""
    strokes = [stroke for stroke in strokes if len(stroke["x"])]
    if not strokes:
        raise UnreadableError("the pen file holds no strokes")
    lengths = [len(stroke["x"]) for stroke in strokes]
    check_size(sum(lengths), len(strokes))
    names = [name for name in strokes[0] if all(name in stroke for stroke in strokes)]
    channels = {name: _checked(name, np.concatenate([stroke[name] for stroke in strokes])) for name in names}
    x, y = channels.pop("x"), channels.pop("y")
    if not (x.any() or y.any()):
        raise UnreadableError("the pen file holds a single dot")
    number = np.repeat(np.arange(len(strokes), dtype=np.int32), lengths)
    if "time_ms" in channels and not _clock_runs(channels["time_ms"], number):
        del channels["time_ms"]
    return PenTrace(x, y, number, **{name: column for name, column in channels.items() if np.ptp(column)})


def _checked(name: str, column: Column) -> Floats:
    if not (np.abs(column) < _MAX_VALUE).all():
        raise UnreadableError(f"the pen file's {name} channel has a value that is out of range or not a number")
    # Count from zero before narrowing: a float32 cannot hold milliseconds since 1970.
    return (column - column.min() if name in ("x", "y", "time_ms") else column).astype(np.float32)


def _clock_runs(time_ms: Floats, stroke: NDArray[np.int32]) -> bool:
    """Some software gives all the points of a stroke one time. That is no timing."""
    steps = np.diff(time_ms)[np.diff(stroke) == 0]
    if np.count_nonzero(steps > 0) <= len(steps) / 10:
        return False
    usual = float(np.median(steps[steps > 0]))
    if not _STEP_RANGE_MS[0] <= usual <= _STEP_RANGE_MS[1]:
        raise UnreadableError(f"the pen file's points are {usual:.3g} ms apart, as no pad's are: give times in ms")
    return True
