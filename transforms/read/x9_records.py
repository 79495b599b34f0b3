"""Cut an X9.37 or X9.100-187 file into records. Only their text is read; images are stepped over or read on demand."""

import re
from collections.abc import Iterator
from typing import Protocol

from ...schemas.errors import UnreadableError
from ...schemas.sources import Framing
from .limits import MAX_RECORD_BYTES

FIXED_LENGTH = 80
IMAGE_DATA = "52"
# Record 52 ends in three fields that each follow their own length: reference key, digital signature, image.
IMAGE_PREAMBLE = 101
IMAGE_LENGTH_WIDTHS = (4, 5, 7)
GARBLED = "??"
LONGEST_LINE = 2**17
LINE_ENDS = {"latin-1": rb"\n", "cp037": rb"[\n\x15\x25]"}
PADDING = b"\x00\x1a\r\n \x40\x15\x25"


class Stream(Protocol):
    def read(self, size: int, /) -> bytes: ...
    def seek(self, offset: int, /) -> object: ...


class BrokenFraming(UnreadableError):
    """No record starts where one should, so nothing after that place can be trusted."""


def detect_framing(head: bytes) -> Framing | None:
    """The layout of a file that starts with a file header record, else None."""
    for encoding in ("latin-1", "cp037"):
        for order in ("big", "little"):
            if FIXED_LENGTH <= int.from_bytes(head[:4], order) < 256 and head[4:6].decode(encoding) == "01":
                return Framing(encoding=encoding, byte_order=order)
        line_end = re.search(LINE_ENDS[encoding], head[: FIXED_LENGTH + 2])
        if line_end and re.match(r"01\d\d[TP ][\d ]{26}", head[:31].decode(encoding)):
            return Framing(encoding=encoding, separator=line_end[0][0])
    return None


def number(field: str) -> int | None:
    """A numeric field, which real files pad with blanks on either side."""
    digits = field.strip(" ")
    return int(digits) if digits.isascii() and digits.isdigit() else None


class Records:
    """Yields the text of each record from byte `start` to `end`, and never seeks backwards.

    `offset` is where the latest record began. While that is an image record, `image()` reads its image.
    """

    def __init__(self, stream: Stream, framing: Framing, start: int, end: int) -> None:
        self._stream, self._framing, self._end = stream, framing, end
        self._position = self._record_end = self.offset = start
        stream.seek(start)

    def __iter__(self) -> Iterator[str]:
        read_record = self._prefixed if self._framing.separator is None else self._line
        while self._record_end < self._end:
            self._skip_to(self._record_end)
            self.offset = self._position
            if text := read_record():
                yield text

    def image(self) -> bytes:
        """Raises UnreadableError if the record's own lengths do not fit it."""
        length = self._image_length() if self._framing.separator is None else self._record_end - self._position
        if length is None or self._position + length > self._record_end:
            raise UnreadableError("The lengths in the image record do not fit the record.")
        return self._read(length)

    def _prefixed(self) -> str:
        prefix = self._read(4)
        length = int.from_bytes(prefix, self._framing.byte_order)
        if len(prefix) < 4 or not 2 <= length <= MAX_RECORD_BYTES:
            return self._padding(prefix)
        self._record_end = self._position + length
        if self._record_end > self._end:
            raise self._cut_short()
        return self._read(min(length, IMAGE_PREAMBLE)).decode(self._framing.encoding)

    def _line(self) -> str:
        """An image may hold the separator's byte, so its record is measured by its own length fields."""
        first = self._read(1)
        if first in PADDING:
            self._record_end = self._position if first else self._end
            return ""
        kind = (first + self._read(1)).decode(self._framing.encoding)
        if kind != IMAGE_DATA:
            return kind + self._rest_of_line()
        self._read(IMAGE_PREAMBLE - 2)
        self._record_end = self._end
        if (length := self._image_length()) is None:
            self._rest_of_line()
            return GARBLED
        self._record_end = self._position + length
        if self._record_end > self._end:
            raise self._cut_short()
        return kind

    def _rest_of_line(self) -> str:
        line = bytearray()
        while (byte := self._read(1)) and byte[0] != self._framing.separator:
            line += byte
            if len(line) > LONGEST_LINE:
                raise self._no_record()
        self._record_end = self._position
        return line.decode(self._framing.encoding).rstrip("\r")

    def _image_length(self) -> int | None:
        """Step over the reference key and the digital signature, to the first byte of the image."""
        length = 0
        for width in IMAGE_LENGTH_WIDTHS:
            if self._position + length + width > self._record_end:
                return None
            self._skip_to(self._position + length)
            field = self._read(width).decode(self._framing.encoding)
            if (length := number(field) if field.strip() else 0) is None:
                return None
        return length

    def _padding(self, seen: bytes) -> str:
        """Transfers pad a file to a whole block. Anything else that is no record is damage."""
        while seen:
            if seen.strip(PADDING):
                raise self._cut_short() if self._end - self.offset < 4 else self._no_record()
            seen = self._read(2**16)
        self._record_end = self._end
        return ""

    def _read(self, size: int) -> bytes:
        data = self._stream.read(min(size, self._end - self._position))
        self._position += len(data)
        return data

    def _skip_to(self, position: int) -> None:
        if position > self._position:
            self._stream.seek(position)
            self._position = position

    def _cut_short(self) -> BrokenFraming:
        return BrokenFraming(f"The file ends inside the record at byte {self.offset:,}.")

    def _no_record(self) -> BrokenFraming:
        unread = self._end - self.offset
        return BrokenFraming(f"No record starts at byte {self.offset:,}; the last {unread:,} bytes were not read.")
