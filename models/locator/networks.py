"""Run the detector and the denoiser."""

from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from onnxruntime import InferenceSession

from ...schemas.records import Floats, Grey
from ..onnx_session import open_session
from .views import CELL, from_patches, padded, to_patches

DETECTOR_FILE = "locator.onnx"
DENOISER_FILE = "denoiser.onnx"

_LEAST_LOGIT = -2.5  # cells under 8% do not vote


class Votes(NamedTuple):
    """What the detector makes of a view.

    Each cell that sees a signature gives a box (left, top, right, bottom, in the view's pixels) and a chance.
    `turns` is how likely the print is to need 0, 1, 2 or 3 quarter turns anticlockwise to stand upright.
    """

    boxes: Floats
    chances: Floats
    turns: Floats


class Locator:
    """The two networks in a model folder, each opened when first needed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @cached_property
    def _detector(self) -> InferenceSession:
        return open_session(self._folder / DETECTOR_FILE)

    @cached_property
    def _denoiser(self) -> InferenceSession:
        return open_session(self._folder / DENOISER_FILE)

    def votes(self, view: Grey, on_check: bool) -> Votes:
        view = padded(view, 4 * CELL)
        heat, sides, turns = _run(self._detector, view)
        heat = heat[..., -1 if on_check else 0]
        rows, columns = np.nonzero(heat > _LEAST_LOGIT)
        centres = (np.column_stack([columns, rows, columns, rows]) + 0.5) * CELL
        boxes = centres + np.exp(sides[rows, columns]) * (-CELL, -CELL, CELL, CELL)
        return Votes(boxes.astype(np.float32), 1 / (1 + np.exp(-heat[rows, columns])), _pooled(turns, view))

    def ink_belief(self, view: Grey) -> Grey:
        """For each pixel, from 0 to 255, how surely a mark there is the signature's. 128 is even odds."""
        (logits,) = _run(self._denoiser, padded(view, CELL))
        belief = cv2.addWeighted(
            logits.reshape(len(logits), -1), 32, logits.reshape(len(logits), -1), 0, 128, dtype=cv2.CV_8U
        )
        return from_patches(belief.reshape(logits.shape))[: view.shape[0], : view.shape[1]]


def _run(session: InferenceSession, view: Grey) -> list[Any]:
    outputs: Any = session.run(None, {session.get_inputs()[0].name: to_patches(view)[None]})
    return [output[0] for output in outputs]


def inked_cells(view: Grey) -> Floats:
    """Each cell's say in which way up the page is: none if blank, full from a few letters on."""
    means = cv2.resize(view[::2, ::2], None, fx=2 / CELL, fy=2 / CELL, interpolation=cv2.INTER_AREA)
    return np.clip((means.astype(np.float32) - 8) / 20, 0, 1, dtype=np.float32)


def _pooled(logits: Floats, view: Grey) -> Floats:
    weights = inked_cells(view).ravel()
    mean = weights @ logits.reshape(-1, 4) / (weights.sum() + 30)  # a page with little on it has no opinion
    odds = np.exp(mean - mean.max())
    return odds / odds.sum()
