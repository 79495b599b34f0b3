"""Read signatures captured on a pad. The format is told by the content, never by the file's name."""

import re
from collections.abc import Callable

import numpy as np

from ....schemas.errors import UnreadableError
from ....schemas.records import PenTrace
from .inkml import read_inkml
from .iso19794 import find_record, read_iso
from .signature_pad import read_signature_pad
from .tablet_text import read_susig, read_svc

HEAD_BYTES = 4096
MAX_BYTES = 16 * 2**20

_TEXT_FORMATS = (
    (re.compile(rb"(?=<).*?<([\w.-]+:|!DOCTYPE\s+([\w.-]+:)?)?ink[\s>/]", re.DOTALL), read_inkml),
    (re.compile(rb'\[\s*(\]\s*$|[\[{].*"(points|x)"\s*:)', re.DOTALL), read_signature_pad),
    (re.compile(rb"X\W+Y\W+TStamp", re.IGNORECASE), read_susig),
    (re.compile(rb"\d+[ \t]*[\r\n]\s*(-?[\d.]+[ \t]+){3}[01]\s"), read_svc),
)


def is_pen_file(head: bytes) -> bool:
    """Whether a file that starts with these bytes (`HEAD_BYTES` are enough) is one for `read_trace`."""
    return _reader_for(head) is not None


def read_trace(data: bytes) -> PenTrace:
    """Read InkML, ISO/IEC 19794-7, signature_pad JSON, SVC text or SUSIG text, or raise `UnreadableError`."""
    if len(data) > MAX_BYTES:
        raise UnreadableError(f"the pen file is larger than {MAX_BYTES // 2**20} MB")
    reader = _reader_for(data)
    if reader is None:
        raise UnreadableError("not a pen file: expected InkML, ISO/IEC 19794-7, signature_pad JSON, SVC or SUSIG text")
    with np.errstate(all="ignore"):  # An overflow leaves a value that is not finite, which is refused by name.
        return reader(data)


def _reader_for(data: bytes) -> Callable[[bytes], PenTrace] | None:
    if find_record(data):
        return read_iso
    # Without NULs and the byte-order mark, the first words look the same in every Unicode encoding.
    head = data[:HEAD_BYTES].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    return next((reader for pattern, reader in _TEXT_FORMATS if pattern.match(head)), None)
