"""Give the pages of a PDF as a viewer would draw them, with annotations and form fields."""

import io
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, BinaryIO

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from ...schemas.errors import UnreadableError
from ...schemas.records import Grey, Page
from .limits import MAX_PAGES, MAX_PIXELS, require_within
from .opening import decoding
from .pdf_scan import Scans, bitmap_to_grey

DPI = 200
# A scan with a wrong dpi tag makes a page of a thumbnail's or a poster's size, so the longer side is kept in bounds.
FEWEST_PIXELS, MOST_PIXELS = 1200, 4000
# PDFium keeps every stream it has read until the document is closed.
BYTES_BEFORE_REOPENING = 32 * 2**20

_PDFIUM = threading.RLock()  # It is not thread-safe, even across documents.


class PdfDocument:
    """A PDF's pages. If its end is missing, one more page stands for what was lost, and cannot be read."""

    def __init__(self, file: BinaryIO, passwords: Sequence[str]) -> None:
        self._file, self._faults = file, list[OSError]()
        with self._guarded("The PDF"):
            self._open([None, *passwords])
            self._pages, self._cut_short = len(self._pdf), _is_cut_short(file)
            try:
                _require_pages(self._pdf)
            except UnreadableError:
                self.close()
                raise

    def __len__(self) -> int:
        return self._pages + self._cut_short

    def read(self, number: int) -> Page:
        if number > self._pages:
            raise UnreadableError("The PDF is cut short: pages or signatures may be missing.")
        with self._guarded("The page"):
            if self._view.bytes_read > BYTES_BEFORE_REOPENING:
                self.close()
                self._open([self._password])
            with closing(self._pdf[number - 1]) as page:
                objects = list(page.get_objects())
                _require_decodable_images(objects)
                scan = self._scans.take(number, page, objects)
                return Page(number, _render(page) if scan is None else scan)

    def close(self) -> None:
        with _PDFIUM:
            self._scans.close()
            self._pdf.close()

    def _open(self, passwords: Sequence[str | None]) -> None:
        self._view = _View(self._file, self._faults)
        for password in passwords:
            if (pdf := _unlock(self._view, password)) is not None:
                pdf.init_forms()
                self._pdf, self._password = pdf, password
                self._scans = Scans(io.BufferedReader(_View(self._file, self._faults)), password)
                return
        tried = "none of those given opens it" if len(passwords) > 1 else "none was given"
        raise UnreadableError(f"The PDF needs a password, and {tried}.")

    @contextmanager
    def _guarded(self, subject: str) -> Iterator[None]:
        """A read that fails inside PDFium would pass for a damaged or a blank page, so its error is raised here."""
        try:
            with _PDFIUM, decoding(subject):
                yield
        finally:
            if self._faults:
                raise self._faults[0]


class _View(io.RawIOBase):
    """A position of its own in a file that two parsers share. Faults go in a list, for C code would drop them."""

    def __init__(self, file: BinaryIO, faults: list[OSError]) -> None:
        self._file, self._faults = file, faults
        self._size, self._position, self.bytes_read = file.seek(0, io.SEEK_END), 0, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._faults or self._position >= self._size:
            return 0
        try:
            self._file.seek(self._position)
            count = self._file.readinto(buffer)  # pyright: ignore[reportAttributeAccessIssue]
        except OSError as error:
            self._faults.append(error)
            return 0
        self._position += count
        self.bytes_read += count
        return count


def _unlock(view: _View, password: str | None) -> pdfium.PdfDocument | None:
    try:
        return pdfium.PdfDocument(view, password)
    except pdfium.PdfiumError as error:
        if error.err_code == pdfium_c.FPDF_ERR_PASSWORD:
            return None
        if error.err_code == pdfium_c.FPDF_ERR_SECURITY:
            raise UnreadableError(
                "The PDF is encrypted by a certificate or a rights system. Save it without."
            ) from error
        raise UnreadableError("The PDF is damaged or cut short: no page can be found.") from error


def _is_cut_short(file: BinaryIO) -> bool:
    """PDFium repairs such a file without a word, and draws blank what it lacks."""
    file.seek(max(0, file.seek(0, io.SEEK_END) - 2**16))
    _, end_mark, after = file.read().rpartition(b"%%EOF")
    return not end_mark or b" obj" in after


def _require_pages(pdf: pdfium.PdfDocument) -> None:
    require_within(len(pdf), MAX_PAGES, "pages")
    if pdf.get_formtype() == pdfium_c.FORMTYPE_XFA_FULL:
        raise UnreadableError("The PDF is a dynamic XFA form, which has no pages of its own. Print it to a PDF.")


def _require_decodable_images(objects: list[pdfium.PdfObject]) -> None:
    """PDFium leaves out an image that it cannot decode, and a signed page would then be called unsigned."""
    for image in objects:
        if isinstance(image, pdfium.PdfImage):
            width, height = image.get_px_size()
            require_within(width * height, MAX_PIXELS, "pixels", "An image on the page")
            if width * height > 1 and not image.get_metadata().bits_per_pixel:
                raise UnreadableError("An image on the page is damaged.")


def _render(page: pdfium.PdfPage) -> Grey:
    longer = max(page.get_size())
    scale = min(max(longer * DPI / 72, FEWEST_PIXELS), MOST_PIXELS) / longer
    return bitmap_to_grey(page.render(scale, grayscale=True))
