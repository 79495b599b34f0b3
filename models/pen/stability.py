"""Stability regions, the runs of strokes that a signer repeats, and whether a signature has them in shape and time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from .motion import Motion, Series, lengths
from .strokes import Strokes, cut_strokes, shape_similarity

Partners = NDArray[np.intp]  # for each stroke of a signature, the stroke of another that it matches, or UNMATCHED

UNMATCHED = -1
TIME_WINDOW_MS = 20.0

_SIMILAR = 0.75  # the mean similarity that a run needs
_MIN_RUN = 2
_LONE_TOLERANCE = 0.2  # with one reference: the share by which a stroke's duration is taken to vary


def similar_runs(first: Strokes, second: Strokes) -> Partners:
    """Take the run of stroke pairs that stands out most among those of every length, then the best that is left."""
    gain = shape_similarity(first, second) - _SIMILAR
    partners = np.full(len(first), UNMATCHED)
    taken = np.zeros(len(second), bool)
    for row, column, length in _runs(gain):
        rows, columns = np.arange(row - length, row) + 1, np.arange(column - length, column) + 1
        free = (partners[rows] == UNMATCHED) & ~taken[columns]
        if free.sum() >= min(_MIN_RUN, *gain.shape):
            partners[rows[free]] = columns[free]
            taken[columns[free]] = True
    return partners


def _runs(gain: Series) -> list[tuple[int, int, int]]:
    """The last row, last column and length of each diagonal run that no shorter or longer one beats, best first."""
    total = np.zeros((gain.shape[0] + 1, gain.shape[1] + 1))
    length = np.zeros(total.shape, int)
    for row, gains in enumerate(gain):
        total[row + 1, 1:] = np.maximum(total[row, :-1] + gains, 0)
        length[row + 1, 1:] = (length[row, :-1] + 1) * (total[row + 1, 1:] > 0)
    rows, columns = np.nonzero((gain > 0) & (length[1:, 1:] >= min(_MIN_RUN, *gain.shape)))
    order = np.argsort(-total[rows + 1, columns + 1], kind="stable")
    runs = {}
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        size = int(length[row + 1, column + 1])
        runs.setdefault((row - size, column - size), (row, column, size))
    return list(runs.values())


@dataclass(frozen=True)
class StabilityRegions:
    """The strokes that two references share: `stable[i]` numbers them on reference i, in the same order."""

    references: tuple[Strokes, Strokes]
    stable: tuple[Partners, Partners]

    @classmethod
    def between(cls, first: Strokes, second: Strokes, partners: Partners) -> "StabilityRegions":
        shared = np.flatnonzero(partners != UNMATCHED)
        return cls((first, second), (shared, partners[shared]))

    def ratios(self, questioned: Strokes, partners: Sequence[Partners]) -> tuple[Series, Series]:
        """The point (r1, r2) by shape, and by shape and duration. `partners` are each reference's in `questioned`."""
        first, second = (one.duration_ms[stable] for one, stable in zip(self.references, self.stable, strict=True))
        found = np.array([matches[stable] for matches, stable in zip(partners, self.stable, strict=True)])
        taken = questioned.duration_ms[found]
        excess = np.abs(np.abs(first - second) - (np.abs(taken - first) + np.abs(taken - second)) / 2)
        matched, count = found != UNMATCHED, max(len(first), 1)
        return matched.sum(axis=1) / count, (matched & (excess < TIME_WINDOW_MS)).sum(axis=1) / count


def genuine_margin(points: Series, genuine: Series, forged: Series) -> Series:
    """Above 0 for the points (r1, r2) that the training points `genuine` and `forged` make genuine.

    One circle about (1, 1) reaches the nearest forgery, one about (0, 0) the nearest genuine signature. A point
    outside both goes to the nearer; a point inside both leaves the circle whose border is nearer.
    """
    genuine_depth = lengths(1 - forged).min() - lengths(1 - points)
    forged_depth = lengths(genuine).min() - lengths(points)
    return genuine_depth - forged_depth


def lone_similarity(reference: Strokes, questioned: Strokes) -> float:
    """The form for one reference and no forgeries: the share of both signatures' strokes that match.

    A stroke that matches in shape counts for less, the further its duration is from the reference's.
    """
    partners = similar_runs(reference, questioned)
    matched = partners != UNMATCHED
    expected, taken = reference.duration_ms[matched], questioned.duration_ms[partners[matched]]
    on_time = np.exp(-(((taken - expected) / (TIME_WINDOW_MS + _LONE_TOLERANCE * expected)) ** 2))
    return 2 * float(on_time.sum()) / (len(reference) + len(questioned))


def enroll_lone(specimens: Sequence[Motion]) -> Callable[[Motion], float]:
    references = [cut_strokes(specimen) for specimen in specimens]

    def similarity(questioned: Motion) -> float:
        strokes = cut_strokes(questioned)
        return float(np.mean([lone_similarity(reference, strokes) for reference in references]))

    return similarity


def enroll_pair(specimens: Sequence[Motion]) -> Callable[[Motion], float]:
    """The paper's form, on the two specimens that share most: the mean of r1 and r2. One specimen is taken alone."""
    if len(specimens) == 1:
        return enroll_lone(specimens)
    pairs = combinations(map(cut_strokes, specimens), 2)
    candidates = (StabilityRegions.between(*pair, similar_runs(*pair)) for pair in pairs)
    regions = max(candidates, key=lambda candidate: len(candidate.stable[0]))

    def similarity(questioned: Motion) -> float:
        strokes = cut_strokes(questioned)
        _, on_time = regions.ratios(strokes, [similar_runs(reference, strokes) for reference in regions.references])
        return float(on_time.mean())

    return similarity
