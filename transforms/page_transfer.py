"""Send a bitonal page between processes as bits. As bytes, the pipe costs more than decoding the page did."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..schemas.records import Grey, Page


def reduce_page(page: Page) -> tuple[Callable[..., Page], tuple[Any, ...]]:
    """A `copyreg` reducer. Adding one wraps white round to 0, so only black and white stay below 2."""
    if (page.pixels + 1).max(initial=0) > 1:
        return Page, (page.number, page.pixels)
    return _unpacked, (page.number, np.packbits(page.pixels), page.pixels.shape)


def _unpacked(number: int, bits: Grey, shape: tuple[int, int]) -> Page:
    pixels = np.unpackbits(bits, count=shape[0] * shape[1]).reshape(shape)
    pixels *= 255
    return Page(number, pixels)
