"""Measure found signatures against the truth of a synthetic page."""

import cv2
import numpy as np

from inkaudit.models.strokes import cropped
from inkaudit.schemas.records import Page
from inkaudit.transforms.denoise import denoise
from inkaudit.transforms.locate import locate_signatures


def find(pixels, kind, models):
    return denoise(locate_signatures(Page(1, np.ascontiguousarray(pixels)), kind, models), models)


def box_overlap(a, b):
    width = min(a.x + a.width, b.x + b.width) - max(a.x, b.x)
    height = min(a.y + a.height, b.y + b.height) - max(a.y, b.y)
    shared = max(width, 0) * max(height, 0)
    return shared / (a.width * a.height + b.width * b.height - shared)


def ink_agreement(found, truth, scale=1.0):
    """The lesser of two shares: true ink with found ink within 2 px, and the reverse, at the best shift."""
    found, truth = cv2.resize(found, None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_AREA), cropped(truth)
    room = np.pad(truth, [(side, side) for side in found.shape])
    _, _, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(room, found, cv2.TM_CCORR))
    placed = np.zeros_like(room)
    placed[y : y + found.shape[0], x : x + found.shape[1]] = found

    def share_near(ink, other):
        return (cv2.dilate(other, np.ones((5, 5), np.uint8))[ink > 127] > 0).mean()

    return min(share_near(room, placed), share_near(placed, room))
