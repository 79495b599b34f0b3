"""Take a scanned page's image out of its PDF, at its own resolution and in a fraction of the time that drawing takes.

That is right only where the page shows the image, all of it, and nothing else. PDFium tells what is on the page, but
not how an image is masked or coded, so pikepdf reads the image's dictionary. In any doubt the page is drawn instead.
"""

import io
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from ...schemas.records import Grey
from .fax import decode_group4
from .raster import open_image, squared, to_grey

if TYPE_CHECKING:
    import pikepdf

EDGE_TOLERANCE = 0.004
# None of these hides a pixel, as /Mask, /SMask, /SMaskInData or /OC may.
PLAIN_KEYS = {
    *("/Type", "/Subtype", "/Name", "/Length", "/Width", "/Height", "/BitsPerComponent", "/ColorSpace"),
    *("/Filter", "/DecodeParms", "/Decode", "/Interpolate", "/Intent", "/Metadata", "/StructParent"),
}


class Scans:
    def __init__(self, file: BinaryIO, password: str | None) -> None:
        self._file, self._password = file, password

    def take(self, number: int, page: pdfium.PdfPage, objects: list[pdfium.PdfObject]) -> Grey | None:
        """The page as displayed, or None if it has to be drawn."""
        if (image := _sole_image(page, objects)) is None:
            return None
        coded = bytes(image.get_data())
        if (entries := self._dictionary(number, coded)) is None or not entries.keys() <= PLAIN_KEYS:
            return None
        pixels, matrix = _decode(image, coded, entries), image.get_matrix()
        aspect = (matrix.d / pixels.shape[0]) / (matrix.a / pixels.shape[1])
        return np.ascontiguousarray(np.rot90(squared(pixels, aspect), -page.get_rotation() // 90))

    def close(self) -> None:
        if (pdf := vars(self).pop("_pdf", None)) is not None:
            pdf.close()

    @cached_property
    def _pdf(self) -> "pikepdf.Pdf | None":
        import pikepdf  # Only scans pay for its import.

        with suppress(pikepdf.PdfError, pikepdf.PasswordError):
            return pikepdf.open(self._file, password=self._password or "", inherit_page_attributes=False)
        return None

    def _dictionary(self, number: int, coded: bytes) -> dict[str, Any] | None:
        """The dictionary of the one image in the page's resources that has these very bytes."""
        if self._pdf is None:
            return None
        with suppress(Exception):  # Whatever a malformed page raises here, it can still be drawn.
            streams = self._pdf.pages[number - 1].obj.Resources.XObject.values()
            [stream] = [each for each in streams if each.Length >= len(coded) and each.read_raw_bytes() == coded]
            return {key: value for key, value in stream.items() if (key, value) != ("/ImageMask", False)}
        return None


def bitmap_to_grey(bitmap: pdfium.PdfBitmap) -> Grey:
    if bitmap.n_channels == 1:
        return np.array(bitmap.to_numpy()).reshape(bitmap.height, bitmap.width)
    return to_grey(bitmap.to_pil())


def _sole_image(page: pdfium.PdfPage, objects: list[pdfium.PdfObject]) -> pdfium.PdfImage | None:
    shown = [each for each in objects if _draws(each)]
    if len(shown) != 1 or not isinstance(image := shown[0], pdfium.PdfImage) or image.level > 0:
        return None
    altered = (
        pdfium_c.FPDFPage_GetAnnotCount(page) > 0
        or pdfium_c.FPDFPageObj_HasTransparency(image)
        or pdfium_c.FPDFPageObj_CountMarks(image) > 0
        or pdfium_c.FPDFClipPath_CountPaths(pdfium_c.FPDFPageObj_GetClipPath(image)) > 0
    )
    return image if not altered and _fills_upright(image, page) else None


def _draws(found: pdfium.PdfObject) -> bool:
    """A form only groups objects, which are listed too. OCR leaves text that is invisible."""
    if isinstance(found, pdfium.PdfTextObj):
        return pdfium_c.FPDFTextObj_GetTextRenderMode(found) != pdfium_c.FPDF_TEXTRENDERMODE_INVISIBLE
    return pdfium_c.FPDFPageObj_GetType(found) != pdfium_c.FPDF_PAGEOBJ_FORM


def _fills_upright(image: pdfium.PdfImage, page: pdfium.PdfPage) -> bool:
    left, bottom, right, top = page.get_bbox()
    filling = (right - left, 0, 0, top - bottom, left, bottom)
    tolerance = EDGE_TOLERANCE * min(right - left, top - bottom)
    return all(
        abs(found - wanted) <= tolerance for found, wanted in zip(image.get_matrix().get(), filling, strict=True)
    )


def _decode(image: pdfium.PdfImage, coded: bytes, entries: dict[str, Any]) -> Grey:
    """The two codings of most scanners are decoded directly. PDFium knows all the others."""
    size, filters, colours = image.get_px_size(), image.get_filters(), image.get_metadata().colorspace
    ranges = list(entries.get("/Decode", [0, 1]))
    if filters == ["CCITTFaxDecode"] and colours == pdfium_c.FPDF_COLORSPACE_DEVICEGRAY and ranges in ([0, 1], [1, 0]):
        options = _decode_options(entries)
        if options.get("/K", 0) < 0 and options.get("/Columns") == size[0] and not options.get("/EncodedByteAlign"):
            return decode_group4(coded, *size, inverted=bool(options.get("/BlackIs1")) != (ranges == [1, 0]))
    if filters == ["DCTDecode"] and _is_direct(colours) and ranges in ([0, 1], [0, 1] * 3):
        jpeg = open_image(io.BytesIO(coded))
        if jpeg.size == size and jpeg.mode in ("L", "RGB") and "/ColorTransform" not in _decode_options(entries):
            return to_grey(jpeg)
    return bitmap_to_grey(image.get_bitmap())


def _is_direct(colours: int) -> bool:
    direct = ("DEVICEGRAY", "DEVICERGB", "CALGRAY", "CALRGB", "ICCBASED")
    return colours in (getattr(pdfium_c, f"FPDF_COLORSPACE_{name}") for name in direct)


def _decode_options(entries: dict[str, Any]) -> dict[str, Any]:
    import pikepdf

    options = entries.get("/DecodeParms")
    options = next(iter(options), None) if isinstance(options, pikepdf.Array) else options
    return dict(options.items()) if isinstance(options, pikepdf.Dictionary) else {}
