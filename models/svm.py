"""An RBF support vector machine held as plain arrays, with exact SHAP values."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..schemas.records import Floats
from .forest import unit_quadrature


@dataclass(frozen=True)
class Svm:
    """`weights` and `bias` give log-odds. Features are centred and scaled so that the kernel is exp(-distance²)."""

    mean: Floats
    scale: Floats
    vectors: Floats
    weights: Floats
    bias: Floats

    @classmethod
    def from_sklearn(cls, scaler: Any, machine: Any, odds: Any) -> Self:
        """Join a StandardScaler, an SVC with a numeric gamma, and a LogisticRegression on its decision values."""
        root, slope = np.sqrt(machine.gamma), odds.coef_[0, 0]
        weights, bias = slope * machine.dual_coef_[0], slope * machine.intercept_ + odds.intercept_
        arrays = scaler.mean_, root / scaler.scale_, root * machine.support_vectors_, weights, bias
        return cls(*(array.astype(np.float32) for array in arrays))

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**np.load(path))

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **asdict(self))

    def explain(self, features: Floats) -> tuple[float, Floats]:
        """Return the chance of the genuine class, and what each feature adds to the log-odds of an average pair."""
        # The kernel is a product over features, so each support vector's Shapley values are a short integral.
        present = np.exp(-((((features - self.mean) * self.scale) - self.vectors) ** 2))
        absent = np.exp(-(self.vectors**2))
        contributions = np.zeros(len(features), np.float32)
        for point, weight in zip(*unit_quadrature(len(features)), strict=True):
            factors = point * present + (1 - point) * absent + 1e-30
            contributions += weight * (self.weights * factors.prod(1)) @ ((present - absent) / factors)
        odds = float(self.weights @ present.prod(1) + self.bias[0])
        return float(1 / (1 + np.exp(-odds))), contributions
