"""Read any one document as its parts: pages and pen traces, one at a time."""

import io
from collections.abc import Iterator, Sequence
from contextlib import closing
from os import PathLike, fspath
from typing import BinaryIO, Protocol

from ...schemas.errors import UnreadableError
from ...schemas.records import Page, PenTrace
from ...schemas.sources import Framing, Source, Span, UnreadPage
from .. import storage
from .formats import HEAD_BYTES, require_format
from .limits import MAX_CASH_LETTER_BYTES
from .opening import open_source
from .raster import ImageDocument, TiffDocument, decode_front
from .x9 import read_checks
from .x9_records import detect_framing


class Document(Protocol):
    def __len__(self) -> int: ...
    def read(self, number: int) -> Page | PenTrace: ...
    def close(self) -> None: ...


def read_parts(file: str | PathLike[str] | bytes, passwords: Sequence[str] = ()) -> Iterator[Page | PenTrace]:
    """Every page of a PDF or an image, or the trace of a pen file. Anything unread raises UnreadableError."""
    opened = io.BytesIO(file) if isinstance(file, bytes) else open_source(Source(uri=fspath(file)))
    with opened as stream, open_document(stream, passwords) as document:
        for number in range(1, len(document) + 1):
            yield document.read(number)


def read_source(
    source: Source, pages: range | None = None, passwords: Sequence[str] = ()
) -> Iterator[Page | PenTrace | UnreadPage]:
    """Some or all pages of a document, counted from 1. Its attached pen files follow its last page.

    A page that cannot be read costs only itself; a file that cannot be opened raises UnreadableError.
    """
    with open_source(source) as file, open_document(file, passwords) as document:
        last = len(document)
        pages = range(1, last + 1) if pages is None else pages
        for number in pages:
            try:
                if number > last:
                    raise UnreadableError(f"The file has no page {number}.")
                yield document.read(number)
            except UnreadableError as error:
                yield UnreadPage(number, str(error))
    if source.entry and last in pages:
        for number, uri in enumerate(source.entry.pen, last + 1):
            yield _attached_trace(uri, number)


def read_page(name: str, position: int, page: int, passwords: Sequence[str] = (), offset: int | None = None) -> Page:
    """A page again, by the `source` and `position` of its row in the tables. Of an X9 check, the front.

    With the check's `offset`, the file before it is not read.
    """
    source = _source_named(name)
    with open_source(source, in_order=True) as file:
        framing = detect_framing(file.read(HEAD_BYTES))
    if framing:
        return _front_at(source, framing, position, offset)
    [part] = read_source(source, range(page, page + 1), passwords)
    if not isinstance(part, Page):
        raise UnreadableError(part.cause if isinstance(part, UnreadPage) else "A pen file has no pages.")
    return part


def open_document(file: BinaryIO, passwords: Sequence[str] = ()) -> closing[Document]:
    head, size = file.read(HEAD_BYTES), file.seek(0, io.SEEK_END)
    file.seek(0)
    match require_format(head, size):
        case "pdf":
            from .pdf import PdfDocument  # Checks are read without loading PDFium.

            return closing(PdfDocument(file, passwords))
        case "tiff":
            return closing(TiffDocument(file))
        case "image":
            return closing(ImageDocument(file))
        case "pen":
            return closing(_PenDocument(file.read()))
        case _:
            raise UnreadableError("The file is a cash letter or an archive, where one document is expected.")


class _PenDocument:
    def __init__(self, data: bytes) -> None:
        from .pen import read_trace

        self._trace = read_trace(data)

    def __len__(self) -> int:
        return 1

    def read(self, number: int) -> PenTrace:
        return self._trace

    def close(self) -> None:
        """There is nothing to release."""


def _attached_trace(uri: str, number: int) -> PenTrace | UnreadPage:
    try:
        part = next(read_parts(uri))
    except UnreadableError as error:
        return UnreadPage(number, f"The attached pen file {uri} cannot be read. {error}")
    return part if isinstance(part, PenTrace) else UnreadPage(number, f"The attached file {uri} is not a pen file.")


def _source_named(name: str) -> Source:
    """The reverse of `Source.name`. A folder's or a file's own name may hold an exclamation mark too."""
    for index, letter in enumerate(name):
        if letter == "!" and not storage.exists(name) and storage.exists(name[:index]):
            return Source(uri=name[:index], member=name[index + 1 :])
    return Source(uri=name)


def _front_at(source: Source, framing: Framing, position: int, offset: int | None) -> Page:
    start, first = (0, 1) if offset is None else (offset, position)
    count = position - first + 1
    span = Span(
        start=start, end=MAX_CASH_LETTER_BYTES, first_position=first, count=count, business_date=None, framing=framing
    )
    front = next((check.front for check in read_checks(source, span) if check.position == position), None)
    if front is None:
        raise UnreadableError(f"The file has no front image for check {position}.")
    return decode_front(front)
