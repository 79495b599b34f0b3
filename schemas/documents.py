"""A run's work, from the planned unit to the judged document."""

import datetime as dt
from dataclasses import dataclass

from pydantic import BaseModel, Field

from .records import Box
from .sources import Source, Span, Survey
from .verdicts import Claim, Match, Verdict


def document_id(file_id: str, position: int) -> str:
    return f"{file_id}-{position}"


class InputFile(BaseModel, frozen=True):
    """A surveyed file. `file_id` is the same wherever and whenever its bytes and manifest values arrive."""

    file_id: str
    modified: str | None
    survey: Survey


class Piece(BaseModel, frozen=True):
    """What is read of one file in one go: a `span` of X9 checks, or else `pages` (first and last) of one document.

    `unreadable` is the cause, if planning already found that there is nothing to read. `duplicate_of` gives, by
    position, the check that was presented first.
    """

    file_id: str
    source: Source
    size: int
    modified: str | None
    span: Span | None = None
    pages: tuple[int, int] = (1, 1)
    page_count: int = 1
    unreadable: str | None = None
    duplicate_of: dict[int, str] = Field(default_factory=dict)

    @property
    def positions(self) -> range:
        """The places in the file of the documents that are read."""
        first = self.span.first_position if self.span else 1
        return range(first, first + self.documents)

    @property
    def documents(self) -> int:
        return self.span.count if self.span else 1

    @property
    def images(self) -> int:
        return self.span.count if self.span else self.pages[1] - self.pages[0] + 1


class Batch(BaseModel, frozen=True):
    """The documents that share one file name in every table, and are written all or none."""

    run_id: str
    name: str
    business_date: dt.date
    documents: int


class Unit(BaseModel, frozen=True):
    """One worker's task: a whole batch, or `section` (from 0) of the `sections` of one long document."""

    batch: Batch
    pieces: tuple[Piece, ...]
    section: int = 0
    sections: int = 1

    @property
    def images(self) -> int:
        return sum(piece.images for piece in self.pieces)


@dataclass(frozen=True, slots=True)
class Document:
    """What is known of a document before its signatures are looked at."""

    batch: Batch
    file_id: str
    source: Source
    position: int
    claim: Claim
    account: str | None = None
    item: str | None = None
    serial: str | None = None
    byte_offset: int | None = None
    duplicate_of: str | None = None
    section: int = 0
    sections: int = 1

    @property
    def document_id(self) -> str:
        return document_id(self.file_id, self.position)


@dataclass(frozen=True, slots=True)
class Finding:
    """A signature, less its ink: where it is, how it compares with each signer, and its picture."""

    page: int
    box: Box
    confidence: float
    matches: tuple[Match, ...]
    thumbnail: bytes | None


@dataclass(frozen=True, slots=True)
class Judgement:
    document: Document
    pages: int
    findings: tuple[Finding, ...]
    verdict: Verdict
    processed_at: dt.datetime
