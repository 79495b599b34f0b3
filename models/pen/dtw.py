"""Dynamic time warping with steps weighted 1, 2, 1, on the 34 local features: whole, or stroke by stroke."""

from collections.abc import Callable, Sequence

import numpy as np

from .local_features import local_features
from .motion import Motion, Series


def enroll_whole(specimens: Sequence[Motion]) -> Callable[[Motion], float]:
    return _enroll(specimens, lambda costs, _specimen, _questioned: warped_cost(costs))


def enroll_by_stroke(specimens: Sequence[Motion]) -> Callable[[Motion], float]:
    return _enroll(specimens, _cost_by_stroke)


def warped_cost(costs: Series) -> float:
    """The cheapest path through a matrix, where a diagonal step counts twice, over the sum of the steps' weights.

    dtaidistance has no such weights. Within a row, the best run of sideways steps is a running minimum.
    """
    if costs.shape[0] > costs.shape[1]:
        costs = costs.T
    running = np.cumsum(costs, axis=1)
    above = np.full(costs.shape[1] + 1, np.inf)
    above[0] = 0.0
    for cost, total in zip(costs, running, strict=True):
        entering = np.minimum(above[1:], above[:-1] + cost) + cost
        above[1:] = np.minimum.accumulate(entering - total) + total
        above[0] = np.inf
    return float(above[-1]) / sum(costs.shape)


def _enroll(
    specimens: Sequence[Motion], distance: Callable[[Series, Motion, Motion], float]
) -> Callable[[Motion], float]:
    enrolled = [(specimen, local_features(specimen)) for specimen in specimens]

    def similarity(questioned: Motion) -> float:
        features = local_features(questioned)
        return -min(distance(_distances(known, features), specimen, questioned) for specimen, known in enrolled)

    return similarity


def _distances(first: Series, second: Series) -> Series:
    squares = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T
    return np.sqrt(squares.clip(0))


def _cost_by_stroke(costs: Series, specimen: Motion, questioned: Motion) -> float:
    """Warp each pen-down stroke onto its partner alone."""
    rows, columns = _paired_cuts(_stroke_starts(specimen), _stroke_starts(questioned), costs.shape)
    blocks = [np.split(band, columns, axis=1)[number] for number, band in enumerate(np.split(costs, rows))]
    return sum(warped_cost(block) * sum(block.shape) for block in blocks) / sum(costs.shape)


def _stroke_starts(motion: Motion) -> list[int]:
    down = motion.down > 0.5
    return (np.flatnonzero(down[1:] & ~down[:-1]) + 1).tolist()


def _paired_cuts(first: list[int], second: list[int], frames: tuple[int, ...]) -> tuple[list[int], list[int]]:
    """Where one signature lifts the pen more often, keep the lifts that are each other's nearest in time."""
    if len(first) == len(second):
        return first, second
    if not first or not second:
        return [], []
    apart = np.abs(np.array(first)[:, None] / frames[0] - np.array(second) / frames[1])
    mutual = [(i, j) for i, j in enumerate(apart.argmin(axis=1)) if apart[:, j].argmin() == i]
    return [first[i] for i, _ in mutual], [second[j] for _, j in mutual]
