"""Line quality: how a writer's strokes bend, swell and taper, wherever in the signature they do it.

A forger copies the shape, but draws it with their own hand. The histograms follow the hinge and quill features of
writer identification; the metric on them is learned.
"""

import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from ..schemas.records import Floats, Grey
from .canvas import Pose

SPREAD = 45  # pixels in one standard deviation of ink, whatever the scanner's resolution
LEGS = (2, 8, 4)  # steps along the outline; bends and widths are taken with the last
SHORTEST_OUTLINE = 12
TEXTURE_SIZE = 1053

_REACH = max(LEGS)
_SIDE = 2 * _REACH + 1
_OFFSETS = np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1]
_DIRECTION = np.rint(np.arctan2(*_OFFSETS).ravel() * 32 / np.pi).astype(np.intp) % 64
_SECTOR = (np.arange(64) + 2) // 4 % 16
_BEND = np.digitize((np.arange(64) + 32) % 64 - 32, [-14, -7, -3, -1, 0, 1, 2, 4, 8, 15])
_WIDTHS = np.array([0.75, 0.9, 1.1, 1.35])  # against the signature's median


def measure_texture(strokes: Grey, pose: Pose) -> Floats:
    scale = min(SPREAD / pose.spread, 1200 / max(strokes.shape))
    smooth = cv2.blur(cv2.copyMakeBorder(strokes, 4, 4, 4, 4, cv2.BORDER_CONSTANT), (max(1, round(1 / scale)),) * 2)
    size = [max(4, round(side * scale)) for side in smooth.shape[::-1]]
    cover = cv2.GaussianBlur(cv2.resize(smooth, size), (5, 5), 0.7)
    points, lengths = _outlines(cover)
    starts, loops = np.repeat(np.cumsum(lengths) - lengths, lengths), np.repeat(lengths, lengths)
    along, codes = np.arange(len(points)) - starts, points[:, 1] * _SIDE + points[:, 0]

    def legs(steps: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each point's successor, the direction in which the outline leaves it, and the one in which it came."""
        ahead = starts + (along + steps) % loops
        leaving = _DIRECTION[codes[ahead] - codes + _REACH * (_SIDE + 1)]
        coming = np.empty_like(leaving)
        coming[ahead] = leaving
        return ahead, leaving, coming

    walks = [legs(steps) for steps in LEGS]
    hinges = [_joint(_SECTOR[leaving], _SECTOR[coming], 16, 16) for _, leaving, coming in walks]
    ahead, leaving, coming = walks[-1]
    weight = cv2.GaussianBlur(cover, (11, 11), 2)[points[:, 1], points[:, 0]].astype(np.float32) + 1
    width, bend = np.searchsorted(_WIDTHS * np.median(weight), weight), _BEND[(leaving - coming) % 64]
    quills = _joint(_SECTOR[leaving], width, 16, 5), _joint(width, width[ahead], 5, 5), _joint(bend, width, 11, 5)
    whole = np.log([weight.mean(), len(points), weight.std() / weight.mean() + 0.01, pose.along / pose.across])
    parts = *hinges, _joint(bend, bend[ahead], 11, 11), 1.5 * np.concatenate(quills), 0.3 * whole
    return np.concatenate(parts, dtype=np.float32)


def _outlines(cover: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    contours, _ = cv2.findContours((cover > 70).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    kept = [each for each in contours if len(each) > SHORTEST_OUTLINE] or [np.zeros((1, 1, 2), np.int32)]
    return np.concatenate(kept)[:, 0], np.array([len(each) for each in kept])


def _joint(first: np.ndarray, second: np.ndarray, rows: int, columns: int) -> np.ndarray:
    return np.sqrt(np.bincount(first * columns + second, minlength=rows * columns) / len(first))


@dataclass(frozen=True)
class HandMetric:
    """The directions in which forgeries differ from a writer far more than the writer's own signatures do."""

    mean: Floats
    axes: Floats  # the last is the way that forgers lean, whoever they copy

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**np.load(path))

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **asdict(self))

    def measures(self, questioned: Floats, reference: Floats) -> dict[str, float]:
        ours, theirs = (np.stack([questioned, reference]) - self.mean) @ self.axes
        lean, ours, theirs = ours[-1] - theirs[-1], ours[:-1], theirs[:-1]
        cosine = ours @ theirs / math.sqrt((ours @ ours) * (theirs @ theirs) + 1e-12)
        return {
            "hand_distance": math.log((ours - theirs) @ (ours - theirs) + 1),
            "hand_angle": math.log(1.02 - cosine),
            "hand_lean": float(lean),
        }
