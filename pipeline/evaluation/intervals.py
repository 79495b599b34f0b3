"""Error rates with 95% confidence intervals that take the writer, not the signature, as the independent unit."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...models.metrics import equal_error_rate
from .trials import Trial, TrialKind

_Z = 1.96
_RESAMPLES = 500


class Rate(NamedTuple):
    """A measured fraction, and the ends of its 95% interval."""

    value: float
    low: float
    high: float


class Scores:
    """The scores of one kind of trial, grouped by the writer whose specimens they met."""

    def __init__(self, trials: Iterable[Trial], kind: TrialKind) -> None:
        self.by_writer: dict[tuple[str, str], list[float]] = defaultdict(list)
        for trial in trials:
            if trial.kind == kind:
                self.by_writer[trial.dataset, trial.writer].append(trial.score)
        self.values = np.array([score for scores in self.by_writer.values() for score in scores])
        self._sizes = np.array([len(scores) for scores in self.by_writer.values()], dtype=int)
        self._writer = np.repeat(np.arange(len(self._sizes)), self._sizes)
        self._is_genuine = kind == "genuine"

    def __len__(self) -> int:
        return len(self.values)

    def error_rate(self, threshold: float) -> Rate:
        """The share of genuine scores below the threshold, or of forged ones at or above it."""
        errors = self.values < threshold if self._is_genuine else self.values >= threshold
        return _wilson(float(errors.mean()), min(self._independent(errors), self.independent_trials))

    @property
    def independent_trials(self) -> float:
        """How many independent trials these are worth.

        A handful of errors cannot show that errors cluster by writer, so the worst tenth of the scores stands in.
        """
        badness = -self.values if self._is_genuine else self.values
        return self._independent(badness >= np.quantile(badness, 0.9))

    def _independent(self, errors: NDArray[np.bool_]) -> float:
        """The size of an independent sample with the same variance: between the writers and the trials."""
        writers, rate = len(self._sizes), errors.mean()
        surplus = np.bincount(self._writer, weights=errors - rate)
        if writers < 2:
            return 1.0
        variance = writers / (writers - 1) * (surplus**2).sum() / len(self) ** 2
        if variance < 1e-18:
            return len(self)
        return float(np.clip(rate * (1 - rate) / variance, writers, len(self)))


def _wilson(rate: float, trials: float) -> Rate:
    pull = _Z**2 / trials
    centre, reach = rate + pull / 2, np.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    return Rate(rate, max(0.0, float(centre - reach) / (1 + pull)), min(1.0, float(centre + reach) / (1 + pull)))


def lowest_provable_rate(trials: float) -> float:
    """The top of the interval when so many independent trials show no error."""
    return _wilson(0.0, trials).high


def trials_to_prove(rate: float) -> int:
    """The fewest independent trials whose interval can lie wholly under `rate`."""
    return int(np.ceil(_Z**2 * (1 - rate) / rate))


def equal_error_interval(genuine: Scores, forged: Scores) -> Rate:
    """Resample writers. With few writers or few errors that is too narrow, so the Wilson interval is its minimum."""
    writers = sorted({*genuine.by_writer, *forged.by_writer})
    sides = [[np.array(side.by_writer.get(writer, ())) for writer in writers] for side in (genuine, forged)]
    rate = equal_error_rate(genuine.values, forged.values)
    resampled = [rate]
    for drawn in np.random.default_rng(0).integers(len(writers), size=(_RESAMPLES, len(writers))):
        ours, theirs = (np.concatenate([side[index] for index in drawn]) for side in sides)
        if ours.size and theirs.size:
            resampled.append(equal_error_rate(ours, theirs))
    low, high = np.quantile(resampled, [0.025, 0.975])
    least = _wilson(rate, genuine.independent_trials + forged.independent_trials)
    return Rate(rate, min(float(low), least.low), max(float(high), least.high))
