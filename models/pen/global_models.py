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
_RELEVANCE = 0.25  # how reluctantly a component of the mixture moves to the specimens


@dataclass(frozen=True)
class Population:
    """The spread of each feature, the covariance within a writer, and a diagonal Gaussian mixture over all writers."""

    deviation: Series
    within: Series
    weights: Series
    means: Series
    variances: Series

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
    """Adapt the means of the population's mixture to the signer, and take the ratio of the two likelihoods."""
    log_shares = _log_components(known, population.means, population)
    shares = np.exp(log_shares - np.logaddexp.reduce(log_shares, axis=1, keepdims=True))
    means = (shares.T @ known + _RELEVANCE * population.means) / (shares.sum(axis=0)[:, None] + _RELEVANCE)

    def likelihood(features: Series, centres: Series) -> float:
        return float(np.logaddexp.reduce(_log_components(features[None], centres, population)[0]))

    return lambda features: likelihood(features, means) - likelihood(features, population.means)


def parzen(known: Series, population: Population) -> Score:
    """A Gaussian window on each specimen, as wide as two signatures of one writer differ."""
    precision = np.linalg.inv(2 * population.within)

    def log_density(features: Series) -> float:
        squares = np.einsum("ni,ij,nj->n", known - features, precision, known - features)
        return float(np.logaddexp.reduce(-squares / 2) - np.log(len(known)))

    return log_density


def _covariance(known: Series, population: Population) -> Series:
    centred = known - known.mean(axis=0)
    return (centred.T @ centred + _PRIOR_SPECIMENS * population.within) / (len(known) - 1 + _PRIOR_SPECIMENS)


def _nearness(known: Series, covariance: Series) -> Score:
    centre, precision = known.mean(axis=0), np.linalg.inv(covariance)
    return lambda features: -float(np.sqrt(max((features - centre) @ precision @ (features - centre), 0.0)))


def _log_components(features: Series, means: Series, population: Population) -> Series:
    squares = (features[:, None] - means) ** 2 / population.variances
    return np.log(population.weights) - (squares + np.log(population.variances)).sum(axis=-1) / 2
