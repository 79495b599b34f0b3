"""Find a TIFF's pages, and read a Group 4 page straight from its strips, however far into the file it lies."""

import io
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from ...schemas.errors import UnreadableError
from ...schemas.records import Grey
from .fax import GROUP_4, decode_group4
from .limits import MAX_PAGES, MAX_PIXELS, require_within

WHITE_IS_ZERO, BLACK_IS_ZERO = 0, 1
PREVIEW_OR_MASK = 0b101
BIG_TIFF = 43


def read_directory(file: BinaryIO, offset: int = 0) -> ImageFileDirectory_v2:
    """The tags at `offset`, or the first ones. `next` is the offset of those that follow, or 0."""
    header = _header(file)
    tags = ImageFileDirectory_v2(header)
    offset = offset or tags.next or 0
    if _directory_at(file, header, offset) is None:
        raise UnreadableError("The TIFF is cut short or damaged: its directory lies outside the file.")
    file.seek(offset)
    tags.load(file)
    return tags


def page_directories(file: BinaryIO) -> tuple[list[tuple[int, int]], bool]:
    """The frame number and offset of each directory that is a page, and whether their chain broke.

    Each range of a long file walks the whole chain, so this reads one tag where Pillow would parse them all.
    """
    header = _header(file)
    offset, seen, pages = ImageFileDirectory_v2(header).next, set(), []
    while offset and offset not in seen and (found := _directory_at(file, header, offset)):
        subfile_type, following = found
        if not subfile_type & PREVIEW_OR_MASK or not (seen or following):
            pages.append((len(seen), offset))
        seen.add(offset)
        if len(pages) > MAX_PAGES or len(seen) > 3 * MAX_PAGES:
            raise UnreadableError(f"The file has more than {MAX_PAGES:,} pages, which is the limit.")
        offset = following
    if not pages:
        raise UnreadableError("The TIFF is cut short or damaged: no page can be found.")
    return pages, bool(offset) and offset not in seen


def is_group4(tags: Mapping[int, Any]) -> bool:
    return (
        tags.get(Tag.Compression) == GROUP_4
        and tags.get(Tag.PhotometricInterpretation, WHITE_IS_ZERO) in (WHITE_IS_ZERO, BLACK_IS_ZERO)
        and Tag.StripOffsets in tags
        and all(tags.get(Tag.StripByteCounts, [0]))
    )


def read_group4(file: BinaryIO, tags: Mapping[int, Any]) -> Grey:
    width, height = tags[Tag.ImageWidth], tags[Tag.ImageLength]
    require_within(width * height, MAX_PIXELS, "pixels", "The image")
    rows, size = tags.get(Tag.RowsPerStrip) or height, file.seek(0, io.SEEK_END)
    inverted, fill_order = tags.get(Tag.PhotometricInterpretation) == BLACK_IS_ZERO, tags.get(Tag.FillOrder, 1)
    strips = []
    for top, offset, length in zip(
        range(0, height, rows), tags[Tag.StripOffsets], tags[Tag.StripByteCounts], strict=False
    ):
        file.seek(min(offset, size))
        strips.append(decode_group4(file.read(min(length, size)), width, min(rows, height - top), inverted, fill_order))
    if len(strips) * rows < height or not width * height:
        raise UnreadableError("The image is damaged: some of its rows are missing.")
    return strips[0] if len(strips) == 1 else np.concatenate(strips)


def _header(file: BinaryIO) -> bytes:
    file.seek(0)
    header = file.read(16)
    return header if BIG_TIFF in header[2:4] else header[:8]


def _directory_at(file: BinaryIO, header: bytes, offset: int) -> tuple[int, int] | None:
    """A directory's subfile type and the offset of the next one, or None unless all of it is in the file."""
    order = "little" if header.startswith(b"II") else "big"
    count_bytes, word = (8, 8) if len(header) > 8 else (2, 4)
    file.seek(min(offset, 2**40))
    count = int.from_bytes(file.read(count_bytes), order)
    length = count * (4 + 2 * word) + word
    if not 0 < count < 2**12 or len(entries := file.read(length)) < length:
        return None
    # Tags are sorted, and none comes before this one.
    has_type = int.from_bytes(entries[:2], order) == Tag.NewSubfileType
    subfile_type = int.from_bytes(entries[4 + word : 8 + word], order) if has_type else 0
    return subfile_type, int.from_bytes(entries[-word:], order)
