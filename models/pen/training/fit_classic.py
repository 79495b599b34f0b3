"""Fit what the published matchers need: the population of writers, and a calibration for each."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from sklearn.mixture import GaussianMixture

from ..classic import CALIBRATED_COUNTS, Enroll, classic_matchers
from ..global_features import global_features
from ..global_models import Population
from ..motion import Motion, motion_of, with_shared_channels
from .corpus import PenWriter
from .fit_fusion import logistic_curve, rounded

_COMPONENTS = 4
_CALIBRATION_WRITERS = 50
_QUESTIONS = 4  # of each label, for each writer


def fit_classic(writers: Sequence[PenWriter]) -> dict[str, Any]:
    """The weights, as `ClassicMatchers` reads them from JSON. Calibration takes writers with six signatures or more."""
    rng = np.random.default_rng(0)
    population = _population(writers)
    rich = [writer for writer in writers if len(writer.genuine) > max(CALIBRATED_COUNTS)]
    samples = [_sample(rich[index], rng) for index in rng.permutation(len(rich))[:_CALIBRATION_WRITERS]]
    calibration = {
        name: [_curve(enroll, samples, count) for count in CALIBRATED_COUNTS]
        for name, enroll in classic_matchers(population).items()
    }
    return {
        "population": {name: rounded(part) for name, part in asdict(population).items()},
        "calibration": calibration,
    }


def _population(writers: Sequence[PenWriter]) -> Population:
    groups = [np.array([global_features(motion_of(trace)) for trace in writer.genuine]) for writer in writers]
    everyone = np.concatenate(groups)
    within = np.mean([np.cov(group.T) for group in groups], axis=0) + 1e-4 * np.eye(everyone.shape[1])
    strays = np.concatenate([group - group.mean(axis=0) for group in groups])
    mixture = GaussianMixture(_COMPONENTS, reg_covar=1e-4, random_state=0).fit(strays)
    parts = (np.asarray(part) for part in (mixture.weights_, mixture.means_, mixture.covariances_))
    return Population(everyone.std(axis=0) + 1e-3, within, *parts)


def _sample(writer: PenWriter, rng: np.random.Generator) -> tuple[list[Motion], list[Motion]]:
    genuine = [writer.genuine[i] for i in rng.permutation(len(writer.genuine))[: max(CALIBRATED_COUNTS) + _QUESTIONS]]
    forged = [writer.forged[i] for i in rng.permutation(len(writer.forged))[:_QUESTIONS]]
    motions = with_shared_channels([motion_of(trace) for trace in genuine + forged])
    return motions[: len(genuine)], motions[len(genuine) :]


def _curve(enroll: Enroll, samples: Sequence[tuple[list[Motion], list[Motion]]], count: int) -> list[float]:
    scores, labels = [], []
    for genuine, forged in samples:
        similarity, later = enroll(genuine[:count]), genuine[max(CALIBRATED_COUNTS) :]
        scores += map(similarity, later + forged)
        labels += [True] * len(later) + [False] * len(forged)
    return logistic_curve(np.array(scores), labels)
