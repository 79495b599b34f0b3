"""The published matchers, by name. Each enrolls specimens, and gives a function that is higher for a better match."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from . import dtw, global_models, hmm, stability
from .global_models import Population
from .motion import Motion

Enroll = Callable[[Sequence[Motion]], Callable[[Motion], float]]

CALIBRATED_COUNTS = (1, 2, 5)  # more specimens move a similarity's scale


def classic_matchers(population: Population) -> dict[str, Enroll]:
    def by_global(model: global_models.Model) -> Enroll:
        return partial(global_models.enroll, model, population)

    return {
        "stability": stability.enroll_lone,
        "stability_pair": stability.enroll_pair,
        "dtw": dtw.enroll_whole,
        "dtw_strokes": dtw.enroll_by_stroke,
        "hmm": hmm.enroll,
        "euclidean": by_global(global_models.euclidean),
        "weighted": by_global(global_models.weighted),
        "mahalanobis": by_global(global_models.mahalanobis),
        "mixture": by_global(global_models.mixture),
        "parzen": by_global(global_models.parzen),
    }


class ClassicMatchers:
    """The published matchers on the fusion's scale: each has a logistic curve for each of `CALIBRATED_COUNTS`."""

    def __init__(self, weights: Mapping[str, Any]) -> None:
        self._matchers = classic_matchers(Population.from_json(weights["population"]))
        self._calibration = weights["calibration"]

    def enroll(self, name: str, specimens: Sequence[Motion]) -> Callable[[Motion], float]:
        """Give a function from a questioned signature to its log odds."""
        similarity = self._matchers[name](specimens)
        curves = np.transpose(self._calibration[name])
        slope, intercept = (float(np.interp(len(specimens), CALIBRATED_COUNTS, values)) for values in curves)
        return lambda questioned: slope * similarity(questioned) + intercept
