"""Vary training signatures as pens, scanners and check sorters do."""

import cv2
import numpy as np

from ...schemas.records import Grey
from ..canvas import HEIGHT, WIDTH, draw_canvas, measure_pose, placement, rotation
from ..strokes import cropped
from .corpus import Sample

CHECK_DPI = 200


def _thresholded(cover: np.ndarray, level: float, fallback: Grey) -> Grey:
    strokes = np.asarray(cv2.threshold(cover, 255 * level, 255, cv2.THRESH_BINARY)[1], np.uint8)
    return strokes if cv2.countNonZero(strokes) > 40 else fallback


def check_scale(sample: Sample, rng: np.random.Generator) -> float:
    """Return how much a signature shrinks at a sorter's resolution, in the room that a check leaves for it."""
    height, width = sample.strokes.shape
    return min(CHECK_DPI / sample.dpi, rng.uniform(70, 190) / height, rng.uniform(300, 640) / width)


def as_on_a_check(sample: Sample, rng: np.random.Generator) -> Grey:
    scale = check_scale(sample, rng)
    size = [max(2, round(side * scale)) for side in sample.strokes.shape[::-1]]
    cover = cv2.resize(cv2.blur(sample.strokes, (max(1, round(1 / scale)),) * 2), size)
    strokes = _thresholded(
        cv2.GaussianBlur(cover, (3, 3), rng.uniform(0.3, 0.7)), rng.uniform(0.2, 0.45), sample.strokes
    )
    return cropped(strokes)


def with_another_pen(strokes: Grey, rng: np.random.Generator, level: float) -> Grey:
    return _thresholded(cv2.GaussianBlur(strokes, (5, 5), rng.uniform(0.6, 1.5)), level, strokes)


def rescanned(sample: Sample, rng: np.random.Generator) -> Grey:
    """Return the signature from another scanner or pen, so that stroke width alone proves nothing."""
    chance = rng.random()
    if chance < 0.15:
        return as_on_a_check(sample, rng)
    return with_another_pen(sample.strokes, rng, rng.uniform(0.2, 0.55) if chance < 0.3 else rng.uniform(0.38, 0.46))


class Hand:
    """A mirror, slant and warp shared by all of a writer's samples, which makes them a new writer's."""

    def __init__(self, rng: np.random.Generator) -> None:
        mirror = np.diag([rng.choice([1, -1], p=[0.6, 0.4]), rng.choice([1, -1], p=[0.85, 0.15])])
        self.linear = mirror @ np.array([[rng.uniform(0.9, 1.08), rng.normal(0, 0.18)], [0, rng.uniform(0.88, 1.12)]])
        field = cv2.resize(
            rng.normal(0, 4, (3, 6, 2)).astype(np.float32), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC
        )
        self.warp = field + np.indices((HEIGHT, WIDTH), np.float32)[::-1].transpose(1, 2, 0)

    def canvas(self, strokes: Grey, rng: np.random.Generator) -> Grey:
        jitter = rotation(rng.normal(0, 0.015)) * np.exp(rng.normal(0, 0.02, 2))
        matrix = placement(measure_pose(strokes), jitter @ self.linear, (rng.normal(0, 3), rng.normal(0, 2.5)))
        return np.asarray(
            cv2.remap(draw_canvas(strokes, matrix), self.warp[..., 0], self.warp[..., 1], cv2.INTER_LINEAR), np.uint8
        )
