import io
import struct
import zlib
from contextlib import suppress

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps, TiffImagePlugin
from support.documents import difference, encoded, group4_data, marked_page, pdf_of, tiff_of

from inkaudit.models.synthetic.cash_letter import group4
from inkaudit.schemas.errors import UnreadableError
from inkaudit.schemas.records import Page
from inkaudit.transforms.read import read_parts, tiff
from inkaudit.transforms.read.fax import decode_group4
from inkaudit.transforms.read.parts import read_source
from inkaudit.transforms.read.raster import decode_front
from inkaudit.transforms.read.survey import survey

PAGE = marked_page()


def pixels_of(data):
    [page] = read_parts(data)
    assert (page.pixels.dtype, page.pixels.flags.c_contiguous, page.pixels.flags.writeable) == (np.uint8, True, True)
    return page.pixels


def ink_on_nothing():
    return Image.fromarray(np.dstack([np.zeros_like(PAGE)] * 3 + [255 - PAGE]))


SAVED = {
    "check image": lambda: group4(PAGE),
    "group 4 in strips": lambda: tiff_of([PAGE], strip_size=1000),
    "group 3": lambda: tiff_of([PAGE], "group3"),
    "big tiff": lambda: encoded(PAGE, "TIFF", big_tiff=True),
    "alpha": lambda: encoded(ink_on_nothing()),
    "transparent palette": lambda: encoded(ink_on_nothing().quantize(2)),
    "cmyk": lambda: encoded(Image.fromarray(PAGE).convert("CMYK"), "JPEG"),
    "16 bits": lambda: encoded(PAGE.astype(np.uint16) * 257),
    "12 bits in 16": lambda: encoded(PAGE.astype(np.uint16) * 16, "TIFF"),
    "floating point": lambda: encoded(PAGE.astype(np.float32) / 255, "TIFF"),
    "standard fax": lambda: tiff_of([PAGE[::2]], dpi=(200, 100)),
    "superfine fax": lambda: tiff_of([PAGE[:, ::2]], "group3", dpi=(200, 400)),
    "absurd dpi": lambda: encoded(PAGE, dpi=(300, 1)),
} | {name: lambda name=name: encoded(PAGE, name) for name in ("BMP", "GIF", "WEBP", "JPEG2000")}


@pytest.mark.parametrize("name", SAVED)
def test_a_page_looks_the_same_however_it_was_saved(name):
    assert difference(pixels_of(SAVED[name]()), PAGE) < 12


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("options", [{"compression": "group4"}, {"compression": "tiff_lzw"}, {}])
def test_orientation_is_applied_once(orientation, options):
    exif = Image.Exif()
    exif[274] = orientation
    expected = ImageOps.exif_transpose(Image.open(io.BytesIO(encoded(PAGE, exif=exif))))
    data = encoded(Image.fromarray(PAGE > 0), "TIFF" if options else "PNG", exif=exif, **options)
    assert np.array_equal(pixels_of(data), expected)


@pytest.mark.parametrize("compression", ["group4", "tiff_lzw"])
def test_a_range_of_pages(put, place, compression):
    source = put(tiff_of(map(marked_page, range(6)), compression), folder=place)
    assert survey(source)[0].pages == 6
    pages = list(read_source(source, range(3, 6)))
    assert [page.number for page in pages] == [3, 4, 5]
    assert all(np.array_equal(page.pixels, marked_page(page.number - 1)) for page in pages)


def test_a_preview_is_not_a_page():
    out = io.BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(out) as writer:
        for page, subfile_type in ((PAGE, 2), (PAGE[::8, ::8], 1), (marked_page(1), 2)):
            Image.fromarray(page).save(writer, "TIFF", tiffinfo={254: subfile_type})
            writer.newFrame()
    _, second = read_parts(out.getvalue())
    assert np.array_equal(second.pixels, marked_page(1))


def test_a_cut_tiff_keeps_its_first_pages_and_reports_the_rest(put):
    data = tiff_of(map(marked_page, range(4)))
    *pages, unread = read_source(put(data[: len(data) * 5 // 8]))
    assert [type(page) for page in pages] == [Page, Page]
    assert "nothing from page 3 on" in unread.cause


def test_group4_that_breaks_off_is_not_a_half_blank_check():
    data = bytearray(group4(PAGE))
    data[30:60] = bytes(30)
    with pytest.raises(UnreadableError, match="breaks off"):
        decode_front(bytes(data))


def test_group4_needs_no_end_mark():
    bits = np.trim_zeros(np.unpackbits(np.frombuffer(group4_data(PAGE), np.uint8)), "b")
    assert np.array_equal(decode_group4(np.packbits(bits[:-24]).tobytes(), *PAGE.shape[::-1]), PAGE)


@pytest.mark.parametrize("file_format", ["PNG", "JPEG"])
def test_a_cut_image_is_unreadable(file_format):
    data = encoded(PAGE, file_format)
    with pytest.raises(UnreadableError, match="damaged"):
        pixels_of(data[: len(data) // 2])


@pytest.mark.parametrize("side", [13_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    data = bytearray(encoded(PAGE))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(UnreadableError, match="the limit is 150,000,000"):
        pixels_of(bytes(data))


def test_too_many_pages(put, monkeypatch):
    monkeypatch.setattr(tiff, "MAX_PAGES", 2)
    assert "more than 2 pages" in survey(put(tiff_of([PAGE] * 3)))[0].detail


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "make", [SAVED["check image"], lambda: tiff_of([PAGE] * 2, "packbits"), lambda: pdf_of([PAGE])]
)
def test_fuzzed_documents_give_pages_or_a_cause(make):
    rng, whole, outcomes = np.random.default_rng(0), np.frombuffer(make(), np.uint8), []
    for _ in range(100):
        data = whole.copy()
        data[rng.integers(len(data), size=3)] = rng.integers(64, size=3)
        with suppress(UnreadableError):
            outcomes.append(all(page.pixels.ndim == 2 and page.pixels.size for page in read_parts(data.tobytes())))
    assert all(outcomes)
    assert 0 < len(outcomes) < 100


def test_public_images_agree_with_opencv(formats):
    """OpenCV shifts deep images by eight bits, ignores alpha and lacks some codings; other tests cover those."""
    files = [file for file in formats.glob("*/*") if file.suffix in (".tif", ".tiff", ".jpg", ".png")]
    compared = 0
    for file in files:
        pages = list(read_parts(file))
        with Image.open(file) as image:
            assert len(pages) == getattr(image, "n_frames", 1), file
            mode = image.mode
        if not mode.startswith(("I", "RGBA")) and (expected := cv2.imread(str(file), cv2.IMREAD_GRAYSCALE)) is not None:
            assert difference(pages[0].pixels, expected) < 12, file
            compared += 1
    assert compared > 30


@pytest.mark.parametrize("pattern", ["pillow/g4_orientation_*", "exif_orientation/*.jpg", "ocrmypdf/baiona*"])
def test_public_images_of_one_picture_look_alike(formats, pattern):
    first, *others = (pixels_of(file) for file in sorted(formats.glob(pattern)))
    assert max(difference(first, other) for other in others) < 70
