"""Draw ink in a terminal."""

import cv2
import numpy as np

from ...schemas.records import Ink

BRAILLE_BLANK = 0x2800
BRAILLE_DOTS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])


def sketch(ink: Ink, columns: int, max_lines: int = 16) -> str:
    """The strokes in Braille characters, each of which is two dots by four."""
    height, width = ink.strokes.shape
    scale = min(2 * columns / width, 4 * max_lines / height)
    lines, columns = max(round(height * scale / 4), 1), max(round(width * scale / 2), 1)
    dots = cv2.resize(ink.strokes, (2 * columns, 4 * lines), interpolation=cv2.INTER_AREA) > 60
    codes = np.einsum("lrcs,rs->lc", dots.reshape(lines, 4, columns, 2), BRAILLE_DOTS)
    return "\n".join("".join(chr(BRAILLE_BLANK + code) for code in line) for line in codes)
