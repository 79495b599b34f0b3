"""Recognise a pasted, stamped or rescanned copy: nobody signs twice along exactly the same lines."""

import cv2
import numpy as np

from ..schemas.records import Grey
from .canvas import HEIGHT, WIDTH, draw_canvas, measure_pose, placement

COPY_OVERLAP = 0.93
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-3)


def _soft(canvas: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(canvas, (0, 0), sigma)


def overlap(first: Grey, second: Grey) -> float:
    """Return how closely two inks coincide, up to 1, once one is scaled, turned and moved onto the other."""
    fixed, moving = (draw_canvas(ink, placement(measure_pose(ink))).astype(np.float32) for ink in (first, second))
    small = [
        _soft(cv2.resize(each, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), 1.5) for each in (fixed, moving)
    ]
    try:
        _, warp = cv2.findTransformECC(small[0], small[1], np.eye(2, 3, dtype=np.float32), cv2.MOTION_AFFINE, _STOP)
    except cv2.error:  # raised when the two have too little in common to be aligned
        return 0.0
    warp = warp * np.array([1, 1, 2])
    moved = cv2.warpAffine(moving, warp, (WIDTH, HEIGHT), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    return float(cv2.computeECC(_soft(fixed, 1.5), _soft(moved, 1.5)))


def is_copy(first: Grey, second: Grey) -> bool:
    return overlap(first, second) >= COPY_OVERLAP
