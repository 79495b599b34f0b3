"""What is printed on checks and contracts besides words: safety patterns, borders, logos, stamps and codes."""

import cv2
import numpy as np

from ...schemas.records import Grey
from .sheet import Sheet, deposit, pick, turned

# Strokes of the magnetic digits on a 7 x 9 grid, as x, y, width, height. T is transit, U on-us.
_MICR_STROKES = {
    "0": "0071 0871 0019 6019",
    "1": "3021 4015 3544",
    "2": "3041 6015 3441 3415 3841",
    "3": "2041 5015 2441 5425 2851",
    "4": "1026 1661 5524",
    "5": "2051 2015 2451 6415 2851",
    "6": "1041 1019 4012 1561 1861 6514",
    "7": "2051 2013 6014 4331 4316",
    "8": "1051 1014 5014 0471 0425 5425 0871",
    "9": "1061 1014 1361 6019 5524",
    "T": "0226 4033 4633",
    "U": "0117 2117 4034",
    "-": "0324 3324 6314",
}


def print_micr(sheet: Sheet, line: str, left: float, top: float, unit: float) -> None:
    for place, symbol in enumerate(line):
        for stroke in _MICR_STROKES.get(symbol, "").split():
            x, y, width, height = (unit * int(digit) for digit in stroke)
            sheet.frame(left + 9.6 * unit * place + x, top + y, width, height, 0, fill=20)


def print_pattern(area: Grey, rng: np.random.Generator) -> None:
    """Tint the area with a safety pattern. Most vanish in a bitonal scan; a strong one leaves debris, as in life."""
    cover = pick(rng, (_waves, _waves, _lattice, _rosette, _lettering, _clouds))(area.shape, rng)
    deposit(area, cover, 0, 0, pick(rng, (0.03, 0.05, 0.07, 0.1, 0.13, 0.17)))


def _waves(shape: tuple[int, ...], rng: np.random.Generator) -> Grey:
    cover, x = np.zeros(shape, np.uint8), np.arange(0, shape[1] + 4, 4)
    period, swing, gap, drift = rng.uniform(25, 400), rng.uniform(2, 25), rng.integers(7, 24), pick(rng, (0, 0.2, 3.14))
    rows = range(-30, shape[0] + 30, gap)
    curves = [np.c_[x, y + swing * np.sin(x * 6.28 / period + drift * n)].astype(np.int32) for n, y in enumerate(rows)]
    cv2.polylines(cover, curves, False, (255,), pick(rng, (1, 1, 2, 3)))
    return cover


def _lattice(shape: tuple[int, ...], rng: np.random.Generator) -> Grey:
    period = int(rng.integers(4, 18))
    y, x = np.mgrid[:period, :period]
    tile = pick(rng, ((x + y) % period < 2, (x == y) | (x + y == period), (x < 2) & (y < 2), x < 1, y < 1))
    repeats = shape[0] // period + 1, shape[1] // period + 1
    return np.tile(255 * tile.astype(np.uint8), repeats)[: shape[0], : shape[1]]


def _rosette(shape: tuple[int, ...], rng: np.random.Generator) -> Grey:
    cover, turn = np.zeros(shape, np.uint8), np.linspace(0, 60 * np.pi, 5000)
    radius = min(shape) * rng.uniform(0.25, 0.6) * (1 + rng.uniform(0.1, 0.5) * np.sin(rng.uniform(3, 12) * turn))
    curve = (
        np.c_[rng.uniform(1, 2) * radius * np.cos(turn), radius * np.sin(turn)] + rng.uniform(0.2, 0.8, 2) * shape[::-1]
    )
    cv2.polylines(cover, [curve.astype(np.int32)], False, (255,))
    return cover


def _lettering(shape: tuple[int, ...], rng: np.random.Generator) -> Grey:
    size, word = rng.uniform(9, 26), pick(rng, ("EXAMPLE BANK ", "ORIGINAL DOCUMENT ", "VOID   "))
    tile = Sheet(np.zeros((round(1.5 * size), shape[1]), np.uint8), tone=255)
    tile.text(word * 40, 0, size, size)
    return np.resize(tile.pixels, shape)


def _clouds(shape: tuple[int, ...], rng: np.random.Generator) -> Grey:
    coarse = rng.integers(0, 256, rng.integers(3, 40, 2), dtype=np.uint8)
    return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC), np.uint8)


def print_border(sheet: Sheet, bottom: float, rng: np.random.Generator) -> None:
    inset, width, style = rng.uniform(4, 26), sheet.pixels.shape[1], rng.integers(4)
    sheet.frame(inset, inset, width - 2 * inset, bottom - 2 * inset, int(rng.integers(1, 9 if style == 0 else 3)))
    if style > 0:
        sheet.frame(inset + 10, inset + 10, width - 2 * inset - 20, bottom - 2 * inset - 20)
    if style > 1:
        step = int(rng.integers(6, 14))
        beads = [(x, y) for x in np.arange(inset, width - inset, step) for y in (inset + 5, bottom - inset - 5)]
        beads += [(x, y) for y in np.arange(inset, bottom - inset, step) for x in (inset + 5, width - inset - 5)]
        for x, y in beads:
            cv2.circle(sheet.pixels, (round(x), round(y)), int(2 * style), (sheet.tone,))


def print_logo(sheet: Sheet, x: float, y: float, size: float, rng: np.random.Generator) -> None:
    corners = pick(rng, (3, 4, 6, 8, 40))
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False) - np.pi / 2
    for ring, share in enumerate((0.5, rng.uniform(0.25, 0.42), rng.uniform(0.05, 0.2))):
        outline = np.c_[np.cos(angles), np.sin(angles)] * size * share + (x + size / 2, y + size / 2)
        cv2.fillPoly(sheet.pixels, [outline.astype(np.int32)], (240 if ring == 1 else sheet.tone,), cv2.LINE_AA)
        angles += pick(rng, (0, np.pi / corners))


def print_padlock(sheet: Sheet, x: float, y: float) -> None:
    cv2.circle(sheet.pixels, (round(x + 10), round(y - 17)), 7, (sheet.tone,), 2)
    sheet.frame(x, y - 16, 20, 16, 0, fill=sheet.tone)
    sheet.text("Security", x + 25, y - 11, 11)
    sheet.text("features", x + 25, y, 11)


def print_barcode(sheet: Sheet, x: float, top: float, bottom: float, width: float, rng: np.random.Generator) -> None:
    while top < bottom:
        sheet.rule(x, x + width, top, thickness := int(rng.integers(2, 7)))
        top += thickness + rng.integers(2, 6)


def rubber_stamp(font: str, rng: np.random.Generator) -> Grey:
    """A tilted, unevenly inked office stamp (255 is ink)."""
    shape = pick(rng, ("round", "oval", "box", "bare"))
    height = int(rng.uniform(200, 300) if shape == "round" else rng.uniform(110, 190))
    width = height if shape == "round" else int(rng.uniform(280, 440))
    stamp = Sheet(np.zeros((height, width), np.uint8), font, tone=255)
    for inset in (4, pick(rng, (4, 11, 30))):
        if shape == "box":
            stamp.frame(min(inset, 11), min(inset, 11), width - 2 * min(inset, 11), height - 2 * min(inset, 11), 2)
        elif shape != "bare":
            axes = width // 2 - inset, height // 2 - inset
            cv2.ellipse(stamp.pixels, (width // 2, height // 2), axes, 0, 0, 360, (255,), int(rng.integers(1, 4)))
    heading = pick(rng, ("RECEIVED", "PAID", "EXAMPLE LTD", "APPROVED", "Certified copy", "FILED", "For deposit"))
    lines = heading, f"{rng.integers(1, 29)} MAR 20{rng.integers(10, 40)}", f"No. {rng.integers(10**7)}"
    for row, line in enumerate(lines):
        stamp.text(line, width / 2, height / 2 + (row - 0.7) * 30, width / (10 + 3 * row), align=0.5, bold=row == 0)
    deposit(stamp.pixels, _clouds(stamp.pixels.shape, rng), 0, 0, rng.uniform(0.1, 0.7))
    return turned(stamp.pixels, rng.normal(0, 40 if shape == "round" else 8))
