"""Bring a signature to the scale and tone at which it is sliced."""

import math

import cv2
import numpy as np

from ...schemas.records import Grey
from ..canvas import measure_pose
from ..strokes import binarise
from .blocks import lift_paper

_PAPER_TONE = 251  # of the paper's scans, which its factor of 1.075 suits
_LONGEST_SIDE = 12  # in spreads; what lies beyond is a stray mark


def from_strokes(strokes: Grey, spread: float) -> Grey:
    """Denoised ink, which keeps no trace of the pen's darkness or the scanner's tone."""
    return _rescaled(strokes, strokes, spread)


def from_scan(grey: Grey, spread: float) -> Grey:
    """A cropped scan with its grey levels, on any tone of paper."""
    toned = cv2.convertScaleAbs(grey, alpha=_PAPER_TONE / max(float(np.median(grey)), 1))
    return _rescaled(lift_paper(np.asarray(toned, np.uint8)), binarise(grey), spread)


def _rescaled(darkness: Grey, strokes: Grey, spread: float) -> Grey:
    x, y, width, height = cv2.boundingRect(strokes)
    pose = measure_pose(strokes)
    scale = spread / max(math.hypot(pose.along, pose.across), max(width, height) / _LONGEST_SIDE)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(darkness[y : y + height, x : x + width], size, interpolation=method), np.uint8)
