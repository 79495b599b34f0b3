"""Turn what was measured on a pair into a calibrated score."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from pydantic import BaseModel

from .blocks import BlockMatch
from .template import Template

CNN_MEASURES = ("blocks", "style", "fluency", "reference_fluency")
HAND_MEASURES = ("hand_distance", "hand_angle", "hand_lean")
ALL_MEASURES = (*CNN_MEASURES, *HAND_MEASURES, "reference_proportion", "coarseness", "features")
FINE_SPREAD = 40  # pixels; the lines of a smaller signature look jagged, whoever wrote it


def chance(log_odds: float) -> float:
    return 1 / (1 + math.exp(-max(log_odds, -500)))


def pair_measures(questioned: Template, reference: Template, match: BlockMatch, features: float) -> dict[str, float]:
    """`features` is the feature classifier's score."""
    features = min(max(features, 0.01), 0.99)
    return {
        "blocks": match.likeness,
        "style": float(questioned.blocks.style @ reference.blocks.style),
        "fluency": float(questioned.blocks.fluency[0]),
        "reference_fluency": float(reference.blocks.fluency[0]),
        "reference_proportion": min(max(math.log(reference.pose.along / reference.pose.across), 0.0), 2.2),
        "coarseness": min(max(math.log(FINE_SPREAD / questioned.pose.spread), 0.0), 1.0),
        "features": math.log(features / (1 - features)),
    }


class Linear(BaseModel):
    """A logistic regression over named measures."""

    weights: dict[str, float]
    bias: float

    def log_odds(self, measures: Mapping[str, float]) -> float:
        return self.bias + sum(weight * measures[name] for name, weight in self.weights.items())


class Fusion(BaseModel):
    """Skilled forgeries fail on line quality and other people's signatures on shape, so each has its own weights."""

    skilled: Linear
    random: Linear

    def log_odds(self, measures: Mapping[str, float]) -> float:
        """The odds of genuine against either kind, all three being equally likely beforehand."""
        return -float(np.logaddexp(-self.skilled.log_odds(measures), -self.random.log_odds(measures)))


class Calibration(BaseModel):
    """Fitted on writers that the networks never saw."""

    cnn: Linear
    fused: dict[str, Fusion]  # by feature classifier
    several: Linear
    agreeing_vote: float  # a block agrees from this vote upwards

    def across_specimens(self, log_odds: Sequence[float]) -> float:
        return log_odds[0] if len(log_odds) == 1 else self.several.log_odds(specimen_measures(log_odds))


def specimen_measures(log_odds: Sequence[float]) -> dict[str, float]:
    count = len(log_odds)
    return {"best": max(log_odds), "mean": sum(log_odds) / count, "doubt": 1 / count}
