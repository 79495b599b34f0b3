"""The 34 local features of the Encyclopedia of Biometrics, a row for each frame."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .motion import Motion, Series, derivative, lengths, standardised

FEATURE_COUNT = 34


def local_features(motion: Motion) -> Series:
    """Each feature has mean 0 and deviation 1 over the signature. Those of a channel the pad lacks are 0."""
    base = _base_features(motion)
    first = derivative(base)
    speeds = _windows(lengths(motion.velocity), 5)
    step = np.diff(motion.xy, axis=0, append=2 * motion.xy[-1:] - motion.xy[-2:-1])
    angle = np.arctan2(step[:, 1], step[:, 0])
    extra = [
        speeds.min(axis=-1) / (speeds.max(axis=-1) + 1e-9),
        angle,
        derivative(np.unwrap(angle)),
        np.sin(angle),
        np.cos(angle),
        _length_to_width(motion.xy, 5),
        _length_to_width(motion.xy, 7),
    ]
    return standardised(np.column_stack([base, first, derivative(first), *extra]))


def _base_features(motion: Motion) -> Series:
    """x, y, pressure, path angle, speed, log curvature radius, total acceleration, azimuth and altitude."""
    velocity = motion.velocity
    speed = lengths(velocity)
    angle = np.unwrap(np.arctan2(velocity[:, 1], velocity[:, 0]))
    turning = derivative(angle)
    log_radius = np.log((speed + 1e-3) / (np.abs(turning) + 1e-2))
    acceleration = np.hypot(derivative(speed), speed * turning)
    pressure, azimuth, altitude = (
        np.zeros(len(motion)) if channel is None else channel
        for channel in (motion.pressure, motion.azimuth, motion.altitude)
    )
    return np.column_stack([motion.xy, pressure, angle, speed, log_radius, acceleration, azimuth, altitude])


def _windows(values: Series, size: int) -> Series:
    rows = np.arange(-(size // 2), len(values) + size // 2).clip(0, len(values) - 1)
    return sliding_window_view(values[rows], size, axis=0)


def _length_to_width(xy: Series, size: int) -> Series:
    """As a logarithm, since an upright stroke has next to no width."""
    windows = _windows(xy, size)
    length = np.hypot(*np.diff(windows).transpose(1, 0, 2)).sum(axis=-1)
    return np.log((length + 1e-2) / (np.ptp(windows[:, 0], axis=-1) + 1e-2))
