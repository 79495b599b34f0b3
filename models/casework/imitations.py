"""Forgeries and genuine variations generated from a scanned specimen, for a case that has no known forgeries."""

import cv2
import numpy as np

from ...schemas.records import Floats, Grey
from ..canvas import measure_pose
from ..pen.draw import render_trace
from ..synthetic.writers import Writer


def variation(specimen: Grey, rng: np.random.Generator) -> Grey:
    """The same hand on another day: the proportions drift a little, and the line stays smooth."""
    return _leaning(_warp(specimen, [(0.25, 0.008), (0.1, 0.003)], rng), *rng.normal(0, [0.07, 0.08]))


def traced(specimen: Grey, rng: np.random.Generator) -> Grey:
    """A slow copy: the right shape, in a line that wavers."""
    return _warp(variation(specimen, rng), [(0.02, 0.0013)], rng)


def freehand(specimen: Grey, rng: np.random.Generator) -> Grey:
    """A quick copy: a smooth line, with the slant, the height and the letters misjudged."""
    errors = rng.choice([-1, 1], 2) * rng.uniform([0.2, 0.15], [0.5, 0.4])
    return _leaning(_warp(specimen, [(0.25, 0.015), (0.1, 0.008)], rng), *errors)


def stranger(specimen: Grey, rng: np.random.Generator) -> Grey:
    """A synthetic writer's strokes at the specimen's size, with a pen as wide and as dark."""
    strokes = (specimen > specimen.max() // 2).astype(np.uint8)
    outlines, _ = cv2.findContours(strokes, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    pen_width = 2 * np.count_nonzero(strokes) / sum(cv2.arcLength(outline, True) + 1 for outline in outlines)
    pose, trace = measure_pose(strokes), Writer(int(rng.integers(2**32))).forge(rng)
    height = np.ptp(trace.y) * np.hypot(pose.along, pose.across) / np.hypot(trace.x.std(), trace.y.std())
    drawn = render_trace(trace, round(height + 2 * pen_width), pen_width)
    return variation((drawn * (np.median(specimen[strokes > 0]) / 255)).astype(np.uint8), rng)


def _leaning(image: Grey, slant: float, log_stretch: float) -> Grey:
    height, width = image.shape
    stretch, overhang = np.exp(log_stretch), abs(slant) * height
    matrix = np.array([[1, slant, overhang if slant < 0 else 0], [0, stretch, 0]])
    size = width + round(overhang), max(1, round(height * stretch))
    return np.asarray(cv2.warpAffine(image, matrix, size, flags=cv2.INTER_CUBIC), np.uint8)


def _warp(image: Grey, ripples: list[tuple[float, float]], rng: np.random.Generator) -> Grey:
    """Displace by smooth noise. A ripple is a wavelength and an amplitude, as fractions of the image's diagonal."""
    size = float(np.hypot(*image.shape))
    padded = np.pad(image, round(0.02 * size))
    source = np.indices(padded.shape, np.float32)
    for wavelength, amplitude in ripples:
        source += amplitude * size * np.stack([_smooth_noise(padded, wavelength * size, rng) for _ in source])
    return np.asarray(cv2.remap(padded, source[1], source[0], cv2.INTER_CUBIC), np.uint8)


def _smooth_noise(like: Grey, wavelength: float, rng: np.random.Generator) -> Floats:
    knots = rng.standard_normal([round(length / wavelength) + 2 for length in like.shape], np.float32)
    return np.asarray(cv2.resize(knots, like.shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)
