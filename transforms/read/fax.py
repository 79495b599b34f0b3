"""Decode CCITT Group 4, the coding of checks and of most office scans.

imagecodecs reaches libtiff's decoder in a quarter of the time that OpenCV or Pillow take, and reports damage that they
draw as streaks. It reads TIFF files, so each coded strip is given a minimal header.
"""

import struct

import imagecodecs
import numpy as np

from ...schemas.errors import UnreadableError
from ...schemas.records import Grey

GROUP_4 = 4
_TAGS = (256, 257, 258, 259, 262, 266, 273, 278, 279)
_HEADER = struct.Struct(f"<2sHIH{'HHII' * len(_TAGS)}I")


def decode_group4(coded: bytes, width: int, height: int, inverted: bool = False, fill_order: int = 1) -> Grey:
    """Black runs become 0 and white runs 255, unless `inverted`."""
    values = (width, height, 1, GROUP_4, 0, fill_order, _HEADER.size, height, len(coded))
    entries = (number for tag, value in zip(_TAGS, values, strict=True) for number in (tag, 4, 1, value))
    try:
        black = imagecodecs.tiff_decode(_HEADER.pack(b"II", 42, 8, len(_TAGS), *entries, 0) + coded)
    except RuntimeError as error:
        raise UnreadableError("The image is damaged: its Group 4 data breaks off before the last row.") from error
    pixels = black.view(np.uint8).reshape(height, width)
    # In bytes, 0 - 1 is 255.
    return np.negative(pixels, out=pixels) if inverted else np.subtract(pixels, 1, out=pixels)
