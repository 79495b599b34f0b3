"""Explicit, overlapping, rotated blocks of a signature. Images here are darkness: 0 is paper, 255 is black."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ...schemas.records import Floats, Grey

PAPER_LIFT = 1.075
INK_DARKNESS = 255 - 250
MIN_INK_SHARE = 0.075
GENUINE_STEP, FORGED_STEP, VOTING_STEP = 10, 20, 60


def lift_paper(grey: Grey) -> Grey:
    """Brighten a scan until the paper's noise is white, and return its darkness."""
    return np.asarray(255 - cv2.convertScaleAbs(grey, alpha=PAPER_LIFT), np.uint8)


@dataclass(frozen=True, slots=True)
class Blocks:
    """Blocks that are cut only when asked for. A row of `places` is an image's index, x, y and degrees."""

    images: list[Grey]
    window: int
    places: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.places)

    def take(self, rows: NDArray[np.int64] | slice) -> "Blocks":
        return Blocks(self.images, self.window, self.places[rows])

    def thinned(self, most: int | None) -> "Blocks":
        """A fixed random choice, which unlike every n-th block cannot fall in step with the angles."""
        return self.take(np.random.default_rng(0).permutation(len(self))[:most])

    def pixels(self) -> Floats:
        """The blocks as a network takes them: [block, row, column, 1], from 0 (paper) to 1."""
        cut = np.array([self._cut(*place) for place in self.places.tolist()], np.float32)
        return cut[..., None] / np.float32(255)

    def _cut(self, image: int, x: int, y: int, degrees: int) -> Grey:
        turn = cv2.getRotationMatrix2D((x, y), degrees, 1)
        turn[:, 2] += (self.window // 2 - x, self.window // 2 - y)
        return np.asarray(cv2.warpAffine(self.images[image], turn, (self.window, self.window)), np.uint8)


def slice_rotated(images: list[Grey], window: int, stride: int, step: int) -> Blocks:
    """Every inked position of the window on each image, turned through the circle by `step` degrees."""
    places = [
        (index, x, y, degrees)
        for index, image in enumerate(images)
        for x, y in _inked_centres(image, window, stride)
        for degrees in range(0, 360, step)
    ]
    return Blocks(images, window, np.array(places, np.int64).reshape(-1, 4))


def _inked_centres(image: Grey, window: int, stride: int) -> NDArray[np.int64]:
    """Signatures are often lower than the window, so ink is counted over the part of it that lies on the image.

    A fine pen may reach the paper's share nowhere; the inkiest quarter of the positions is always kept.
    """
    ink, area = (
        cv2.boxFilter(layer.astype(np.float32), -1, (window, window), borderType=cv2.BORDER_CONSTANT)
        for layer in (image > INK_DARKNESS, np.ones_like(image))
    )
    rows, columns = np.meshgrid(*(_centres(length, window, stride) for length in image.shape))
    share = (ink / area)[rows, columns]
    kept = share >= min(MIN_INK_SHARE, np.quantile(share, 0.75))
    return np.column_stack([columns[kept], rows[kept]])


def _centres(length: int, window: int, stride: int) -> NDArray[np.int64]:
    """Evenly about the middle, as far out as leaves three quarters of the window on the image."""
    reach = max(length // 2 - window // 4, 0) // stride
    return length // 2 + stride * np.arange(-reach, reach + 1)
