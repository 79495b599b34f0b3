"""Tell what a file is by its first bytes, never by its name."""

import re

from ...schemas.errors import UnreadableError
from ...schemas.sources import Format
from .limits import MAX_ARCHIVE_BYTES, MAX_CASH_LETTER_BYTES, MAX_DOCUMENT_BYTES, MAX_PEN_BYTES, require_within
from .x9_records import detect_framing

HEAD_BYTES = 4096
MAGIC: dict[Format, re.Pattern[bytes]] = {
    "tiff": re.compile(rb"II[*+]\0|MM\0[*+]"),
    "image": re.compile(
        rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP|BM.{12}[\x0c-\x7c]\0\0\0|\0\0\0\x0cjP  |\xff\x4f\xff\x51", re.S
    ),
    "zip": re.compile(rb"PK\x03\x04|PK\x05\x06"),
    "pdf": re.compile(rb".{0,1024}%PDF-", re.S),
}
SIZE_LIMITS: dict[Format | None, int] = {"x9": MAX_CASH_LETTER_BYTES, "zip": MAX_ARCHIVE_BYTES, "pen": MAX_PEN_BYTES}


def sniff(head: bytes) -> Format | None:
    if detect_framing(head):
        return "x9"
    for name, magic in MAGIC.items():
        if magic.match(head):
            return name
    from .pen import is_pen_file  # Scans are read without importing the pen parsers.

    return "pen" if is_pen_file(head) else None


def size_limit(file_format: Format | None) -> int:
    return SIZE_LIMITS.get(file_format, MAX_DOCUMENT_BYTES)


def require_format(head: bytes, size: int) -> Format:
    """The format of a file that is of a known one, and within its size limit."""
    if not head:
        raise UnreadableError("The file is empty.")
    if (found := sniff(head)) is None:
        raise UnreadableError("The file is not an X9 cash letter, a PDF, an image, a pen file or a ZIP archive.")
    require_within(size, size_limit(found), "bytes")
    return found
