"""Draw a pen trace as ink."""

import cv2
import numpy as np

from ...schemas.records import Floats, Grey, Ink, PenTrace

# About what a ballpoint signature measures on a 200 dpi scan.
INK_HEIGHT_PX = 128
INK_PEN_WIDTH = 3.0
INK_MAX_WIDTH_PX = 512

_MAX_ASPECT = 16
_SUPERSAMPLING = 3
_SUBPIXEL_BITS = 4


def render_trace(trace: PenTrace, height_px: int, pen_width: float) -> Grey:
    """Draw smooth, antialiased strokes (255 is ink) whose centre lines span `height_px`, with a pen's width of margin.

    A trace over 16 times as wide as it is high is drawn lower than `height_px`, so that a flat line stays bounded.
    """
    return _render(_fit(trace, height_px, _MAX_ASPECT * height_px, pen_width), trace, pen_width)


def draw_trace(trace: PenTrace) -> Ink:
    """The trace as bitonal ink, to show it or to compare it with a scan."""
    grey = _render(point_pixels(trace), trace, INK_PEN_WIDTH)
    return Ink(strokes=np.where(grey > 127, 255, 0).astype(np.uint8), trace=trace)


def point_pixels(trace: PenTrace) -> Floats:
    """The (column, row) of each point of the trace in the drawing that `draw_trace` makes."""
    return _fit(trace, INK_HEIGHT_PX, INK_MAX_WIDTH_PX, INK_PEN_WIDTH)


def _fit(trace: PenTrace, height: int, max_width: int, pen_width: float) -> Floats:
    points = np.column_stack([trace.x, trace.y]).astype(np.float64)
    points -= points.min(axis=0)
    units_per_pixel = float((points.max(axis=0) / (max_width, height)).max()) or 1.0
    return (points / units_per_pixel + _margin(pen_width)).astype(np.float32)


def _margin(pen_width: float) -> int:
    return int(np.ceil(pen_width)) + 1


def _render(points: Floats, trace: PenTrace, pen_width: float) -> Grey:
    # OpenCV's pens are whole pixels wide, so draw larger and shrink.
    width, height = (np.ceil(points.max(axis=0)).astype(int) + _margin(pen_width) + 1).tolist()
    large = np.zeros((height * _SUPERSAMPLING, width * _SUPERSAMPLING), np.uint8)
    centres = (points + 0.5) * _SUPERSAMPLING - 0.5
    strokes = np.split(centres, np.flatnonzero(np.diff(trace.stroke)) + 1)
    lines = [np.rint(_smooth(stroke) * 2**_SUBPIXEL_BITS).astype(np.int32) for stroke in strokes]
    thickness = max(1, round(pen_width * _SUPERSAMPLING) - 1)
    cv2.polylines(large, lines, False, 255, thickness, cv2.LINE_8, _SUBPIXEL_BITS)
    return np.asarray(cv2.resize(large, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


def _smooth(stroke: Floats) -> Floats:
    """Two rounds of four-point subdivision: the curve passes through the samples, without a slow pad's corners."""
    if len(stroke) == 1:
        return np.repeat(stroke, 2, axis=0)
    for _ in range(2):
        padded = np.concatenate([stroke[:1], stroke, stroke[-1:]])
        finer = np.repeat(stroke, 2, axis=0)[:-1]
        finer[1::2] = (9 * (padded[1:-2] + padded[2:-1]) - padded[:-3] - padded[3:]) / 16
        stroke = finer
    return stroke
