"""What flows from a page to a comparison."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Grey = NDArray[np.uint8]
Floats = NDArray[np.float32]
Kind = Literal["check", "contract", "signature"]


class Box(NamedTuple):
    """A rectangle in fractions of the page as displayed."""

    x: float
    y: float
    width: float
    height: float


WHOLE_PAGE = Box(0.0, 0.0, 1.0, 1.0)


@dataclass(frozen=True, slots=True)
class Page:
    """One page as displayed: grey, 0 is black, with square pixels. A dpi tag may be wrong, so none is kept."""

    number: int
    pixels: Grey


@dataclass(frozen=True, slots=True)
class PenTrace:
    """A signature captured on a pad, one entry for each pen-down point. y grows downwards."""

    x: Floats
    y: Floats
    stroke: NDArray[np.int32]
    time_ms: Floats | None = None
    pressure: Floats | None = None
    azimuth: Floats | None = None
    altitude: Floats | None = None


@dataclass(frozen=True, slots=True)
class Ink:
    """A signature alone, upright and cropped: 255 where a stroke is, 0 elsewhere. Drawn from `trace`, if it has one."""

    strokes: Grey
    trace: PenTrace | None = None


@dataclass(frozen=True, slots=True)
class Signature:
    """A signature found on a page, denoised."""

    page: int
    box: Box
    confidence: float
    ink: Ink


class Contribution(NamedTuple):
    """One feature's TreeSHAP value: above zero it speaks for the signer, below zero against."""

    feature: str
    value: float


@dataclass(frozen=True, slots=True)
class Comparison:
    """A questioned signature against one signer's specimens.

    `score` is the calibrated chance that the signer wrote it, if each kind of forgery was as likely beforehand.
    `specimen` is the index of the specimen that matched best. `saliency` runs from 0 (agrees) to 1 (disagrees): for
    a scan it is a coarse map to stretch over the ink, for a pen trace it has one value for each point.
    """

    score: float
    method: Literal["scan", "pen", "pen_shape"]
    specimen: int
    copied: bool
    saliency: Floats
    cnn_score: float | None = None
    feature_score: float | None = None
    pen_score: float | None = None
    blocks: int | None = None
    blocks_agreeing: int | None = None
    contributions: tuple[Contribution, ...] = ()


class Methods(NamedTuple):
    """The selectable parts of a comparison."""

    pen_matcher: str | None = None
    feature_classifier: Literal["forest", "svm"] = "forest"
