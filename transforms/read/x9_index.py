"""One pass over an X9 file's record headers: cut it into spans, and reconcile it with its control totals."""

import datetime
from dataclasses import dataclass, field
from typing import Any

from ...schemas.sources import Framing, Span
from .x9 import CASH_LETTER, CHECK, CHECK_AMOUNT, business_date, money
from .x9_records import BrokenFraming, Records, Stream, number

CHECKS_IN_SPAN = 50
DISAGREEMENTS_SHOWN = 3
FILE_HEADER, RETURN, FILE_CONTROL = "01", "31", "99"
RETURN_AMOUNT = slice(31, 41)
# Banks lay record 61 out in two ways, so a total may include credits by either reading.
CREDIT_AMOUNTS = {"61": (slice(47, 57), slice(2, 12), slice(48, 58)), "62": (slice(47, 61),) * 3}
CONTROLS = {"70": ("Bundle", slice(6, 18)), "90": ("Cash letter", slice(16, 30)), "99": ("File", slice(24, 40))}
OPENED_BY = {"20": "70", "10": "90", "01": "99"}


@dataclass(slots=True)
class _Sum:
    """Cents read since a bundle, cash letter or file began."""

    debits: int = 0
    credits: list[int] = field(default_factory=lambda: [0, 0, 0])

    def agrees_with(self, declared: int | None) -> bool:
        """Whether credits count in a total differs from bank to bank."""
        return declared == self.debits or any(declared == self.debits + credit for credit in self.credits)


def index_cash_letter(stream: Stream, framing: Framing, size: int) -> dict[str, Any]:
    """The fields of a Survey that an X9 file has."""
    index, records = _Index(), Records(stream, framing, 0, size)
    try:
        for text in records:
            index.add(text, records.offset)
        cut = None if index.closed else "The file ends before its control record."
    except BrokenFraming as error:
        cut = str(error)
    problems = [cut] * bool(cut) + index.disagreements
    return {
        "status": "truncated" if cut else "unbalanced" if problems else "ok",
        "detail": " ".join(filter(None, problems)) or None,
        "spans": index.spans(framing, size),
        "declared_count": index.declared_count,
        "declared_amount": None if index.declared_cents is None else money(index.declared_cents),
        "read_count": index.checks,
        "read_amount": money(index.cents),
        "returns": index.returns,
        "credits": index.credits,
    }


class _Index:
    def __init__(self) -> None:
        self.checks = self.returns = self.credits = self.cents = 0
        self.declared_count: int | None = None
        self.declared_cents: int | None = None
        self.closed = False
        self.disagreements: list[str] = []
        self._day: datetime.date | None = None
        self._starts: list[tuple[int, datetime.date | None]] = []
        self._sums = {kind: _Sum() for kind in CONTROLS}

    def add(self, text: str, offset: int) -> None:
        kind = text[:2]
        self.closed = kind == FILE_CONTROL
        if kind == CHECK:
            if self.checks % CHECKS_IN_SPAN == 0:
                self._starts.append((offset, self._day))
            self.checks += 1
            self._debit(text[CHECK_AMOUNT])
        elif kind == RETURN:
            self.returns += 1
            self._debit(text[RETURN_AMOUNT])
        elif kind in CREDIT_AMOUNTS:
            self._credit([number(text[place]) or 0 for place in CREDIT_AMOUNTS[kind]])
        elif kind in CONTROLS:
            self._reconcile(kind, text, offset)
        elif kind in OPENED_BY:
            self._open(kind, text, offset)
        elif not kind.isdigit():
            self._disagree(f"The record at byte {offset:,} is garbled, and was passed over.")

    def spans(self, framing: Framing, size: int) -> tuple[Span, ...]:
        ends = [start for start, _ in self._starts[1:]] + [size]
        firsts = range(0, self.checks, CHECKS_IN_SPAN)
        return tuple(
            Span(
                start=start,
                end=end,
                first_position=before + 1,
                count=min(CHECKS_IN_SPAN, self.checks - before),
                business_date=day,
                framing=framing,
            )
            for (start, day), end, before in zip(self._starts, ends, firsts, strict=False)
        )

    def _disagree(self, sentence: str) -> None:
        if len(self.disagreements) < DISAGREEMENTS_SHOWN:
            self.disagreements.append(sentence)

    def _open(self, kind: str, text: str, offset: int) -> None:
        if kind == CASH_LETTER:
            self._day = business_date(text)
        if kind == FILE_HEADER and self._sums[FILE_CONTROL].debits:
            self._disagree(f"A second file begins at byte {offset:,}, before the first has ended.")
        self._sums[OPENED_BY[kind]] = _Sum()

    def _debit(self, amount: str) -> None:
        cents = number(amount) or 0
        self.cents += cents
        for total in self._sums.values():
            total.debits += cents

    def _credit(self, readings: list[int]) -> None:
        self.credits += 1
        for total in self._sums.values():
            total.credits = [before + cents for before, cents in zip(total.credits, readings, strict=True)]

    def _reconcile(self, kind: str, text: str, offset: int) -> None:
        """Only amounts are compared, since banks count items in their own ways."""
        (level, place), total = CONTROLS[kind], self._sums[kind]
        declared = number(text[place])
        if not total.agrees_with(declared):
            stated = "no readable amount" if declared is None else money(declared)
            self._disagree(
                f"{level} control at byte {offset:,} declares {stated}, and its items add up to {money(total.debits)}."
            )
        self._sums[kind] = _Sum()
        if kind == FILE_CONTROL:
            self.declared_count = _plus(self.declared_count, number(text[16:24]))
            self.declared_cents = _plus(self.declared_cents, declared)


def _plus(total: int | None, more: int | None) -> int | None:
    """Files are sometimes sent joined end to end, each with its own control record."""
    return total if more is None else (total or 0) + more
