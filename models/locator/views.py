"""How pages and crops are shown to the networks. Training and serving both go through here."""

import cv2
import numpy as np

from ...schemas.records import Grey

PATCH = 4
CELL = 16
CHECK_SIDE = 640  # about 90 dpi
PAGE_SIDE = 832  # about 75 dpi
CROP_AREA = (16_000, 110_000)  # pixels: the range of a signature at 200 dpi, with its margin
BOX_TINT = 24

_DARKEST_PAPER = 48
_FAINTEST_FULL_INK = 80

Corners = tuple[int, int, int, int]  # left, top, right, bottom


def scaled(image: Grey, scale: float) -> Grey:
    """Resize without aliasing. Halving first is several times faster than one area resize by an odd factor."""
    size = max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1)
    while image.shape[1] > 1.7 * size[0] and min(image.shape) > 1:
        even = image[: image.shape[0] & ~1, : image.shape[1] & ~1]
        image = np.asarray(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)
    return image if image.shape[::-1] == size else np.asarray(cv2.resize(image, size), np.uint8)


def paper_of(grey: Grey) -> Grey:
    """The paper's local tone, at a quarter of the size: the lightest pixel nearby, smoothed."""
    lightest = cv2.dilate(grey, np.ones((5, 5), np.uint8))[::4, ::4]
    closed = cv2.morphologyEx(lightest, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    return np.maximum(cv2.blur(closed, (3, 3)), _DARKEST_PAPER)


def darkness_on(grey: Grey, paper: Grey) -> Grey:
    """0 for paper of any tone or shading, 255 for black."""
    if paper.min() == 255:
        return np.asarray(cv2.bitwise_not(grey), np.uint8)
    return np.asarray(cv2.bitwise_not(cv2.divide(grey, cv2.resize(paper, grey.shape[::-1]), scale=255)), np.uint8)


def _evened(darkness: Grey) -> Grey:
    """Bring a faint scan to full contrast."""
    return np.asarray(cv2.convertScaleAbs(darkness, alpha=255 / max(int(darkness.max()), _FAINTEST_FULL_INK)), np.uint8)


def page_view(grey: Grey, side: int) -> Grey:
    """The detector's view: darkness, with `side` pixels on the longer side whatever the scan's resolution."""
    small = scaled(grey, side / max(grey.shape))
    return _evened(darkness_on(small, paper_of(small)))


def with_margin(box: Corners, shape: tuple[int, ...]) -> Corners:
    """The crop around a box: room for the tails and dots that a detector's box misses."""
    left, top, right, bottom = box
    margin = 0.09 * np.sqrt((right - left) * (bottom - top))
    across, down = round(margin + 0.05 * (right - left)), round(margin + 0.03 * (bottom - top))
    return max(left - across, 0), max(top - down, 0), min(right + across, shape[1]), min(bottom + down, shape[0])


def crop_scale(shape: tuple[int, ...]) -> float:
    area = shape[0] * shape[1]
    return float(np.sqrt(min(max(area, CROP_AREA[0]), CROP_AREA[1]) / area))


def crop_view(darkness: Grey, box: Corners, scale: float) -> Grey:
    """The denoiser's view of a crop already scaled. The box is tinted, to tell the signature from writing beside it."""
    view = np.asarray(cv2.convertScaleAbs(_evened(darkness), alpha=1 - BOX_TINT / 255), np.uint8)
    left, top, right, bottom = (max(round(side * scale), 0) for side in box)
    view[top:bottom, left:right] += BOX_TINT
    return view


def padded(image: Grey, multiple: int) -> Grey:
    rows, columns = image.shape
    return np.asarray(
        cv2.copyMakeBorder(image, 0, -rows % multiple, 0, -columns % multiple, cv2.BORDER_CONSTANT), np.uint8
    )


def to_patches(image: Grey) -> Grey:
    """Fold each 4 x 4 patch into 16 channels. A patch's row moves as one 32-bit word."""
    words = np.ascontiguousarray(image).view(np.uint32).reshape(image.shape[0] // PATCH, PATCH, -1)
    return np.ascontiguousarray(words.transpose(0, 2, 1)).view(np.uint8)


def from_patches(patches: Grey) -> Grey:
    words = np.ascontiguousarray(patches).view(np.uint32).transpose(0, 2, 1)
    return np.ascontiguousarray(words).view(np.uint8).reshape(PATCH * patches.shape[0], -1)
