"""Bring two signatures to one size and place, so that the eye compares strokes and not framing."""

import base64
import io
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from ...schemas.records import Grey, Ink

WIDTH, HEIGHT, MARGIN = 640, 272, 14
INK = (28, 37, 54)
SPECIMEN_INK = (40, 130, 225)
QUESTIONED_INK = (240, 125, 25)
LONGEST_PAGE_SIDE = 2000


class Framed(NamedTuple):
    """PNG files of one size. What there was no ink for is None."""

    specimen: bytes | None
    questioned: bytes | None
    saliency: bytes | None
    overlay: bytes | None


class _Layer(NamedTuple):
    """A picture on white, and where its ink lies: its centre, its spread, and its reach from that centre."""

    pixels: Grey
    centre: np.ndarray
    spread: float
    reach: np.ndarray


def frame(specimen: Ink | None, thumbnail: bytes | None) -> Framed:
    """Centre both on their ink and give them the same spread. `thumbnail` is the evidence table's picture."""
    left = _layer(255 - specimen.strokes) if specimen else None
    right = _layer(np.asarray(Image.open(io.BytesIO(thumbnail)).convert("RGB"))) if thumbnail else None
    room = np.array([WIDTH, HEIGHT]) / 2 - MARGIN
    spread = min((float((room / each.reach).min()) * each.spread for each in (left, right) if each), default=0.0)
    on_file = _placed(left, _coverage(left.pixels), spread) if left else None
    questioned = _placed(right, _coverage(right.pixels), spread) if right else None
    return Framed(
        specimen=None if on_file is None else _tinted(on_file),
        questioned=None if questioned is None else _tinted(questioned),
        saliency=png(_placed(right, right.pixels, spread, 255) | 7) if right else None,
        overlay=None if on_file is None or questioned is None else _overlaid(on_file, questioned),
    )


def ink_png(ink: Ink) -> bytes:
    """Black ink on white paper with a margin, as a scanner would give it."""
    return png(np.pad(255 - ink.strokes, MARGIN, constant_values=255))


def page_png(pixels: Grey) -> bytes:
    scale = LONGEST_PAGE_SIDE / max(pixels.shape)
    size = [max(1, round(side * scale)) for side in pixels.shape[::-1]]
    return png(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA) if scale < 1 else pixels)


def png(pixels: np.ndarray, palette: np.ndarray | None = None) -> bytes:
    image, file = Image.fromarray(pixels), io.BytesIO()
    if palette is not None:
        image.putpalette(palette.round().astype(np.uint8).tobytes())
    image.save(file, "PNG", compress_level=4)
    return file.getvalue()


def data_uri(picture: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(picture).decode()}"


def _coverage(pixels: Grey) -> Grey:
    """How much ink each pixel holds, whatever its colour."""
    if pixels.ndim == 2:
        return 255 - pixels
    return 255 - cv2.inRange(pixels, np.full(3, 255), np.full(3, 255)).astype(np.uint8)


def _layer(pixels: Grey) -> _Layer | None:
    points = np.argwhere(_coverage(pixels))[:, ::-1]
    if not len(points):
        return None
    centre = points.mean(axis=0)
    return _Layer(pixels, centre, float(np.hypot(*points.std(axis=0))) + 1, np.abs(points - centre).max(axis=0) + 1)


def _placed(layer: _Layer, pixels: Grey, spread: float, paper: int = 0) -> np.ndarray:
    scale = spread / layer.spread
    # A slight blur rounds the steps of an enlarged pixel, and keeps the hairlines of a reduced scan.
    smooth = cv2.GaussianBlur(pixels, (0, 0), 0.5 / min(scale, 1))
    shift = np.array([WIDTH, HEIGHT]) / 2 - scale * layer.centre
    matrix = np.column_stack([np.eye(2) * scale, shift])
    return cv2.warpAffine(smooth, matrix, (WIDTH, HEIGHT), flags=cv2.INTER_CUBIC, borderValue=(paper,) * 3)


def _ramp(colour: tuple[int, int, int], steps: int) -> np.ndarray:
    return np.linspace((255, 255, 255), colour, steps)


def _tinted(coverage: np.ndarray) -> bytes:
    return png(coverage >> 5, _ramp(INK, 8))


def _overlaid(specimen: np.ndarray, questioned: np.ndarray) -> bytes:
    """Two inks that darken each other where they cross."""
    mixes = _ramp(SPECIMEN_INK, 8)[:, None] * _ramp(QUESTIONED_INK, 8)[None] / 255
    return png((specimen >> 5) * 8 + (questioned >> 5), mixes)
