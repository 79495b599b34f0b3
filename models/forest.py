"""A random forest held as plain arrays, with exact TreeSHAP by table look-up."""

import functools
import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..schemas.records import Floats


@dataclass(frozen=True)
class Forest:
    """One row for each leaf of every tree, one column for each distinct feature on the path to it.

    A path asks `low < x[feature] <= high`, and `share` of the training data answered yes. Short paths are padded
    with questions that everything passes, which leave Shapley values as they are.
    """

    feature: np.ndarray
    low: Floats
    high: Floats
    share: Floats
    value: Floats

    @classmethod
    def from_sklearn(cls, forest: Any) -> Self:
        """Flatten a fitted RandomForestClassifier with two classes. Tables grow as 2**depth, so keep it shallow."""
        leaves = [leaf for estimator in forest.estimators_ for leaf in _leaves(estimator.tree_, 0, {})]
        depth = max(len(path) for path, _ in leaves)
        padding = [(0, -np.inf, np.inf, 1.0)] * depth
        rows = np.array([([(name, *ask) for name, ask in path.items()] + padding)[:depth] for path, _ in leaves])
        # Rounding a bound down keeps every comparison with a float32 feature as scikit-learn makes it.
        bounds = rows[..., 1:3].astype(np.float32)
        bounds = np.where(bounds > rows[..., 1:3], np.nextafter(bounds, np.float32(-np.inf)), bounds)
        values = np.array([value for _, value in leaves], np.float32) / np.float32(len(forest.estimators_))
        return cls(
            rows[..., 0].astype(np.int16), bounds[..., 0], bounds[..., 1], rows[..., 3].astype(np.float32), values
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**np.load(path))

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **asdict(self))

    def explain(self, features: Floats) -> tuple[float, Floats]:
        """Return the chance of the genuine class, and each feature's contribution to it."""
        asked, low, high, bits, first_rows, table = self._lookup
        seen = features.take(asked)
        answers = (((seen > low) & (seen <= high)) * bits).sum(0, dtype=np.uint8)
        values = table.take(first_rows + answers, axis=0)
        contributions = np.bincount(self._flat_feature, values.ravel(), len(features)).astype(np.float32)
        return self._average + float(contributions.sum()), contributions

    @functools.cached_property
    def _average(self) -> float:
        return float(self.value @ self.share.prod(1))

    @functools.cached_property
    def _flat_feature(self) -> np.ndarray:
        return self.feature.ravel().astype(np.intp)

    @functools.cached_property
    def _lookup(self) -> tuple[np.ndarray, ...]:
        """Work out each leaf's Shapley values for every combination of answers along its path."""
        leaves, depth = self.feature.shape
        answers = (np.arange(2**depth)[:, None] >> np.arange(depth) & 1).astype(np.float32)[:, :, None]
        shares, table = self.share.T, np.zeros((2**depth, depth, leaves), np.float32)
        for point, weight in zip(*unit_quadrature(depth), strict=True):
            factors = point * answers + (1 - point) * shares
            table += weight * factors.prod(1, keepdims=True) / factors
        table = (table * (answers - shares) * self.value).transpose(2, 0, 1).reshape(-1, depth)
        asked, low, high = (np.ascontiguousarray(array.T) for array in (self.feature, self.low, self.high))
        bits = (1 << np.arange(depth, dtype=np.uint8))[:, None]
        return asked.astype(np.intp), low, high, bits, np.arange(leaves) * 2**depth, table


def unit_quadrature(players: int) -> tuple[Floats, Floats]:
    """Return points and weights on (0, 1) that give the Shapley values of a product of `players` factors exactly."""
    points, weights = np.polynomial.legendre.leggauss(math.ceil(players / 2))
    return ((points + 1) / 2).astype(np.float32), (weights / 2).astype(np.float32)


def _leaves(tree: Any, node: int, path: dict[int, tuple[float, float, float]]) -> list[tuple[dict, float]]:
    left, right = tree.children_left[node], tree.children_right[node]
    if left < 0:
        return [(path, tree.value[node, 0, 1] / tree.value[node, 0].sum())]
    feature, threshold, cover = tree.feature[node], tree.threshold[node], tree.weighted_n_node_samples
    low, high, share = path.get(feature, (-np.inf, np.inf, 1.0))
    below = path | {feature: (low, min(high, threshold), share * cover[left] / cover[node])}
    above = path | {feature: (max(low, threshold), high, share * cover[right] / cover[node])}
    return _leaves(tree, left, below) + _leaves(tree, right, above)
