"""Draw the pages of a PDF as a viewer would, with annotations and form fields."""

import threading
from collections.abc import Sequence
from contextlib import closing
from typing import BinaryIO

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from ...schemas.errors import UnreadableError
from ...schemas.records import Page
from .limits import MAX_PAGES, require_within
from .opening import decoding

_PDFIUM = threading.RLock()


class PdfDocument:
    def __init__(self, file: BinaryIO, passwords: Sequence[str]) -> None:
        with _PDFIUM, decoding("The PDF"):
            for password in (None, *passwords):
                try:
                    self._pdf = pdfium.PdfDocument(file, password)
                    break
                except pdfium.PdfiumError as error:
                    if error.err_code != pdfium_c.FPDF_ERR_PASSWORD:
                        raise
            else:
                raise UnreadableError("The PDF needs a password.")
            self._pdf.init_forms()
            self._pages = len(self._pdf)
        require_within(self._pages, MAX_PAGES, "pages")

    def __len__(self) -> int:
        return self._pages

    def read(self, number: int) -> Page:
        with _PDFIUM, decoding("The page"), closing(self._pdf[number - 1]) as page:
            scale = min(200 / 72, 4000 / max(page.get_size()))
            with closing(page.render(scale, grayscale=True)) as bitmap:
                return Page(number, np.array(bitmap.to_numpy()).reshape(bitmap.height, bitmap.width))

    def close(self) -> None:
        with _PDFIUM:
            self._pdf.close()
