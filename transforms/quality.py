"""Judge what kind of document a page is, and whether its image is fit to judge."""

from typing import Literal

import cv2
import numpy as np

from ..models.locator.views import Corners
from ..schemas.records import Grey, Kind, Page

Problem = Literal["blank", "black", "cut_off"]

# Width over height. Checks run from about 2.0 to 2.7; the longest office paper, US legal, is 1.65.
CHECK_SHAPES = (1.75, 3.0)
_TOLERATED_CHECK_SHAPES = (1.6, 3.3)

_CELL = 8
_INK = 100
_BLACK = 60
_LEAST_CELLS = 4
_LEAST_SHARE_OF_CHECK = 0.03


def page_kind(first_page: Page) -> Kind:
    """A page shaped like a check, whichever way it lies, is one. Anything else is a contract."""
    return "check" if is_check_shaped(first_page.pixels.shape) else "contract"


def is_check_shaped(shape: tuple[int, ...]) -> bool:
    return CHECK_SHAPES[0] <= max(shape) / min(shape) <= _TOLERATED_CHECK_SHAPES[1]


def content_cells(view: Grey) -> Grey:
    """A coarse map of where the view has print or writing. Specks and solid black are neither."""
    marks = cv2.threshold(view, _INK, 255, cv2.THRESH_BINARY)[1]
    whole = cv2.copyMakeBorder(marks, 0, -len(view) % _CELL, 0, -view.shape[1] % _CELL, cv2.BORDER_REPLICATE)
    for _ in range(3):
        whole = cv2.resize(whole, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.inRange(whole, np.array(14), np.array(235)), np.uint8)


def content_box(cells: Grey, scale: float) -> Corners:
    """Where the content lies, in pixels that are `scale` times finer than the view's. Stray cells do not count."""
    company = cv2.boxFilter(cells // 255, -1, (5, 5), normalize=False, borderType=cv2.BORDER_CONSTANT)
    x, y, width, height = (round(side * _CELL * scale) for side in cv2.boundingRect(cells * (company > 2)))
    return x, y, x + width, y + height


def emptiness(pixels: Grey, cells: Grey, kind: Kind) -> Problem | None:
    """Whether a page is black or blank. A check's front must have some print; a contract's page may hold one word."""
    if _black_share(pixels) > (0.6 if kind == "check" else 0.9):
        return "black"
    least = _LEAST_SHARE_OF_CHECK * cells.size if kind == "check" else _LEAST_CELLS
    return "blank" if np.count_nonzero(cells) < least else None


def check_damage(pixels: Grey, content: Corners, signed: bool) -> Problem | None:
    """Whether an upright check lacks a part. Without a signature the test is stricter: it may be in the part lost."""
    left, top, right, bottom = content
    narrowest, widest = _TOLERATED_CHECK_SHAPES if signed else CHECK_SHAPES
    if not narrowest * (bottom - top) <= right - left <= widest * (bottom - top):
        return "cut_off"
    rows, columns = pixels.shape
    return "black" if not signed and _black_share(pixels[rows // 2 :, columns // 2 :]) > 0.35 else None


def _black_share(pixels: Grey) -> float:
    step = max(min(pixels.shape) // 40, 1)
    return float((pixels[::step, ::step] < _BLACK).mean())
