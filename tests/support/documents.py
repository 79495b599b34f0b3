"""Small pages, and PDFs and archives that hold them."""

import io
import zipfile
import zlib

import numpy as np
import pikepdf
from PIL import Image

from inkaudit.models.synthetic.cash_letter import group4


def marked_page(mark=0, width=240, height=320):
    """A bitonal page with no symmetry, and a bar whose place tells pages apart."""
    page = np.full((height, width), 255, np.uint8)
    page[10:70, 10:40] = page[10:25, 10:110] = 0
    page[height // 2 :, 20 + 7 * (mark % 25) :][:40, :12] = 0
    return page


def encoded(page, file_format="PNG", **options):
    out = io.BytesIO()
    (page if isinstance(page, Image.Image) else Image.fromarray(page)).save(out, file_format, **options)
    return out.getvalue()


def tiff_of(pages, compression="group4", **options):
    first, *rest = (Image.fromarray(page > 127) for page in pages)
    return encoded(first, "TIFF", save_all=True, append_images=rest, compression=compression, **options)


def group4_data(page):
    tiff = group4(page)
    tags = Image.open(io.BytesIO(tiff)).tag_v2
    return tiff[tags[273][0] :][: tags[279][0]]


def image_object(pdf, page, coding="CCITTFaxDecode", **entries):
    height, width = page.shape
    if coding == "CCITTFaxDecode":
        data, own = group4_data(page), {"BitsPerComponent": 1, "DecodeParms": {"/K": -1, "/Columns": width}}
    else:
        data = encoded(page, "JPEG", quality=95) if coding == "DCTDecode" else zlib.compress(page.tobytes())
        own = {"BitsPerComponent": 8}
    names = {"Subtype": pikepdf.Name.Image, "ColorSpace": pikepdf.Name.DeviceGray, "Filter": pikepdf.Name(f"/{coding}")}
    return pdf.make_stream(data, **{"Width": width, "Height": height} | names | own | entries)


def add_scan(pdf, page, coding="CCITTFaxDecode", dpi=72, **entries):
    width, height = (72 * side / dpi for side in page.shape[::-1])
    added = pdf.add_blank_page(page_size=(width, height))
    added.Resources = pikepdf.Dictionary(XObject={"/Scan": image_object(pdf, page, coding, **entries)})
    added.Contents = pdf.make_stream(f"q {width} 0 0 {height} 0 0 cm /Scan Do Q\n".encode())
    return added


def saved(pdf, **options):
    out = io.BytesIO()
    pdf.save(out, stream_decode_level=None, compress_streams=False, **options)
    return out.getvalue()


def pdf_of(pages, coding="CCITTFaxDecode", dpi=72, **options):
    pdf = pikepdf.new()
    for page in pages:
        add_scan(pdf, page, coding, dpi)
    return saved(pdf, **options)


def zip_of(files, compression=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def difference(page, other):
    """The largest difference in brightness between like places of two pages of like shape, at any resolution."""
    assert abs(page.shape[0] / page.shape[1] / (other.shape[0] / other.shape[1]) - 1) < 0.02
    small, other_small = (Image.fromarray(each).resize((24, 24), Image.Resampling.BILINEAR) for each in (page, other))
    return np.abs(np.array(small, int) - np.array(other_small, int)).max()
