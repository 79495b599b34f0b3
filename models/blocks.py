"""Describe every block of a canvas with the CNN, and let blocks vote on how well two signatures match."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from ..schemas.records import Floats, Grey
from .canvas import GRID, cell_distances, cell_ink
from .onnx_session import open_session

SHAPE_SIZE, STYLE_SIZE = 64, 32
DISTANCE_COST = 0.015
CELLS = GRID[0] * GRID[1]
_PENALTY = np.float32(DISTANCE_COST) * cell_distances()


class BlockNetwork:
    def __init__(self, path: Path) -> None:
        self._session = open_session(path)
        self._input = self._session.get_inputs()[0].name

    def embed(self, canvases: Grey) -> Floats:
        """Return the network's output for each cell of each canvas."""
        ink = canvases[..., None] * np.float32(1 / 255)
        # One canvas at a time stays in the processor's cache, and is as fast as any larger batch.
        cells = [self._session.run(None, {self._input: each[None]})[0] for each in ink]
        return np.array(cells, np.float32).reshape(len(canvases), CELLS, -1)


@dataclass(frozen=True, slots=True)
class Blocks:
    """A signature's blocks at each of its angles. Blank blocks weigh nothing; each angle's weights add up to one."""

    shapes: Floats
    weights: Floats
    style: Floats
    fluency: Floats

    @classmethod
    def pooled(cls, canvases: Grey, cells: Floats) -> Self:
        cells = cells / _lengths(cells[..., :SHAPE_SIZE])
        weights = np.sqrt(cell_ink(canvases)) / (1 + np.exp(-cells[..., -2])) + np.float32(1e-12)
        weights /= weights.sum(1, keepdims=True)
        whole = (weights[:, None, :] @ cells[..., SHAPE_SIZE:]).mean((0, 1))
        style = whole[:STYLE_SIZE]
        return cls(cells[..., :SHAPE_SIZE].copy(), weights, style / _lengths(style), whole[-1:])


class BlockMatch(NamedTuple):
    likeness: float
    votes: Floats  # for each block of the questioned signature, its best match among nearby reference blocks


def match_blocks(questioned: Blocks, reference: Blocks) -> BlockMatch:
    """Score both ways, so that neither added nor missing strokes go unnoticed."""
    cosines = reference.shapes.reshape(-1, SHAPE_SIZE) @ questioned.shapes[0].T
    nearby = cosines.reshape(-1, CELLS, CELLS) - _PENALTY
    votes = nearby.reshape(-1, CELLS).max(0)
    backward = (nearby.max(2) * reference.weights).sum(1).mean()
    return BlockMatch(float(votes @ questioned.weights[0] + backward) / 2, votes)


def _lengths(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("...d,...d->...", vectors, vectors) + np.float32(1e-12))[..., None]
