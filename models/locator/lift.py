"""Lift a signature's strokes out of a crop, at the crop's own resolution."""

import cv2
import numpy as np

from ...schemas.records import Grey
from .networks import Locator
from .views import Corners, crop_scale, crop_view, darkness_on, paper_of, scaled

FAINTEST_INK = 14  # of 255, above the paper's own grain

_EVEN_ODDS = 128
_EDGE_OF_STROKE = 0.4  # of the strokes' full darkness
_WHOLLY_INK = 0.95
_WHOLLY_INK_IF_BARE = 0.8
_STRAY_SHARE = 0.02
_WHOLLY_PRINT = 0.15


def lift_ink(grey: Grey, box: Corners, locator: Locator) -> Grey:
    """Return 255 on the strokes of the signature that lies about `box`, and 0 on paper, print, stamps and specks."""
    scale = crop_scale(grey.shape)
    small = scaled(grey, scale)
    paper = paper_of(small)
    darkness = darkness_on(small, paper)
    belief = locator.ink_belief(crop_view(darkness, box, scale))
    if small.shape != grey.shape:
        belief, darkness = np.asarray(cv2.resize(belief, grey.shape[::-1])), darkness_on(grey, paper)
    believed = np.asarray(cv2.compare(belief, _EVEN_ODDS, cv2.CMP_GE))  # pyright: ignore
    return _by_whole_marks(_marks(darkness, believed), believed, precut=box == (0, 0, *grey.shape[::-1]))


def lift_from_page(page: Grey, box: Corners, crop: Corners, locator: Locator) -> Grey:
    """`lift_ink` on the part `crop` of a page. Both it and `box` are in the page's pixels."""
    left, top, right, bottom = crop
    inside = box[0] - left, box[1] - top, box[2] - left, box[3] - top
    return lift_ink(page[top:bottom, left:right], inside, locator)


def _marks(darkness: Grey, believed: Grey) -> Grey:
    """Threshold by the darkness of the signature's own pen, whatever the print around it is."""
    if not cv2.countNonZero(cv2.inRange(darkness, np.array(1), np.array(254))):
        return darkness
    grain = int(np.searchsorted(_cumulative(darkness, None), 0.4 * darkness.size))
    counts = _cumulative(darkness, believed)
    faint = min(grain + max(FAINTEST_INK, grain), 254)
    full = int(np.searchsorted(counts, counts[faint] + 0.8 * (counts[-1] - counts[faint])))
    level = max(grain + _EDGE_OF_STROKE * (full - grain), faint)
    return np.asarray(cv2.threshold(darkness, level, 255, cv2.THRESH_BINARY)[1], np.uint8)


def _cumulative(darkness: Grey, mask: Grey | None) -> np.ndarray:
    return cv2.calcHist([darkness], [0], mask, [256], [0, 256]).cumsum(dtype=np.float64)


def _by_whole_marks(marks: Grey, believed: Grey, precut: bool) -> Grey:
    """Keep or drop a connected mark whole, so that strokes are not nibbled; cut only those that ink and print share."""
    count, labels = cv2.connectedComponents(marks)
    where = np.flatnonzero(marks.view(bool))
    mark_of, kept = np.asarray(labels, np.int32).ravel()[where], believed.ravel()[where] > 0
    share = (np.bincount(mark_of, kept, count) / np.maximum(np.bincount(mark_of, minlength=count), 1))[mark_of]
    printed = share <= _WHOLLY_PRINT
    # In a ready-made crop with no print standing apart or running off its sides, a straight stroke is the writer's.
    bare = precut and printed.sum() < _STRAY_SHARE * len(where) and not (marks[:, [0, -1]] > believed[:, [0, -1]]).any()
    strokes = np.zeros_like(marks)
    strokes.ravel()[where[(share >= (_WHOLLY_INK_IF_BARE if bare else _WHOLLY_INK)) | (kept & ~printed)]] = 255
    return strokes
