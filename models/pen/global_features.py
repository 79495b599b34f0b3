"""Figures that describe a whole signature. None depends on units, the direction of y or an optional channel."""

import numpy as np

from .motion import STEP_MS, Motion, Series, derivative, lengths

COMPLEXITY = [0, 3, 7, 8, 9, 10, 11]  # the features that say how much there is to imitate


def global_features(motion: Motion) -> Series:
    """Logarithms all, so that a difference between two signatures is a ratio."""
    velocity = motion.velocity
    speed = lengths(velocity) + 1e-4
    spread, velocity_spread = motion.xy.std(axis=0) + 0.01, velocity.std(axis=0) + 1e-4
    features = {
        "writing time": motion.writing_ms,
        "duration": motion.duration_ms,
        "time in the air": motion.duration_ms - motion.writing_ms + 100,
        "length of ink": speed @ motion.down * motion.step_ms / STEP_MS + 0.1,
        "width over height": spread[0] / spread[1],
        "horizontal over vertical movement": velocity_spread[0] / velocity_spread[1],
        "mean speed": speed.mean(),
        "unevenness of speed": speed.std() / speed.mean() + 0.01,
        "acceleration for its speed": lengths(derivative(velocity)).mean() / speed.mean() + 0.01,
        "total turning": lengths(derivative(motion.direction)).sum() + 0.1,
        "strokes": 1 + np.abs(np.diff(motion.down)).sum() / 2,
        "jerkiness": np.abs(derivative(derivative(speed))).sum() / speed.mean() + 0.1,
    }
    return np.log(list(features.values()))
