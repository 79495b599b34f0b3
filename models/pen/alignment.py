"""Pair the frames of two signatures, whichever way each pad counts y, and say where they differ."""

from dataclasses import dataclass

import numpy as np
from dtaidistance import dtw_cc  # pyright: ignore[reportAttributeAccessIssue]
from numpy.typing import NDArray

from ...schemas.records import Floats
from .motion import (
    Motion,
    Series,
    affine_fit,
    derivative,
    lengths,
    smoothed,
    standardised,
    transformed,
    with_shared_channels,
)

Frames = NDArray[np.intp]

MATCHES, MISTIMED, DIFFERS = 0.0, 0.5, 1.0

# The columns of `channels_of`, each with its weight in the alignment.
_WEIGHTS = {
    **dict.fromkeys(("x", "y"), 0.5),
    **dict.fromkeys(("velocity x", "velocity y"), 0.7),
    **dict.fromkeys(("direction x", "direction y"), 1.0),
    **dict.fromkeys(("acceleration x", "acceleration y"), 0.3),
    **{"turning": 0.0, "speed": 0.5, "speeding up": 0.0, "log speed": 0.0},
    **{"down": 1.0, "pressure": 0.5, "pressing harder": 0.0},
}
COLUMN = {name: column for column, name in enumerate(_WEIGHTS)}
_ALIGNED = np.flatnonzero(list(_WEIGHTS.values()))
_ALIGNED_WEIGHTS = np.array(list(_WEIGHTS.values()))[_ALIGNED]
_MIRROR = np.array([-1 if name.split()[-1] in ("y", "turning") else 1 for name in _WEIGHTS])

# About nine tenths of a genuine signature stays within all of these.
_MAX_SHAPE_ERROR = 0.75
_TIME_TOLERANCE_MS = 45.0
_TIME_TOLERANCE_SHARE = 0.3


@dataclass(frozen=True, slots=True)
class Side:
    """One signature, and the frame it is at, and its channels there, at each step of an alignment."""

    motion: Motion
    frames: Frames
    channels: Series


@dataclass(frozen=True, slots=True)
class Alignment:
    """`questioned` is `mirrored` if it fits the specimen better so. `cost` has a value for each step."""

    specimen: Side
    questioned: Side
    cost: Series
    mirrored: bool


def align(specimen: Motion, questioned: Motion) -> Alignment:
    specimen, questioned = with_shared_channels([specimen, questioned])
    known, unknown = channels_of(specimen), channels_of(questioned)
    options = []
    for motion, channels in ((questioned, unknown), (questioned.mirrored(), unknown * _MIRROR)):
        first, second = (side[:, _ALIGNED] * _ALIGNED_WEIGHTS for side in (known, channels))
        i, j = warping_path(first, second)
        cost = lengths(first[i] - second[j])
        options.append(
            Alignment(Side(specimen, i, known[i]), Side(motion, j, channels[j]), cost, motion is not questioned)
        )
    return min(options, key=lambda alignment: alignment.cost.sum())


def warping_path(first: Series, second: Series) -> tuple[Frames, Frames]:
    first, second = np.ascontiguousarray(first), np.ascontiguousarray(second)
    i, j = np.array(dtw_cc.warping_path_ndim(first, second, first.shape[1], inner_dist="euclidean")).T
    return i, j


def channels_of(motion: Motion) -> Series:
    """A row for each frame, with the columns of `COLUMN`."""
    velocity, direction = motion.velocity, motion.direction
    speed, turn = lengths(velocity), derivative(direction)
    pressure = np.zeros(len(motion)) if motion.pressure is None else motion.pressure
    scaled = standardised(np.column_stack([velocity, derivative(velocity), speed, derivative(speed)]))
    turning = direction[:, 0] * turn[:, 1] - direction[:, 1] * turn[:, 0]
    shape = [motion.xy, scaled[:, :2], direction, scaled[:, 2:4], turning]
    effort = [scaled[:, 4:], np.log(speed + 0.01), motion.down, pressure, standardised(derivative(pressure))]
    return np.column_stack(shape + effort)


def stroke_verdicts(alignment: Alignment, timed: bool) -> Floats:
    """For each point of the questioned trace, whether its stroke `MATCHES`, is `MISTIMED` or `DIFFERS`."""
    questioned = alignment.questioned
    stroke_of_frame = _strokes_between_slow_points(questioned.motion)
    stroke = stroke_of_frame[questioned.frames]
    verdicts = np.where(_shape_errors(alignment, stroke) > _MAX_SHAPE_ERROR, DIFFERS, MATCHES)
    if timed:
        expected, taken = (_durations(side, stroke) for side in (alignment.specimen, questioned))
        mistimed = np.abs(taken - expected) > np.maximum(_TIME_TOLERANCE_MS, _TIME_TOLERANCE_SHARE * expected)
        verdicts = np.maximum(verdicts, MISTIMED * mistimed)
    return verdicts[stroke_of_frame[questioned.motion.point_frames]].astype(np.float32)


def _strokes_between_slow_points(motion: Motion) -> Frames:
    """A hand slows between one movement and the next; at an even pace, corners do the same to the smoothed path."""
    speed = smoothed(lengths(motion.velocity), 1.0)
    slowest = (speed[1:-1] < speed[:-2]) & (speed[1:-1] <= speed[2:]) & (speed[1:-1] < 0.95 * speed.max())
    return np.cumsum(np.r_[False, slowest, False] | np.r_[False, np.diff(motion.down > 0.5)])


def _shape_errors(alignment: Alignment, stroke: Frames) -> Series:
    """How far each stroke lies from its counterpart, and how differently it points, weighted by ink."""
    known, unknown = alignment.specimen.channels, alignment.questioned.channels
    place, direction = slice(0, 2), slice(COLUMN["direction x"], COLUMN["direction y"] + 1)
    laid_over = transformed(known[:, place], affine_fit(known[:, place], unknown[:, place]))
    error = lengths(laid_over - unknown[:, place]) + lengths(known[:, direction] - unknown[:, direction])
    ink = np.exp(unknown[:, COLUMN["log speed"]])
    return np.divide(np.bincount(stroke, error * ink), np.bincount(stroke, ink), dtype=np.float64)


def _durations(side: Side, stroke: Frames) -> Series:
    return np.multiply(np.bincount(stroke, np.diff(side.frames, prepend=-1)), side.motion.step_ms, dtype=np.float64)
