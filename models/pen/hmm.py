"""A left-to-right hidden Markov model without skips, with a Gaussian mixture in each state."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...schemas.errors import UsageError
from .local_features import local_features
from .motion import Motion, Series

_FRAMES_PER_STATE = 8
_MAX_STATES = 16
_MIXTURES = 2
_ITERATIONS = 2
_PATH_WEIGHT = 20.0
# A state sees only a few frames, so its variances lean on a prior, worth this many frames.
_PRIOR_VARIANCE = 0.8
_PRIOR_FRAMES = 10.0


def enroll(specimens: Sequence[Motion]) -> Callable[[Motion], float]:
    """Train by Baum-Welch. Score the Viterbi path: its likelihood, and the time it spends in each state."""
    sequences = [local_features(specimen) for specimen in specimens]
    model = _initial_model(sequences)
    model.fit(np.concatenate(sequences), [len(sequence) for sequence in sequences])
    usual_stays = np.mean([_viterbi(model, specimen)[1] for specimen in specimens], axis=0)

    def similarity(questioned: Motion) -> float:
        likelihood, stays = _viterbi(model, questioned)
        return likelihood - _PATH_WEIGHT * float(np.abs(stays - usual_stays).mean())

    return similarity


def _viterbi(model: Any, motion: Motion) -> tuple[float, Series]:
    """The best path's log likelihood for each frame, and the log of its stay in each state."""
    likelihood, states = model.decode(local_features(motion), algorithm="viterbi")
    stays = (np.bincount(states, minlength=model.n_components) + 1) * motion.step_ms
    return float(likelihood) / len(motion), np.log(stays)


def _initial_model(sequences: Sequence[Series]) -> Any:
    """Share the frames out evenly among the states, and among each state's components."""
    try:
        from hmmlearn.hmm import GMMHMM
    except ImportError:
        raise UsageError("the hmm matcher needs hmmlearn: install inkaudit with its `pen` extra") from None

    states = int(np.clip(min(map(len, sequences)) // _FRAMES_PER_STATE, 1, _MAX_STATES))
    shares = zip(*(np.array_split(sequence, states * _MIXTURES) for sequence in sequences), strict=True)
    means = np.array([np.concatenate(share).mean(axis=0) for share in shares]).reshape(states, _MIXTURES, -1)
    # hmmlearn's variance is (scatter + 2 covars_weight) / (frames + 2 covars_prior + 3).
    priors: dict[str, Any] = {
        "covars_prior": (_PRIOR_FRAMES - 3) / 2,
        "covars_weight": _PRIOR_FRAMES * _PRIOR_VARIANCE / 2,
        "means_prior": means,
        "means_weight": 1.0,
        "weights_prior": 2.0,
    }
    model = GMMHMM(states, _MIXTURES, n_iter=_ITERATIONS, init_params="", params="mcw", random_state=0, **priors)
    model.startprob_ = np.eye(states)[0]
    model.transmat_ = _transitions(states, sum(map(len, sequences)) / len(sequences) / states)
    model.weights_ = np.full((states, _MIXTURES), 1 / _MIXTURES)
    model.means_ = means
    model.covars_ = np.full_like(means, _PRIOR_VARIANCE)
    return model


def _transitions(states: int, frames_per_state: float) -> Series:
    matrix = np.eye(states) * (1 - 1 / frames_per_state) + np.eye(states, k=1) / frames_per_state
    matrix[-1, -1] = 1.0
    return matrix
