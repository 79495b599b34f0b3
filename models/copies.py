"""Recognise a pasted, stamped or rescanned copy: nobody signs twice along exactly the same lines."""

import cv2
import numpy as np

from ..schemas.records import Grey
from .canvas import HEIGHT, WIDTH, Pose, draw_canvas, measure_pose, placement

COPY_OVERLAP = 0.85  # two genuine signatures seldom pass 0.75
_COARSE = 4
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 5e-4)


def is_copy(first: Grey, second: Grey, poses: tuple[Pose, Pose] | None = None) -> bool:
    return overlap(first, second, poses) >= COPY_OVERLAP


def overlap(first: Grey, second: Grey, poses: tuple[Pose, Pose] | None = None) -> float:
    """Return how closely two inks coincide, up to 1, once one is scaled, turned and moved onto the other."""
    poses = poses or (measure_pose(first), measure_pose(second))
    fixed, moving = (draw_canvas(ink, placement(pose)) for ink, pose in zip((first, second), poses, strict=True))
    small = [
        cv2.resize(each, None, fx=1 / _COARSE, fy=1 / _COARSE, interpolation=cv2.INTER_AREA) for each in (fixed, moving)
    ]
    try:
        coarse, warp = cv2.findTransformECC(
            small[0], small[1], np.eye(2, 3, dtype=np.float32), cv2.MOTION_AFFINE, _STOP
        )
    except cv2.error:  # raised when the two have too little in common to be aligned
        return 0.0
    if coarse < COPY_OVERLAP:
        return coarse
    centre = (_COARSE - 1) / 2
    warp = np.column_stack([warp[:, :2], _COARSE * warp[:, 2] + centre * (1 - warp[:, :2].sum(1))])
    moved = cv2.warpAffine(moving, warp, (WIDTH, HEIGHT), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    return float(cv2.computeECC(*(cv2.GaussianBlur(each, (9, 9), 1.5) for each in (fixed, moved))))
