"""Decode TIFF, PNG, JPEG and other pixel images to pages as a viewer would display them."""

import io
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from ...schemas.errors import UnreadableError
from ...schemas.records import Grey, Page
from .limits import MAX_PAGES, MAX_PIXELS, require_within
from .opening import decoding

# Naming the formats keeps Pillow from importing every plugin it has, and from running those not meant for scans.
FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "JPEG2000")
SUBFILE_TYPE, BITS_PER_SAMPLE, PHOTOMETRIC, ORIENTATION, X_RESOLUTION, Y_RESOLUTION = 254, 258, 262, 274, 282, 283
WHITE_IS_ZERO = 0
PREVIEW_OR_MASK = 0b101
# Fax pixels are up to 204 by 98 to the inch, or 204 by 391. A ratio beyond these is a wrong tag.
SQUARE_ENOUGH, MOST_OBLONG = 1.02, 4.2


class RasterDocument:
    """The pages of an image file. Only a TIFF has several."""

    def __init__(self, file: BinaryIO) -> None:
        with decoding("The image"):
            self._image = _open(file)
            self._frames, self._broken_chain = _page_frames(self._image) if self._image.format == "TIFF" else ([0], "")

    def __len__(self) -> int:
        return len(self._frames) + bool(self._broken_chain)

    def read(self, number: int) -> Page:
        if number > len(self._frames):
            raise UnreadableError(self._broken_chain)
        with decoding("The image"):
            self._image.seek(self._frames[number - 1])
            return Page(number, _as_displayed(self._image))

    def close(self) -> None:
        self._image.close()


def decode_front(data: bytes) -> Page:
    """The front of a check, from the image in its X9 record."""
    with decoding("The front image"):
        return Page(1, _as_displayed(_open(io.BytesIO(data))))


def _open(file: BinaryIO) -> Image.Image:
    try:
        return Image.open(file, formats=FORMATS)
    except UnidentifiedImageError as error:
        raise UnreadableError("The image is damaged, or of a kind that cannot be decoded.") from error
    except Image.DecompressionBombError as error:
        raise UnreadableError(f"The image has too many pixels; the limit is {MAX_PIXELS:,}.") from error


def _page_frames(image: Image.Image) -> tuple[list[int], str]:
    """The frames that are pages, and why those after them, if any, cannot be found."""
    frames = [0]
    for frame in range(1, 2 * MAX_PAGES + 2):
        try:
            with decoding(f"The directory of page {len(frames) + 1}"):
                if not _seek(image, frame):
                    break
        except UnreadableError as error:
            return frames, str(error)
        if not image.getexif().get(SUBFILE_TYPE, 0) & PREVIEW_OR_MASK:
            frames.append(frame)
    if len(frames) > MAX_PAGES:
        raise UnreadableError(f"The file has more than {MAX_PAGES:,} pages, which is the limit.")
    return frames, ""


def _seek(image: Image.Image, frame: int) -> bool:
    try:
        image.seek(frame)
    except EOFError:
        return False
    return True


def _as_displayed(image: Image.Image) -> Grey:
    require_within(image.width * image.height, MAX_PIXELS, "pixels", "The image")
    tags = dict(image.getexif())
    stretch = _pixel_aspect(image, tags)
    if image.mode == "RGB":
        image.draft("L", image.size)  # A JPEG then decodes its brightness alone.
    image.load()
    if image.format != "TIFF":  # Pillow turns a TIFF while loading it.
        ImageOps.exif_transpose(image, in_place=True)
    grey = _to_grey(image, tags)
    if stretch != 1:
        size = round(grey.width * max(1, 1 / stretch)), round(grey.height * max(1, stretch))
        require_within(size[0] * size[1], MAX_PIXELS, "pixels", "The image")
        grey = grey.resize(size, Image.Resampling.BILINEAR)
    return np.array(grey)


def _pixel_aspect(image: Image.Image, tags: dict[int, object]) -> float:
    """A pixel's height over its width, once the image is upright."""
    tiff_resolution = tags.get(X_RESOLUTION, 0), tags.get(Y_RESOLUTION, 0)
    resolution = tiff_resolution if image.format == "TIFF" else image.info.get("dpi", (0, 0))
    across, down = map(float, resolution)  # pyright: ignore[reportArgumentType]
    if not (across > 0 and down > 0 and SQUARE_ENOUGH < max(across / down, down / across) < MOST_OBLONG):
        return 1
    return down / across if tags.get(ORIENTATION) in (5, 6, 7, 8) else across / down


def _to_grey(image: Image.Image, tags: dict[int, object]) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        return Image.fromarray(_to_eight_bits(image, tags))
    if image.has_transparency_data:
        grey, alpha = image.convert("RGBA").convert("LA").split()
        return Image.composite(grey, Image.new("L", image.size, 255), alpha)
    return image.getchannel("L") if image.mode == "LAB" else image.convert("L")


def _to_eight_bits(image: Image.Image, tags: dict[int, object]) -> Grey:
    """Scanners store 10, 12 or 14 bits in 16 without saying so: white is taken as the next power of two."""
    values = np.nan_to_num(np.asarray(image, np.float32)).clip(0)
    brightest = float(values.max())
    white = 1 if image.mode == "F" and brightest <= 1 else 2 ** max(8, int(brightest).bit_length()) - 1
    grey = np.rint(values * (255 / white)).astype(np.uint8)
    return 255 - grey if tags.get(PHOTOMETRIC) == WHITE_IS_ZERO else grey
