"""Draw the evidence: the ink alone, coloured by where it disagrees with the specimen."""

import io

import cv2
import numpy as np
from PIL import Image

from ..models.pen.draw import point_pixels
from ..schemas.records import Comparison, Grey, Ink

LARGEST = (400, 160)
PAPER, UNCOMPARED = (255, 255, 255), (40, 44, 52)
AGREES, DOUBTFUL, DISAGREES = (24, 72, 150), (232, 160, 20), (214, 28, 36)
_PALETTE = bytes(channel for colour in (PAPER, AGREES, DOUBTFUL, DISAGREES) for channel in colour)
_BANDS = np.array([0.45, 0.7], np.float32)


def thumbnail(ink: Ink, comparison: Comparison | None) -> bytes:
    """Return a PNG on pure white: blue strokes agree, amber ones are doubtful, red ones disagree."""
    strokes = _fitted(ink.strokes)
    if comparison is None:
        return _png(strokes & 1, bytes(PAPER + UNCOMPARED))
    saliency = comparison.saliency if comparison.saliency.ndim == 2 else _along_trace(ink, comparison.saliency)
    spread = cv2.resize(cv2.convertScaleAbs(saliency, alpha=255), strokes.shape[::-1])
    bands = (1 + np.searchsorted(_BANDS * 255, np.arange(256))).astype(np.uint8)
    return _png(cv2.bitwise_and(cv2.LUT(spread, bands), strokes), _PALETTE)


def _fitted(strokes: Grey) -> Grey:
    scale = min(LARGEST[0] / strokes.shape[1], LARGEST[1] / strokes.shape[0])
    if scale >= 1:
        return strokes
    smooth = cv2.blur(strokes, (round(1 / scale),) * 2)
    cover = cv2.resize(smooth, [max(1, round(side * scale)) for side in strokes.shape[::-1]])
    return np.asarray(cv2.threshold(cover, 70, 255, cv2.THRESH_BINARY)[1], np.uint8)


def _along_trace(ink: Ink, values: np.ndarray) -> np.ndarray:
    """Give every pixel the value of the nearest pen point."""
    assert ink.trace is not None
    columns, rows = np.clip(np.rint(point_pixels(ink.trace)).astype(int), 0, np.array(ink.strokes.shape[::-1]) - 1).T
    gaps = np.ones(ink.strokes.shape, np.uint8)
    gaps[rows, columns] = 0
    _, labels = cv2.distanceTransformWithLabels(gaps, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
    nearest = np.asarray(labels, np.int32)
    by_label = np.zeros(int(nearest.max()) + 1, np.float32)
    by_label[nearest[rows, columns]] = values
    return by_label[nearest]


def _png(indices: np.ndarray, palette: bytes) -> bytes:
    image, out = Image.fromarray(indices), io.BytesIO()
    image.putpalette(palette)
    image.save(out, "PNG", compress_level=2)
    return out.getvalue()
