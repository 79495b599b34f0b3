"""Forgeries and genuine variations generated from a scanned specimen, for a case that has no known forgeries."""

import cv2
import numpy as np

from ...schemas.records import Floats, Grey


def variation(specimen: Grey, rng: np.random.Generator) -> Grey:
    """The same hand on another day: the proportions drift a little, and the line stays smooth."""
    return _warp(specimen, [(0.25, 0.006)], rng)


def imitation(specimen: Grey, rng: np.random.Generator) -> Grey:
    """A copy in another hand: letters misjudged, a line that wavers, and sometimes breaks where the pen was lifted."""
    care = rng.uniform(0.5, 1.2)
    copy = _warp(specimen, [(0.25, 0.006), (0.06, 0.007 * care), (0.015, 0.0015 * care)], rng)
    inked = np.argwhere(copy > copy.max() // 2)
    for row, column in rng.choice(inked, rng.integers(0, 8)).tolist():
        cv2.circle(copy, (column, row), max(1, round(_size(specimen) / 150)), (0,), cv2.FILLED)
    return copy


def _size(image: Grey) -> float:
    return float(np.hypot(*image.shape))


def _warp(image: Grey, ripples: list[tuple[float, float]], rng: np.random.Generator) -> Grey:
    """Displace by smooth noise. A ripple is a wavelength and an amplitude, as fractions of the image's diagonal."""
    size = _size(image)
    padded = np.pad(image, round(0.02 * size))
    source = np.indices(padded.shape, np.float32)
    for wavelength, amplitude in ripples:
        source += amplitude * size * np.stack([_smooth_noise(padded, wavelength * size, rng) for _ in source])
    return np.asarray(cv2.remap(padded, source[1], source[0], cv2.INTER_CUBIC), np.uint8)


def _smooth_noise(like: Grey, wavelength: float, rng: np.random.Generator) -> Floats:
    knots = rng.standard_normal([round(length / wavelength) + 2 for length in like.shape], np.float32)
    return np.asarray(cv2.resize(knots, like.shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)
