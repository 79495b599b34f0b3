"""Five ways to compare vectors of global features.

A specimen or five cannot show how a signer varies, so each model leans on the writers it was trained on.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .global_features import global_features
from .motion import Motion, Series

Score = Callable[[Series], float]

_PRIOR_SPECIMENS = 5.0  # the population's covariance weighs as this many of the signer's own specimens


@dataclass(frozen=True)
class Population:
    """How features spread over all writers, and within a writer: as one covariance, and as a Gaussian mixture."""

    deviation: Series
    within: Series
    weights: Series
    means: Series
    covariances: Series

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Population":
        return cls(**{name: np.array(values) for name, values in fields.items()})


Model = Callable[[Series, Population], Score]


def enroll(model: Model, population: Population, specimens: Sequence[Motion]) -> Callable[[Motion], float]:
    score = model(np.array([global_features(specimen) for specimen in specimens]), population)
    return lambda questioned: score(global_features(questioned))


def euclidean(known: Series, population: Population) -> Score:
    return _nearness(known, np.diag(population.deviation**2))


def weighted(known: Series, population: Population) -> Score:
    return _nearness(known, np.diag(np.diag(_covariance(known, population))))


def mahalanobis(known: Series, population: Population) -> Score:
    return _nearness(known, _covariance(known, population))


def mixture(known: Series, population: Population) -> Score:
    """The population's mixture of the ways a writer strays from their own mean, moved to this signer's mean."""
    centres = known.mean(axis=0) + population.means
    covariances = population.covariances + population.within / len(known)  # the mean itself is uncertain
    return _log_density(population.weights, centres, covariances)


def parzen(known: Series, population: Population) -> Score:
    """A Gaussian window on each specimen, as wide as two signatures of one writer differ."""
    return _log_density(np.full(len(known), 1 / len(known)), known, 2 * population.within[None])


def _covariance(known: Series, population: Population) -> Series:
    centred = known - known.mean(axis=0)
    return (centred.T @ centred + _PRIOR_SPECIMENS * population.within) / (len(known) - 1 + _PRIOR_SPECIMENS)


def _nearness(known: Series, covariance: Series) -> Score:
    centre, precision = known.mean(axis=0), np.linalg.inv(covariance)
    return lambda features: -float(np.sqrt(max((features - centre) @ precision @ (features - centre), 0.0)))


def _log_density(weights: Series, centres: Series, covariances: Series) -> Score:
    precisions, heights = np.linalg.inv(covariances), np.log(weights) - np.linalg.slogdet(covariances)[1] / 2

    def log_density(features: Series) -> float:
        squares = np.einsum("...i,...ij,...j", centres - features, precisions, centres - features)
        return float(np.logaddexp.reduce(heights - squares / 2))

    return log_density
