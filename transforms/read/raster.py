"""Decode TIFF, PNG, JPEG and other pixel images to pages as a viewer would display them."""

import io
import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, JpegImagePlugin, PngImagePlugin, TiffImagePlugin, UnidentifiedImageError
from PIL.ExifTags import Base as Tag

from ...schemas.errors import UnreadableError
from ...schemas.records import Grey, Page
from .formats import MAGIC
from .limits import MAX_PIXELS, require_within
from .opening import decoding, on_disk
from .tiff import WHITE_IS_ZERO, is_group4, page_directories, read_directory, read_group4

# Pillow imports all its plugins on meeting a format that it has not loaded, so the usual ones are loaded and first.
USUAL_FORMATS = (PngImagePlugin.PngImageFile, JpegImagePlugin.JpegImageFile, TiffImagePlugin.TiffImageFile)
FORMATS = (*(str(plugin.format) for plugin in USUAL_FORMATS), "BMP", "GIF", "WEBP", "JPEG2000")
# Fax pixels are 204 by 98, 196 or 391 to the inch. 196 is not worth a blur; a ratio far beyond these is a wrong tag.
SQUARE_ENOUGH, MOST_OBLONG = 1.05, 4.2
# By EXIF orientation: whether to swap the axes, and then whether to reverse rows and columns.
UPRIGHT = {2: (0, 1, -1), 3: (0, -1, -1), 4: (0, -1, 1), 5: (1, 1, 1), 6: (1, 1, -1), 7: (1, -1, -1), 8: (1, -1, 1)}

Tags = Mapping[int, Any]


class ImageDocument:
    """A file that holds one picture."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def __len__(self) -> int:
        return 1

    def read(self, number: int) -> Page:
        with decoding("The image"):
            return Page(number, _as_displayed(open_image(self._file)))

    def close(self) -> None:
        """The file is its opener's to close."""


class TiffDocument:
    """A TIFF's pages. If their chain breaks, one more page stands for the rest, and cannot be read."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._image, self._copies = file, None, ExitStack()
        with decoding("The image"):
            self._pages, self._broken = page_directories(file)

    def __len__(self) -> int:
        return len(self._pages) + self._broken

    def read(self, number: int) -> Page:
        if number > len(self._pages):
            raise UnreadableError(f"The TIFF is cut short or damaged: nothing from page {number} on can be found.")
        frame, offset = self._pages[number - 1]
        with decoding("The image"):
            tags = read_directory(self._file, offset)
            if is_group4(tags):
                return Page(number, _group4_as_displayed(self._file, tags))
            if self._image is None:
                # libtiff wants a descriptor; without one, Pillow reads the whole file again for each page.
                remote = isinstance(self._file, io.BufferedReader) and not isinstance(self._file.raw, io.FileIO)
                self._image = open_image(self._copies.enter_context(on_disk(self._file)) if remote else self._file)
            self._image.seek(frame)
            return Page(number, _as_displayed(self._image))

    def close(self) -> None:
        self._copies.close()


def decode_front(data: bytes) -> Page:
    """The front of a check, from the image in its X9 record."""
    file = io.BytesIO(data)
    with decoding("The front image"):
        if MAGIC["tiff"].match(data) and is_group4(tags := read_directory(file)):
            return Page(1, _group4_as_displayed(file, tags))
        return Page(1, _as_displayed(open_image(file)))


def open_image(file: BinaryIO) -> Image.Image:
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):  # We have a limit.
            return Image.open(file, formats=FORMATS)
    except UnidentifiedImageError as error:
        raise UnreadableError("The image is damaged, or of a kind that cannot be decoded.") from error
    except Image.DecompressionBombError as error:
        raise UnreadableError(f"The image has too many pixels; the limit is {MAX_PIXELS:,}.") from error


def to_grey(image: Image.Image) -> Grey:
    """Decode an image as it is stored, on white paper."""
    require_within(image.width * image.height, MAX_PIXELS, "pixels", "The image")
    if image.mode == "RGB":
        image.draft("L", image.size)  # A JPEG then decodes its brightness alone.
    if image.mode.startswith(("I", "F")):
        return _to_eight_bits(image)
    if image.has_transparency_data:
        grey, alpha = image.convert("RGBA").convert("LA").split()
        return np.array(Image.composite(grey, Image.new("L", image.size, 255), alpha))
    if image.mode == "LAB":
        return np.array(image.getchannel("L"))
    return np.array(image if image.mode == "L" else image.convert("L"))


def squared(pixels: Grey, pixel_aspect: float) -> Grey:
    """Stretch an image whose pixels are `pixel_aspect` times as high as wide, until they are square."""
    if 1 / SQUARE_ENOUGH < pixel_aspect < SQUARE_ENOUGH:
        return pixels
    height, width = round(pixels.shape[0] * max(1, pixel_aspect)), round(pixels.shape[1] * max(1, 1 / pixel_aspect))
    require_within(width * height, MAX_PIXELS, "pixels", "The image")
    return np.array(Image.fromarray(pixels).resize((width, height), Image.Resampling.BILINEAR))


def _group4_as_displayed(file: BinaryIO, tags: Tags) -> Grey:
    return _upright(squared(read_group4(file, tags), _tiff_pixel_aspect(tags)), tags)


def _as_displayed(image: Image.Image) -> Grey:
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        # Pillow turns a TIFF while it loads it, and then drops the tag.
        aspect, sideways = _tiff_pixel_aspect(image.tag_v2), image.tag_v2.get(Tag.Orientation) in (5, 6, 7, 8)
        return squared(to_grey(image), 1 / aspect if sideways else aspect)
    return _upright(squared(to_grey(image), _pixel_aspect(*map(float, image.info.get("dpi", (0, 0))))), image.getexif())


def _upright(pixels: Grey, tags: Tags) -> Grey:
    swap, rows, columns = UPRIGHT.get(tags.get(Tag.Orientation, 1), (0, 1, 1))
    return np.ascontiguousarray((pixels.T if swap else pixels)[::rows, ::columns])


def _tiff_pixel_aspect(tags: Tags) -> float:
    return _pixel_aspect(float(tags.get(Tag.XResolution, 0)), float(tags.get(Tag.YResolution, 0)))


def _pixel_aspect(dpi_across: float, dpi_down: float) -> float:
    plausible = dpi_down > 0 and 1 / MOST_OBLONG < dpi_across / dpi_down < MOST_OBLONG
    return dpi_across / dpi_down if plausible else 1


def _to_eight_bits(image: Image.Image) -> Grey:
    """Scanners store 10, 12 or 14 bits in 16 without saying so: white is taken as the next power of two."""
    values = np.nan_to_num(np.array(image, np.float32), copy=False)
    brightest = float(values.max())
    white = 1 if image.mode == "F" and brightest <= 1 else 2 ** max(8, int(brightest).bit_length()) - 1
    values *= 255 / white
    grey = values.clip(0, 255, out=values).round(out=values).astype(np.uint8)
    return 255 - grey if image.getexif().get(Tag.PhotometricInterpretation) == WHITE_IS_ZERO else grey
