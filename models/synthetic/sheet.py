"""A sheet of paper to print and write on, at 200 dpi."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, NamedTuple, TypeVar

import cv2
import numpy as np

from ...schemas.records import Box, Grey, PenTrace
from ..pen.draw import render_trace

PIXELS_PER_MM = 200 / 25.4
BUILT_IN_FONTS = ("sans", "sans", "italic")

Option = TypeVar("Option")
Purpose = Literal["signature", "initials", "name", "date", "amount", "words"]


class Field(NamedTuple):
    """A place left for handwriting, in pixels. Its bottom edge is the line to write on."""

    purpose: Purpose
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True, slots=True)
class Drawn:
    """A finished page, with the truth about it: each signature's box, and their strokes (255 is ink)."""

    pixels: Grey
    boxes: tuple[Box, ...]
    ink: Grey


@dataclass(slots=True)
class Sheet:
    """Paper with print on it. `font`, `weight` and `tone` are the press's current settings."""

    pixels: Grey
    font: str = "sans"
    weight: int = 400
    tone: int = 30
    fields: list[Field] = field(default_factory=list)

    def text(self, text: str, x: float, y: float, size: float, *, align: float = 0.0, bold: bool = False) -> float:
        """Print on the baseline `y`; `align` is 0 for left, 0.5 for centred, 1 for right. Returns where it ends."""
        left = x - align * self.text_width(text, size, bold=bold) if align else x
        origin, weight = (round(left), round(y)), self.weight + 300 * bold
        (end, _), _ = cv2.putText(self.pixels, text, origin, (self.tone,), _face(self.font), round(size), weight)
        return end

    def text_width(self, text: str, size: float, *, bold: bool = False) -> float:
        return cv2.getTextSize((0, 0), text, (0, 0), _face(self.font), round(size), self.weight + 300 * bold)[2]

    def rule(self, left: float, right: float, y: float, thickness: int = 2, dash: int = 0) -> None:
        """A level line, dashed or dotted if `dash` is given."""
        columns = np.arange(max(round(left), 0), min(round(right), self.pixels.shape[1]))
        self.pixels[round(y) : round(y) + thickness, columns[columns // dash % 2 == 0] if dash else columns] = self.tone

    def frame(
        self, x: float, y: float, width: float, height: float, thickness: int = 1, fill: int | None = None
    ) -> None:
        corners = (round(x), round(y)), (round(x + width), round(y + height))
        if fill is not None:
            cv2.rectangle(self.pixels, *corners, (fill,), cv2.FILLED)
        if thickness:
            cv2.rectangle(self.pixels, *corners, (self.tone,), thickness)

    def leave(self, purpose: Purpose, left: float, right: float, baseline: float, height: float) -> None:
        self.fields.append(Field(purpose, left, baseline - height, right - left, height))


@cache
def _face(font: str) -> cv2.FontFace:
    return cv2.FontFace(font)


def pick(rng: np.random.Generator, options: Sequence[Option]) -> Option:
    return options[int(rng.integers(len(options)))]


def resized(image: Grey, scale: float) -> Grey:
    size = max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1)
    return np.asarray(
        cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR), np.uint8
    )


def turned(cover: Grey, degrees: float) -> Grey:
    """Turn anticlockwise on a canvas large enough to lose nothing."""
    height, width = cover.shape
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    size = np.ceil(abs(turn[:, :2]) @ (width, height)).astype(int)
    turn[:, 2] += (size - (width, height)) / 2
    return np.asarray(cv2.warpAffine(cover, turn, size.tolist()), np.uint8)


def overlap(page: Grey, cover: Grey, left: float, top: float) -> tuple[Grey, Grey]:
    """Views of the parts of the page and of the cover that meet when the cover is laid at (left, top)."""
    x, y = round(left), round(top)
    under = page[max(y, 0) : max(y + cover.shape[0], 0), max(x, 0) : max(x + cover.shape[1], 0)]
    return under, cover[max(-y, 0) :, max(-x, 0) :][: under.shape[0], : under.shape[1]]


def deposit(page: Grey, cover: Grey, left: float, top: float, darkness: float) -> None:
    """Darken the page where the cover (255 is ink) lies."""
    under, over = overlap(page, cover, left, top)
    under[:] = under * (1 - np.float32(darkness / 255) * over)


def inked(trace: PenTrace, pen_width: float, width: float = np.inf, height: float = np.inf) -> Grey:
    """Draw a trace in millimetres at its natural size, or smaller where that would not fit."""
    across, down = max(float(np.ptp(trace.x)), 1.0), max(float(np.ptp(trace.y)), 1.0)
    return render_trace(trace, max(round(down * min(PIXELS_PER_MM, width / across, height / down)), 4), pen_width)


def fill_in(sheet: Sheet, entries: Sequence[tuple[Field, PenTrace]], rng: np.random.Generator) -> Drawn:
    """Write each trace into its field with one pen: signatures across their line, the rest on it."""
    pixels, ink, boxes = sheet.pixels.copy(), np.zeros_like(sheet.pixels), []
    pen_width, darkness, (rows, columns) = rng.uniform(2.4, 3.2), rng.uniform(0.72, 0.9), pixels.shape
    for place, trace in entries:
        cover = inked(trace, pen_width, 0.95 * place.width, 1.15 * place.height)
        height, width = cover.shape
        along = rng.uniform(0.3, 0.7) if place.purpose == "signature" else rng.uniform(0.02, 0.12)
        left = place.x + along * (place.width - width)
        top = place.y + place.height - height * rng.uniform(0.78, 0.95)
        deposit(pixels, cover, left, top, darkness)
        if place.purpose == "signature":
            np.copyto(*overlap(ink, np.where(cover > 127, 255, 0).astype(np.uint8), left, top))
            boxes.append(Box(left / columns, top / rows, width / columns, height / rows))
    return Drawn(pixels, tuple(boxes), ink)
