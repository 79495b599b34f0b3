"""What scanners make of paper."""

import cv2
import numpy as np

from ...schemas.records import Grey, PenTrace
from .sheet import deposit, inked


def bitonal(pixels: Grey, level: float = 0.76, window: int = 33) -> Grey:
    """Scan as a check sorter does: black where darker than `level` times the mean of the neighbourhood."""
    return np.asarray(
        cv2.compare(pixels, cv2.convertScaleAbs(cv2.blur(pixels, (window, window)), alpha=level), cv2.CMP_GE), np.uint8
    )


def worn_scan(pixels: Grey, rng: np.random.Generator) -> Grey:
    """Scan with a random scanner: grey or bitonal, sharp or blurred, clean or noisy, sometimes a fax."""
    if rng.random() < 0.12:
        coarse = cv2.resize(
            pixels, None, fx=rng.uniform(0.5, 0.8), fy=rng.uniform(0.5, 0.8), interpolation=cv2.INTER_AREA
        )
        pixels = np.asarray(cv2.resize(coarse, pixels.shape[::-1]), np.uint8)
    elif rng.random() < 0.45:
        pixels = np.asarray(cv2.GaussianBlur(pixels, (5, 5), rng.uniform(0.4, 1.0)), np.uint8)
    if rng.random() < 0.4:
        noise = rng.integers(0, rng.integers(4, 28), pixels.shape, dtype=np.uint8)
        pixels = np.asarray(cv2.subtract(pixels, noise), np.uint8)
    if rng.random() < 0.7:
        pixels = bitonal(pixels, rng.uniform(0.66, 0.86), 2 * int(rng.integers(10, 32)) + 1)
    return speckled(pixels, rng) if rng.random() < 0.6 else pixels


def speckled(pixels: Grey, rng: np.random.Generator) -> Grey:
    specks = np.zeros_like(pixels)
    specks.flat[rng.integers(pixels.size, size=int(pixels.size * 10 ** rng.uniform(-4.5, -2.6)))] = 255
    if rng.random() < 0.2:
        specks = cv2.dilate(specks, np.ones((2, 2), np.uint8))
    return np.asarray(cv2.subtract(pixels, specks), np.uint8)


def specimen_scan(trace: PenTrace, seed: int = 0) -> Grey:
    """A signature alone on paper, cropped, in grey at 200 dpi."""
    rng = np.random.default_rng(seed)
    cover = inked(trace, rng.uniform(2.5, 3.1))
    paper = np.full(np.add(cover.shape, 40), rng.integers(228, 253), np.uint8)
    deposit(paper, cover, 20, 20, rng.uniform(0.7, 0.9))
    return np.asarray(cv2.GaussianBlur(paper, (3, 3), 0.5), np.uint8)
