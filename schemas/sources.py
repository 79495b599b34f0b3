"""What the planner learns about the input, and what readers hand to the stages after them."""

import datetime
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple

from pydantic import BaseModel

from .manifest import ManifestEntry, normalise_account

Format = Literal["x9", "pdf", "tiff", "image", "pen", "zip"]
FileStatus = Literal["ok", "unreadable", "truncated", "unbalanced", "skipped"]


class Source(BaseModel, frozen=True):
    """An input file, or a `member` of a ZIP archive. One that was `swept` up with its folder may be a stray."""

    uri: str
    member: str | None = None
    entry: ManifestEntry | None = None
    swept: bool = False

    @property
    def name(self) -> str:
        return self.uri if self.member is None else f"{self.uri}!{self.member}"


class Framing(BaseModel, frozen=True):
    """How an X9 file is laid out: each record follows its length, or else ends in the byte `separator`."""

    encoding: Literal["cp037", "latin-1"]
    byte_order: Literal["big", "little"] = "big"
    separator: int | None = None


class Span(BaseModel, frozen=True):
    """A byte range of an X9 file that holds `count` whole checks, and can be read without the rest."""

    start: int
    end: int
    first_position: int
    count: int
    business_date: datetime.date | None
    framing: Framing

    def joined(self, following: "Span") -> "Span":
        return self.model_copy(update={"end": following.end, "count": self.count + following.count})


class Survey(BaseModel, frozen=True):
    """One file, looked over without decoding an image. Counts and amounts are those of an X9 file."""

    source: Source
    size: int = 0
    modified: str = ""
    sha256: str
    format: Format | None = None
    status: FileStatus = "ok"
    detail: str | None = None
    pages: int = 0
    spans: tuple[Span, ...] = ()
    declared_count: int | None = None
    read_count: int | None = None
    declared_amount: Decimal | None = None
    read_amount: Decimal | None = None
    returns: int = 0
    credits: int = 0


@dataclass(frozen=True, slots=True)
class Check:
    """One check of an X9 file, with its front still encoded. One with a `problem` cannot be judged.

    `offset` is the byte at which its records begin.
    """

    position: int
    offset: int | None = None
    item: str | None = None
    routing: str | None = None
    on_us: str = ""
    auxiliary_on_us: str = ""
    amount: Decimal | None = None
    business_date: datetime.date | None = None
    front: bytes | None = None
    images: int = 0
    problem: str | None = None

    def account_and_serial(self, pattern: str | re.Pattern[str] | None = None) -> tuple[str | None, str | None]:
        """Split the On-Us field at its last slash, or by a pattern with the groups `account` and maybe `serial`."""
        if pattern is None:
            account, serial = self.on_us.rsplit("/", 1) if "/" in self.on_us else (self.on_us, "")
        else:
            groups = match.groupdict("") if (match := re.search(pattern, self.on_us)) else {}
            account, serial = groups.get("account", ""), groups.get("serial", "")
        serial = normalise_account(self.auxiliary_on_us) or normalise_account(serial)
        return normalise_account(account) or None, serial or None


class UnreadPage(NamedTuple):
    """Stands where a page, or an attached pen file, could not be read."""

    number: int
    cause: str
