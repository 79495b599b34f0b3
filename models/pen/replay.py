"""Nobody signs the same way twice: a path that lies exactly on the specimen's is a copy of it."""

import numpy as np

from ...schemas.records import PenTrace
from .alignment import warping_path
from .motion import Series, affine_fit, derivative, distance_along, lengths, points_at, transformed, unit_points

# In radii of the signature. See docs/pen.md for how copies and genuine pairs fall on either side.
MAX_REPLAY_GAP = 0.012

_ROUGH_POINTS = 64
_ROUGH_GAP = 0.25
_FINE_POINTS = 256


def is_replay(first: PenTrace, second: PenTrace) -> bool:
    """Only the paths count, so a copy is found however it was timed, sampled, moved, stretched, turned or mirrored."""
    return path_gap(first, second) < MAX_REPLAY_GAP


def path_gap(first: PenTrace, second: PenTrace) -> float:
    """The mean distance between two paths, with the second laid over the first as well as an affine map can."""
    fixed, moving = unit_points(first), unit_points(second)
    target = _evenly(fixed, _ROUGH_POINTS)
    stretched = moving * np.ptp(fixed, axis=0) / (np.ptp(moving, axis=0) + 1e-9)
    rough, moving = min((_laid_over(start, target) for start in (moving, stretched)), key=lambda fit: fit[0])
    if rough > _ROUGH_GAP:
        return rough
    return _gap_across(_evenly(fixed, _FINE_POINTS), _evenly(moving, _FINE_POINTS))


def _laid_over(moving: Series, target: Series) -> tuple[float, Series]:
    for _ in range(2):  # Each fit changes which points are evenly spaced.
        moving = transformed(moving, affine_fit(_evenly(moving, _ROUGH_POINTS), target))
    return float(lengths(_evenly(moving, _ROUGH_POINTS) - target).mean()), moving


def _evenly(points: Series, count: int) -> Series:
    along = distance_along(points)
    return points_at(np.linspace(0, along[-1], count), along, points)


def _gap_across(fixed: Series, moving: Series) -> float:
    """Measured across the line only: along it, the gap is just where the samples happened to fall."""
    i, j = warping_path(fixed, moving)
    gap = transformed(moving[j], affine_fit(moving[j], fixed[i])) - fixed[i]
    tangent = derivative(fixed)[i]
    return float(np.mean(np.abs(gap[:, 0] * tangent[:, 1] - gap[:, 1] * tangent[:, 0]) / (lengths(tangent) + 1e-9)))
