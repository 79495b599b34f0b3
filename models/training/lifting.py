"""Put a signature on a check and lift it off again, so that the verifier learns from what the denoiser yields."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from ...schemas.records import Grey
from ..locator import Locator
from ..locator.lift import lift_from_page, lift_ink
from ..locator.views import with_margin
from ..strokes import cropped
from ..synthetic.checks import blank_check
from ..synthetic.scanner import bitonal
from ..synthetic.sheet import deposit, pick, resized
from .augment import CHECK_DPI, rescanned
from .corpus import Sample, decode_grey, read_rows
from .locator_stock import fitted

DESIGNS = 150
LIFTED_SHARE = 0.3
LEAST_SURVIVING = 0.5  # of the ink; with less, the pair would teach nothing about the writer
LETTER_INCHES = 11


def signatures_on_pages(data: Path, locator: Locator) -> Iterator[Sample]:
    """Those whose signer is known. Made years apart and often photocopied, they vary as no laboratory set does."""
    for row in read_rows(data / "pages", ["train"]):
        for found in (box for box in row["boxes"] if box.get("signer")):
            page = decode_grey(row["image"])
            box = found["x"], found["y"], found["x"] + found["width"], found["y"] + found["height"]
            strokes = lift_from_page(page, box, with_margin(box, page.shape), locator)
            if cv2.countNonZero(strokes):
                yield Sample(row["dataset"], found["signer"], True, cropped(strokes), max(page.shape) / LETTER_INCHES)


class CheckSorter:
    def __init__(self, locator: Locator) -> None:
        self._locator = locator
        rng = np.random.default_rng(0)
        self._blanks = [blank_check(rng) for _ in range(DESIGNS)]

    def scanned(self, sample: Sample, rng: np.random.Generator) -> Grey:
        """Return the signature as it might reach the verifier: off a check, or from some other pen and scanner."""
        return self.lifted(sample, rng) if rng.random() < LIFTED_SHARE else rescanned(sample, rng)

    def lifted(self, sample: Sample, rng: np.random.Generator) -> Grey:
        blank = pick(rng, self._blanks)
        field = next(field for field in blank.fields if field.purpose == "signature")
        cover, left, top = fitted(resized(sample.strokes, CHECK_DPI / sample.dpi), field, rng)
        (rows, columns), (height, width) = blank.pixels.shape, cover.shape
        left, top = int(max(min(left, columns - width), 0)), int(max(min(top, rows - height), 0))
        x, y, right, bottom = with_margin((left, top, left + width, top + height), (rows, columns))
        paper = blank.pixels[y:bottom, x:right].copy()
        deposit(paper, cover, left - x, top - y, rng.uniform(0.6, 1))
        box = left - x, top - y, left - x + width, top - y + height
        strokes = lift_ink(bitonal(paper, rng.uniform(0.7, 0.85)), box, self._locator)
        survived = cv2.countNonZero(strokes) > LEAST_SURVIVING * cover.sum() / 255
        return cropped(strokes) if survived else sample.strokes
