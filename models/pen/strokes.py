"""Cut a signature into strokes where its curvature stands out at many scales, and compare their shapes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .motion import Motion, Series, distance_along, lengths, points_at, smoothed

_PIECES = 6  # a stroke's shape is the directions of this many equal pieces
_MIN_TURN = 0.05  # radians; a smaller maximum is the noise of a straight line
_MARK_SPREAD = 0.05  # radii; marks of different scales this close together are the same corner
_BIN = _MARK_SPREAD / 2
_MAX_BINS = 20_000
_PLACE_TOLERANCE = 0.9  # radii
_LENGTH_POWER = 0.5


@dataclass(frozen=True, slots=True)
class Strokes:
    directions: Series
    length: Series
    centre: Series
    duration_ms: Series

    def __len__(self) -> int:
        return len(self.length)


def cut_strokes(motion: Motion) -> Strokes:
    along = distance_along(motion.xy) + np.arange(len(motion)) * 1e-9
    cuts = np.r_[0, _corners(motion.xy, along), along[-1]]
    points = points_at(np.linspace(cuts[:-1], cuts[1:], _PIECES + 1, axis=1), along, motion.xy)
    pieces = np.diff(points, axis=1)
    directions = (pieces / (lengths(pieces)[..., None] + 1e-9)).reshape(len(pieces), -1)
    return Strokes(directions, np.diff(cuts), points.mean(axis=1), np.diff(_times_at(cuts, along)) * motion.step_ms)


def shape_similarity(first: Strokes, second: Strokes) -> Series:
    """For each pair of strokes, from 0 to 1: alike in direction throughout, in length and in place."""
    heading = (first.directions @ second.directions.T / _PIECES).clip(0)
    sizes = np.exp(-_LENGTH_POWER * np.abs(np.log((first.length[:, None] + 0.1) / (second.length + 0.1))))
    apart = lengths(first.centre[:, None] - second.centre) / _PLACE_TOLERANCE
    return heading * sizes * np.exp(-(apart**2) / 2)


def _corners(xy: Series, along: Series) -> Series:
    """The distances along the path at which the saliency peaks above its mean."""
    bins = int(np.clip(along[-1] / _BIN, 3, _MAX_BINS))
    marks = np.bincount((_curvature_marks(xy, along) * bins).astype(int), minlength=bins)
    saliency = smoothed(marks.astype(np.float64), _MARK_SPREAD / _BIN)
    peaks = np.flatnonzero(_is_peak(saliency) & (saliency > saliency.mean()))
    return (peaks + 0.5) / bins * along[-1]


def _curvature_marks(xy: Series, along: Series) -> Series:
    """Resample to 3, 4, ... N points, all in one array, and give the share of the path before each maximum."""
    scales = np.arange(3, len(xy) + 1)
    last = np.repeat(scales - 1, scales)
    index = np.arange(len(last)) - np.repeat(np.cumsum(scales) - scales, scales)
    steps = np.diff(points_at(index / last * along[-1], along, xy) @ (1, 1j))
    turn = np.r_[0, np.abs(np.angle(steps[1:] * steps[:-1].conj())), 0] * ((index > 0) & (index < last))
    return (index / last)[_is_peak(turn) & (turn > _MIN_TURN)]


def _is_peak(values: Series) -> NDArray[np.bool_]:
    return np.r_[False, (values[1:-1] > values[:-2]) & (values[1:-1] >= values[2:]), False]


def _times_at(cuts: Series, along: Series) -> Series:
    """In frames. The pen lingers in a corner, so take the middle of its stay."""
    frames = np.arange(len(along))
    return (np.interp(cuts - _MARK_SPREAD, along, frames) + np.interp(cuts + _MARK_SPREAD, along, frames)) / 2
