"""Put a signature on the network's fixed canvas, so that the same strokes of two signatures fall near each other."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ..schemas.records import Floats, Grey

HEIGHT, WIDTH = 128, 320
CELL = 16
GRID = (HEIGHT // CELL, WIDTH // CELL)
SPREAD_X, SPREAD_Y = 4.1, 5.2  # standard deviations of ink that the canvas spans
MOST_STRETCH = 2.4
MOST_TILT = math.radians(25)


class View(NamedTuple):
    degrees: float
    shift: tuple[float, float]


# The shifts put the turned views' blocks between those of the level one.
REFERENCE_VIEWS = (View(0, (0, 0)), View(-4, (6, 5)), View(4, (-6, -5)))


class Pose(NamedTuple):
    """Where the ink lies: its centre, the tilt of its baseline, and its spread along and across that line."""

    x: float
    y: float
    tilt: float
    along: float
    across: float

    @property
    def spread(self) -> float:
        return math.sqrt(self.along * self.across)


def measure_pose(strokes: Grey) -> Pose:
    moments = cv2.moments(strokes, binaryImage=True)
    mass = max(moments["m00"], 1.0)
    xx, xy, yy = (moments[name] / mass for name in ("mu20", "mu11", "mu02"))
    # A round or tall signature's slope swings about with each stroke that is lost, so it is trusted less.
    tilt = min(max(math.atan2(xy, xx + 2 * yy), -MOST_TILT), MOST_TILT)
    cos, sin = math.cos(tilt), math.sin(tilt)
    along = xx * cos * cos + 2 * xy * cos * sin + yy * sin * sin
    spreads = (math.sqrt(max(variance, 1.0)) for variance in (along, xx + yy - along))
    return Pose(moments["m10"] / mass, moments["m01"] / mass, tilt, *spreads)


def rotation(radians: float) -> np.ndarray:
    return np.array([[math.cos(radians), -math.sin(radians)], [math.sin(radians), math.cos(radians)]])


def placement(pose: Pose, turn: np.ndarray | None = None, shift: tuple[float, float] = (0, 0)) -> np.ndarray:
    """Return the affine map from ink to canvas. `turn` and `shift` then move the ink about the canvas's centre."""
    scale_x, scale_y = WIDTH / (SPREAD_X * pose.along), HEIGHT / (SPREAD_Y * pose.across)
    scales = min(scale_x, MOST_STRETCH * scale_y), min(scale_y, MOST_STRETCH * scale_x)
    linear = np.diag(scales) @ rotation(-pose.tilt)
    if turn is not None:
        linear = turn @ linear
    centre = np.array([(WIDTH - 1) / 2, (HEIGHT - 1) / 2]) + shift
    return np.column_stack([linear, centre - linear @ (pose.x, pose.y)])


def draw_canvas(strokes: Grey, matrix: np.ndarray) -> Grey:
    # Averaging over each canvas pixel's footprint keeps thin strokes whole when the ink shrinks.
    footprint = [max(1, round(1 / scale)) for scale in np.hypot(*matrix[:, :2])]
    smooth = cv2.blur(strokes, footprint, borderType=cv2.BORDER_CONSTANT) if max(footprint) > 1 else strokes
    return np.asarray(cv2.warpAffine(smooth, matrix, (WIDTH, HEIGHT)), np.uint8)


def cell_ink(canvases: Grey) -> Floats:
    """Return the share of ink in each cell, one row for each canvas."""
    stacked = canvases.reshape(-1, WIDTH)
    cells = cv2.resize(stacked, None, fx=1 / CELL, fy=1 / CELL, interpolation=cv2.INTER_AREA)
    return cells.reshape(len(canvases), -1).astype(np.float32) / np.float32(255)


def cell_distances() -> Floats:
    """Return the squared distance between every two cells, in cells."""
    places = np.indices(GRID).reshape(2, -1).astype(np.float32)
    return ((places[:, :, None] - places[:, None, :]) ** 2).sum(0)


def draw_views(strokes: Grey, views: Sequence[View]) -> Grey:
    pose = measure_pose(strokes)
    turned = (placement(pose._replace(tilt=pose.tilt + math.radians(view.degrees)), None, view.shift) for view in views)
    return np.stack([draw_canvas(strokes, matrix) for matrix in turned])
