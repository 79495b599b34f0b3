"""Read the checks of one byte range of an X9 file. A bad field costs only its own check."""

import datetime
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

from ...schemas.errors import UnreadableError
from ...schemas.sources import Check, Source, Span
from .opening import open_source
from .x9_records import IMAGE_DATA, BrokenFraming, Records, number

CASH_LETTER, CHECK, IMAGE_VIEW = "10", "25", "50"
# Addenda, image views and user records go with the item before them. Any other record ends it, so that the images
# of a return or a credit are never taken for those of a check.
PART_OF_ITEM = frozenset({"26", "27", "28", "50", "52", "54", "55", "56", "64", "68"})
CHECK_AMOUNT = slice(47, 57)
CHECK_FIELDS_END = 57


def read_checks(source: Source, span: Span, fronts: bool = True) -> Iterator[Check]:
    """Exactly `span.count` checks, in order, whatever has happened to their records.

    Without `fronts` the image records are stepped over, and a `problem` can only be one of a field.
    """
    with open_source(source, in_order=True) as file:
        checks = _checks(Records(file, span.framing, span.start, span.end), span, fronts)
        for position in range(span.first_position, span.first_position + span.count):
            yield next(checks, None) or Check(position, problem="The file changed after the run was planned.")


def business_date(cash_letter_header: str) -> datetime.date | None:
    with suppress(ValueError):
        return datetime.date.fromisoformat(cash_letter_header[22:30])
    return None


def money(cents: int) -> Decimal:
    return Decimal(cents).scaleb(-2)


def _checks(records: Records, span: Span, fronts: bool) -> Iterator[Check]:
    day, position, item = span.business_date, span.first_position, None
    with suppress(BrokenFraming):  # The survey has reported it; the check before it keeps what it has.
        for text in records:
            kind = text[:2]
            if kind in PART_OF_ITEM:
                if item:
                    item.add(kind, text, records)
                continue
            if item:
                yield item.finished()
            item = None
            if kind == CASH_LETTER:
                day = business_date(text)
            elif kind == CHECK:
                check, position = _check_detail(text, position, records.offset, day), position + 1
                if fronts:
                    item = _Item(check)
                else:
                    yield check
    if item:
        yield item.finished()


def _check_detail(text: str, position: int, offset: int, day: datetime.date | None) -> Check:
    text = text.replace("\0", " ")
    routing, cents = text[18:27], number(text[CHECK_AMOUNT])
    problem = None
    if len(text) < CHECK_FIELDS_END:
        problem, cents = "The check's record is cut short.", None
    elif cents is None:
        problem = f"The amount field is not a number: {text[CHECK_AMOUNT]!r}."
    elif not re.fullmatch(r"[0-9]{4}[0-9-][0-9]{3}[0-9 ]", routing):  # Canadian numbers have a dash.
        problem = f"The routing number is not readable: {routing!r}."
    return Check(
        position=position,
        offset=offset,
        item=text[57:72].strip() or None,
        routing=routing.strip() or None,
        on_us=text[27:47].strip(),
        auxiliary_on_us=text[2:17].strip(),
        amount=None if cents is None else money(cents),
        business_date=day,
        problem=problem,
    )


class _Item:
    """A check while its image records go by. Only the first view that is declared a full front is read."""

    def __init__(self, check: Check) -> None:
        self.check = check
        self.front: bytes | None = None
        self.images = 0
        self.front_follows = False
        self.cause = "The check has no front image."

    def add(self, kind: str, text: str, records: Records) -> None:
        if kind == IMAGE_VIEW:
            self.front_follows = text[31:32] == "0" and text[32:34] in ("00", "  ", "")
        elif kind == IMAGE_DATA:
            self.images += 1
            if self.front_follows and self.front is None:
                self._read_front(records)
            self.front_follows = False

    def finished(self) -> Check:
        problem = self.check.problem or (None if self.front else self.cause)
        return replace(self.check, front=self.front, images=self.images, problem=problem)

    def _read_front(self, records: Records) -> None:
        try:
            image = records.image()
        except UnreadableError as error:
            self.cause = str(error)
        else:
            self.front = image if image.strip() else None
