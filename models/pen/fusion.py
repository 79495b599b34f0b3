"""The default matcher: a few small networks that weigh the evidence of an aligned pair, served with NumPy alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...schemas.records import Floats
from .evidence import Evidence
from .motion import Series

CLASSES = ("genuine", "forged", "other")
PLACE_LAYERS = ("place", "place_features")
PAIR_LAYERS = ("pair", "classes")

_MAX_DEVIATIONS = 5.0  # beyond what training has seen, more of the same must not count for more


def standardise(values: Floats, mean: Floats, deviation: Floats) -> Floats:
    return ((values - mean) / deviation).clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)


class Fusion:
    """Each network learns features of a place, averages them, and classifies them together with the summary."""

    def __init__(self, weights: Mapping[str, Any]) -> None:
        self._scales = {name: np.array(weights["scales"][name], np.float32) for name in Evidence._fields}
        self._networks = [
            {name: [np.array(part, np.float32) for part in layer] for name, layer in network.items()}
            for network in weights["networks"]
        ]
        self._calibration = np.array(weights["calibration"])

    def log_odds(self, evidence: Evidence) -> Series:
        """Of the signer against an impostor, skilled or not. Takes one pair's evidence, or a stack of them."""
        summary, places = (standardise(values, *self._scales[name]) for name, values in evidence._asdict().items())
        logits = np.array([_logits(network, summary, places) for network in self._networks], np.float64).mean(axis=0)
        slope, intercept = self._calibration
        return slope * (logits[..., 0] - np.logaddexp(logits[..., 1], logits[..., 2])) + intercept


def _logits(network: Mapping[str, list[Floats]], summary: Floats, places: Floats) -> Floats:
    def dense(name: str, values: Floats) -> Floats:
        kernel, bias = network[name]
        return values @ kernel + bias

    for name in PLACE_LAYERS:
        places = np.maximum(dense(name, places), 0)
    hidden, output = PAIR_LAYERS
    return dense(output, np.maximum(dense(hidden, np.concatenate([summary, places.mean(axis=-2)], axis=-1)), 0))
