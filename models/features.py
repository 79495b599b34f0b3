"""The 23 explainable features of a signature."""

import math

import cv2
import numpy as np

from ..schemas.records import Floats, Grey

FEATURE_WORDS = {
    "contour_area": "area enclosed by the strokes",
    "perimeter": "length of the strokes' outline",
    "aspect_ratio": "width against height",
    "box_width": "width",
    "box_height": "height",
    "hu_1": "how far the ink spreads from its centre",
    "hu_2": "how drawn out the shape is",
    "hu_3": "three-sided lopsidedness",
    "hu_4": "lopsidedness",
    "hu_5": "direction of the three-sided lopsidedness",
    "hu_6": "direction of the lopsidedness",
    "hu_7": "left- or right-handed twist of the shape",
    "density": "share of the box that is ink",
    "black_to_white": "ink against paper",
    "contour_count": "number of separate pieces",
    "mean_contour_area": "size of an average piece",
    "solidity": "how fully the strokes fill their outline",
    "histogram_1": "share of solid ink",
    "histogram_2": "share of heavy strokes",
    "histogram_3": "share of medium strokes",
    "histogram_4": "share of light strokes",
    "histogram_5": "share of hairlines and stroke edges",
    "histogram_6": "share of bare paper",
}
FEATURE_NAMES = tuple(FEATURE_WORDS)
_IS_LOGARITHM = np.array([name.startswith("hu_") for name in FEATURE_NAMES])
NORMAL_AREA = 9000  # pixels in a signature's box, whatever the scanner's resolution


def measure_features(grey: Grey, strokes: Grey) -> Floats:
    """Measure a grey image (0 is black) and its thresholded strokes (255 is ink), in the order of FEATURE_NAMES."""
    contours, _ = cv2.findContours(strokes, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    area = sum(map(cv2.contourArea, contours))
    perimeter = sum(cv2.arcLength(contour, True) for contour in contours)
    hull = cv2.contourArea(cv2.convexHull(np.concatenate(contours))) if contours else 0.0
    _, _, width, height = cv2.boundingRect(strokes)
    moments = cv2.moments(strokes, binaryImage=True)
    hu = -np.log10(np.abs(cv2.HuMoments(moments).ravel()) + 1e-12)
    ink, pieces = moments["m00"], len(contours)
    histogram = cv2.calcHist([grey], [0], None, [6], [0, 256]).ravel() / grey.size
    outline = area, perimeter, width / max(height, 1), width, height
    weight = ink / strokes.size, ink / max(strokes.size - ink, 1)
    parts = pieces, area / max(pieces, 1), area / max(hull, 1)
    return np.array([*outline, *hu, *weight, *parts, *histogram], np.float32)


def ink_features(strokes: Grey) -> Floats:
    """Measure denoised ink at one standard size. Its greys come from stroke width alone, never from the paper."""
    scale = math.sqrt(NORMAL_AREA / strokes.size)
    size = [max(4, round(side * scale)) for side in strokes.shape[::-1]]
    smooth = cv2.blur(strokes, (max(1, round(1 / scale)),) * 2)
    cover = cv2.GaussianBlur(cv2.resize(smooth, size), (3, 3), 0)
    joined = cv2.threshold(cover, 40, 255, cv2.THRESH_BINARY)[1]
    return measure_features(np.asarray(cv2.bitwise_not(cover), np.uint8), np.asarray(joined, np.uint8))


def differences(questioned: Floats, reference: Floats) -> Floats:
    """Return how far each feature is from the reference's: relative to their size, or plainly for logarithms."""
    size = np.where(_IS_LOGARITHM, 1, np.abs(questioned) + np.abs(reference) + 1e-3)
    return (np.abs(questioned - reference) / size).astype(np.float32)
