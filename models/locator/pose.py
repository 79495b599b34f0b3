"""Set a page upright and level, and remember the way back to the page as displayed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from ...schemas.records import Box, Floats, Grey
from .views import Corners

MAX_SKEW = 12  # degrees

_STRIPS = 16
_CLEARLY_SHARPER = 1.25
_PLAINLY_LEVEL = 1.8  # times as sharp as two degrees either way: the other angles need not be tried


@dataclass(frozen=True, slots=True)
class Posed:
    """Pixels cut or turned from a page. `to_page` takes their (x, y, 1) to fractions of that page."""

    pixels: Grey
    to_page: NDArray[np.float64]

    @classmethod
    def of_page(cls, pixels: Grey) -> "Posed":
        return cls(pixels, np.diag([1 / pixels.shape[1], 1 / pixels.shape[0], 1]))

    def cut(self, corners: Corners) -> "Posed":
        left, top, right, bottom = corners
        return Posed(
            self.pixels[top:bottom, left:right], self.to_page @ np.array([[1, 0, left], [0, 1, top], [0, 0, 1]])
        )

    def turned(self, quarters: int) -> "Posed":
        """Turn anticlockwise."""
        pixels, to_page = self.pixels, self.to_page
        for _ in range(quarters):
            to_page = to_page @ np.array([[0, -1, pixels.shape[1]], [1, 0, 0], [0, 0, 1]])
            pixels = np.asarray(cv2.rotate(pixels, cv2.ROTATE_90_COUNTERCLOCKWISE), np.uint8)
        return Posed(pixels, to_page)

    def levelled(self, degrees: float) -> "Posed":
        """Turn anticlockwise about the centre, on a canvas of the same size."""
        rows, columns = self.pixels.shape
        turn = cv2.getRotationMatrix2D((columns / 2, rows / 2), degrees, 1)
        paper = (float(np.median(self.pixels[::16, ::16])),)
        pixels = cv2.warpAffine(self.pixels, turn, (columns, rows), borderValue=paper)
        return Posed(np.asarray(pixels, np.uint8), self.to_page @ np.linalg.inv(np.vstack([turn, (0, 0, 1)])))

    def box_on_page(self, corners: Corners) -> Box:
        left, top, right, bottom = _mapped(corners, self.to_page).clip(0, 1).tolist()
        return Box(left, top, right - left, bottom - top)

    def corners_of(self, box: Box) -> NDArray[np.float64]:
        return _mapped((box.x, box.y, box.x + box.width, box.y + box.height), np.linalg.inv(self.to_page))


def _mapped(corners: Sequence[float], transform: np.ndarray) -> NDArray[np.float64]:
    left, top, right, bottom = corners
    points = transform[:2] @ ((left, right, left, right), (top, top, bottom, bottom), (1, 1, 1, 1))
    return np.concatenate([points.min(axis=1), points.max(axis=1)])


def skew_of(view: Grey) -> float:
    """The anticlockwise turn, in degrees, at which the lines of print stack most sharply; 0 if slight or unsure."""
    rows, columns = view.shape
    if min(rows, columns) < 4 * _STRIPS:
        return 0.0
    pieces = np.ascontiguousarray(view[:, : columns - columns % _STRIPS]).reshape(rows * _STRIPS, -1)
    strips, shears = cv2.reduce(pieces, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel(), _shears(rows, columns)
    below, level, above = _sharpness(strips, shears[MAX_SKEW - 2 : MAX_SKEW + 3 : 2])
    if level > _PLAINLY_LEVEL * max(below, above):
        return 0.0
    sharpness = _sharpness(strips, shears)
    best = int(sharpness.argmax())
    if best in (0, 2 * MAX_SKEW) or sharpness[best] <= _CLEARLY_SHARPER * sharpness[MAX_SKEW - 1 : MAX_SKEW + 2].max():
        return 0.0
    before, peak, after = np.log(sharpness[best - 1 : best + 2] + 1)
    return float(best - MAX_SKEW + (after - before) / (2 * (2 * peak - before - after) + 1e-6))


def _sharpness(strips: np.ndarray, shears: NDArray[np.intp]) -> Floats:
    profiles = strips.take(shears).sum(axis=1).astype(np.float32)
    return np.square(profiles[:, 2:] - profiles[:, :-2]).sum(axis=1)


@lru_cache(maxsize=16)
def _shears(rows: int, columns: int) -> NDArray[np.intp]:
    """For each whole degree, strip and row, the index of the pixel that shearing brings there."""
    slopes = np.tan(np.radians(np.arange(-MAX_SKEW, MAX_SKEW + 1)))
    drops = np.rint(np.outer(slopes, np.arange(_STRIPS) - (_STRIPS - 1) / 2) * (columns // _STRIPS)).astype(np.intp)
    return (np.arange(rows) + drops[..., None]).clip(0, rows - 1) * _STRIPS + np.arange(_STRIPS)[:, None]
