import shutil

import numpy as np
import pikepdf
import pytest
from pdf2image import convert_from_bytes
from pikepdf import Dictionary, Name
from support.documents import add_scan, difference, image_object, marked_page, pdf_of, saved

from inkaudit.schemas.errors import UnreadableError
from inkaudit.schemas.records import Page
from inkaudit.transforms import gcs
from inkaudit.transforms.read import pdf as pdf_reader
from inkaudit.transforms.read import read_parts
from inkaudit.transforms.read.parts import read_source
from inkaudit.transforms.read.survey import survey

PAGE = marked_page()
CODINGS = ["CCITTFaxDecode", "DCTDecode", "FlateDecode"]
STROKE = b"12 w 120 30 m 220 90 l S\n"
needs_poppler = pytest.mark.skipif(not shutil.which("pdftoppm"), reason="Poppler is not installed")


def by_poppler(data, password=None, size=700):
    return [
        np.array(page)
        for page in convert_from_bytes(
            data, grayscale=True, use_cropbox=True, ownerpw=password, userpw=password, size=size
        )
    ]


def append(pdf, page, operators):
    page.contents_add(pdf.make_stream(operators))


def stamp_image(pdf, page):
    page.Resources.XObject.Stamp = image_object(pdf, np.zeros((8, 8), np.uint8), "FlateDecode")
    append(pdf, page, b"80 0 0 40 130 30 cm /Stamp Do")


def annotate(pdf, page, **entries):
    appearance = pdf.make_stream(STROKE, Subtype=Name.Form, BBox=[0, 0, 240, 320])
    page.Annots = [pdf.make_indirect(Dictionary(Rect=[0, 0, 240, 320], F=4, AP={"/N": appearance}, **entries))]


def sign_field(pdf, page):
    annotate(pdf, page, Subtype=Name.Widget, FT=Name.Sig, T="Signer A")
    pdf.Root.AcroForm = Dictionary(Fields=page.Annots)


def ink_without_appearance(pdf, page):
    ink = Dictionary(Subtype=Name.Ink, Rect=[100, 10, 235, 110], InkList=[[120, 30, 220, 90]], C=[0, 0, 0], F=4)
    ink.BS = Dictionary(W=12)
    page.Annots = [pdf.make_indirect(ink)]


def hide_top_by_mask(pdf, page):
    mask = np.full_like(PAGE, 255)
    mask[:100] = 0
    page.Resources.XObject.Scan.SMask = image_object(pdf, mask, "FlateDecode")


def redraw(operators):
    return lambda pdf, page: page.Contents.write(operators)


CHANGES = {
    "vector ink": lambda pdf, page: append(pdf, page, STROKE),
    "stamped image": stamp_image,
    "stamp annotation": lambda pdf, page: annotate(pdf, page, Subtype=Name.Stamp),
    "ink annotation": ink_without_appearance,
    "signature field": sign_field,
    "white patch": lambda pdf, page: append(pdf, page, b"1 g 0 200 240 120 re f"),
    "soft mask": hide_top_by_mask,
    "colour key": lambda pdf, page: setattr(page.Resources.XObject.Scan, "Mask", [0, 0]),
    "inverted": lambda pdf, page: setattr(page.Resources.XObject.Scan, "Decode", [1, 0]),
    "cropped": lambda pdf, page: setattr(page, "CropBox", [0, 0, 240, 200]),
    "clipped": redraw(b"0 0 240 200 re W n 240 0 0 320 0 0 cm /Scan Do"),
    "mirrored": redraw(b"-240 0 0 320 240 0 cm /Scan Do"),
    "smaller": redraw(b"120 0 0 160 100 20 cm /Scan Do"),
}


@pytest.mark.parametrize("coding", CODINGS)
@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_a_bare_scan_is_taken_at_its_own_resolution(coding, turn):
    pdf = pikepdf.new()
    add_scan(pdf, PAGE, coding).Rotate = turn
    [page] = read_parts(saved(pdf))
    assert np.abs(page.pixels - np.rot90(PAGE, -turn // 90).astype(int)).max() < 25


def test_invisible_ocr_text_does_not_stop_that():
    pdf = pikepdf.new()
    page = add_scan(pdf, PAGE)
    page.Resources.Font = Dictionary(F=Dictionary(Subtype=Name.Type1, BaseFont=Name.Helvetica))
    append(pdf, page, b"BT 3 Tr /F 20 Tf 50 50 Td (Example) Tj ET")
    assert np.array_equal(next(read_parts(saved(pdf))).pixels, PAGE)


@pytest.mark.parametrize(("black_is_one", "ranges"), [(True, [0, 1]), (True, [1, 0]), (False, [1, 0])])
def test_both_ways_of_inverting_a_fax(black_is_one, ranges):
    pdf = pikepdf.new()
    add_scan(pdf, PAGE, Decode=ranges, DecodeParms={"/K": -1, "/Columns": 240, "/BlackIs1": black_is_one})
    upright = black_is_one and ranges == [1, 0]
    assert np.array_equal(next(read_parts(saved(pdf))).pixels, PAGE if upright else 255 - PAGE)


@needs_poppler
@pytest.mark.parametrize("change", CHANGES)
def test_whatever_is_added_to_a_scan_or_hides_it_is_drawn_as_poppler_draws_it(change):
    pdf = pikepdf.new()
    CHANGES[change](pdf, add_scan(pdf, PAGE, "FlateDecode"))
    [page], [expected] = read_parts(saved(pdf)), by_poppler(saved(pdf))
    assert difference(page.pixels, expected) < 25
    assert change == "cropped" or difference(page.pixels, PAGE) > 80


def test_passwords(put):
    source = put(pdf_of([PAGE], encryption=pikepdf.Encryption(user="sésame", owner="owner")))
    assert survey(source)[0].detail == "The PDF needs a password, and none was given."
    assert "none of those given" in survey(source, ["wrong"])[0].detail
    [page] = read_source(source, passwords=["wrong", "sésame"])
    assert np.array_equal(page.pixels, PAGE)


@pytest.mark.parametrize("stamped", [False, True])
def test_a_damaged_page_costs_only_itself_and_is_not_blank(put, stamped):
    pdf = pikepdf.new()
    pages = [add_scan(pdf, PAGE, "DCTDecode") for _ in range(3)]
    pages[1].Resources.XObject.Scan.write(b"not a JPEG", filter=Name.DCTDecode)
    if stamped:
        stamp_image(pdf, pages[1])
    first, second, third = read_source(put(saved(pdf)))
    assert (type(first), type(third), second.number) == (Page, Page, 2)
    assert "damaged" in second.cause


def test_a_pdf_that_lost_its_end_says_so_though_it_opens(put):
    data = pdf_of([PAGE])
    assert len(list(read_source(put(data + bytes(3000))))) == 1
    page, lost = read_source(put(data + b"9 0 obj << /Subtype /Sta"))
    assert np.array_equal(page.pixels, PAGE)
    assert "cut short" in lost.cause


def test_a_dynamic_form_is_not_an_unsigned_page(put):
    pdf = pikepdf.new()
    pdf.add_blank_page()
    pdf.Root.NeedsRendering, pdf.Root.AcroForm = True, Dictionary(XFA=pdf.make_stream(b"<xdp/>"))
    assert "XFA form" in survey(put(saved(pdf)))[0].detail


def test_a_poster_is_drawn_in_bounded_memory_and_a_huge_image_is_refused():
    pdf = pikepdf.new()
    pdf.add_blank_page(page_size=(14_400, 7_200))
    add_scan(pdf, PAGE, Width=50_000, Height=50_000)
    parts = read_parts(saved(pdf))
    assert next(parts).pixels.shape == (2000, 4000)
    with pytest.raises(UnreadableError, match="2,500,000,000 pixels"):
        next(parts)


def test_pages_are_right_across_reopenings(put, place, monkeypatch):
    monkeypatch.setattr(pdf_reader, "BYTES_BEFORE_REOPENING", 1)
    source = put(pdf_of(map(marked_page, range(6))), folder=place)
    pages = list(read_source(source, range(2, 6)))
    assert [np.array_equal(page.pixels, marked_page(page.number - 1)) for page in pages] == [True] * 4


def test_a_storage_fault_inside_pdfium_is_not_an_unreadable_page(put, gcs_bucket, gcs_emulator, monkeypatch):
    monkeypatch.setattr(gcs, "BLOCK_BYTES", 2**15)
    monkeypatch.setattr(gcs, "RETRY", gcs.RETRY.with_timeout(0.1))
    noise = np.random.default_rng(0).integers(256, size=(4, 500, 500), dtype=np.uint8)
    parts = read_source(put(pdf_of(noise, "FlateDecode"), folder=gcs_bucket))
    next(parts)
    gcs_emulator.fault = lambda method, path: 503
    with pytest.raises(OSError, match="Cloud Storage failed"):
        next(parts)


@needs_poppler
def test_public_pdfs_agree_with_poppler(formats):
    files = sorted(formats.glob("*/*.pdf"))
    worst = {}
    for file in files:
        password = "usersecret" if "r6" in file.name else "foo" if file.name.startswith(("aes", "rc4")) else None
        pairs = zip(read_parts(file, ["foo", "usersecret"]), by_poppler(file.read_bytes(), password), strict=True)
        worst[file.name] = max(difference(page.pixels, expected) for page, expected in pairs)
    assert len(worst) > 20
    assert {name: value for name, value in worst.items() if value > 25} == {}
