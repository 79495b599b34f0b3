"""Tell strokes from plain paper."""

import cv2
import numpy as np

from ..schemas.records import Grey

FAINTEST_INK = 10  # grey levels below the paper; anything fainter is scanner noise


def binarise(grey: Grey) -> Grey:
    """Return 255 where there is ink. Paper tone and pen darkness are dropped, since they say nothing of the writer."""
    paper = max(float(np.median(grey[::3, ::3])), 1.0)
    darkness = cv2.bitwise_not(cv2.convertScaleAbs(grey, alpha=255 / paper))
    level, _ = cv2.threshold(darkness, 0, 255, cv2.THRESH_OTSU)
    return np.asarray(cv2.threshold(darkness, max(0.85 * level, FAINTEST_INK), 255, cv2.THRESH_BINARY)[1], np.uint8)


def cropped(strokes: Grey) -> Grey:
    """Cut the blank margins off. A blank image stays as it is."""
    x, y, width, height = cv2.boundingRect(strokes)
    return strokes[y : y + height, x : x + width] if width else strokes
