"""Checks in endless designs: North American personal and business styles, and the boxed style used elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import numpy as np

from ...schemas.records import PenTrace
from .ornaments import print_barcode, print_border, print_logo, print_micr, print_padlock, print_pattern
from .sheet import BUILT_IN_FONTS, Drawn, Sheet, fill_in, pick
from .writers import Writer

CHECK_WIDTH = 1400

_CAPTIONS = (
    *("AUTHORIZED SIGNATURE", "Authorized Signature", "Signature", "SIGNATURE", "Please sign above", "MP"),
    *("Authorised Signatory", "Signature(s) of account holder", "VOID AFTER 90 DAYS", "Firma", "Treasurer"),
)
_SMALL_NUMBERS = (
    *("Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine", "Ten", "Eleven", "Twelve"),
    *("Thirteen", "Fourteen", "Fifteen", "Sixteen", "Seventeen", "Eighteen", "Nineteen"),
)
_TENS = ("Twenty", "Thirty", "Forty", "Fifty", "Sixty", "Seventy", "Eighty", "Ninety")


@dataclass(frozen=True, slots=True)
class CheckDetails:
    """What a check says."""

    payer: str = "Account Holder A"
    payee: str = "Example Supply Company"
    amount: Decimal = Decimal("250.00")
    day: date = date(2027, 1, 4)
    routing: str = "123456780"
    account: str = "0012345678"
    serial: str = "1001"


_SAMPLE = CheckDetails()


def draw_check(
    signatures: Sequence[PenTrace], design: int = 0, *, details: CheckDetails = _SAMPLE, seed: int = 0
) -> Drawn:
    """A check's front in grey at 200 dpi, filled in by hand, with no, one or two signatures."""
    sheet = blank_check(np.random.default_rng(design), details, signers=max(len(signatures), 1))
    rng, hand = np.random.default_rng([design, seed]), Writer(design)
    texts = {
        "name": details.payee,
        "date": f"{details.day:%m/%d/%Y}",
        "amount": f"{details.amount:,.2f}",
        "words": f"{in_words(int(details.amount)).capitalize()} and {details.amount % 1 * 100:02.0f}/100",
    }
    entries = [(place, hand.write(texts.pop(place.purpose), rng)) for place in sheet.fields if place.purpose in texts]
    lines = [place for place in sheet.fields if place.purpose == "signature"]
    return fill_in(sheet, [*entries, *zip(lines, signatures, strict=False)], rng)


def in_words(number: int) -> str:
    for unit, name in ((10**6, "Million"), (1000, "Thousand"), (100, "Hundred")):
        if number >= unit:
            return f"{in_words(number // unit)} {name} {in_words(number % unit)}".removesuffix(" Zero")
    if number < 20:
        return _SMALL_NUMBERS[number]
    return f"{_TENS[number // 10 - 2]} {_SMALL_NUMBERS[number % 10]}".removesuffix(" Zero")


def blank_check(
    rng: np.random.Generator, details: CheckDetails = _SAMPLE, signers: int = 1, fonts: Sequence[str] = BUILT_IN_FONTS
) -> Sheet:
    """A new design, not yet filled in."""
    paper = np.full((int(rng.uniform(560, 690)), CHECK_WIDTH), rng.integers(228, 256), np.uint8)
    sheet = Sheet(paper, pick(rng, fonts), pick(rng, (300, 400, 400, 500)), int(rng.uniform(10, 120)))
    press = _CheckPress(sheet, details, rng)
    press.background()
    press.heading()
    press.date()
    press.payment()
    press.signature_lines(signers)
    press.footing()
    return sheet


class _CheckPress:
    """Prints one design from top to bottom."""

    def __init__(self, sheet: Sheet, details: CheckDetails, rng: np.random.Generator) -> None:
        self.sheet, self.details, self.rng = sheet, details, rng
        self.height = sheet.pixels.shape[0]
        self.boxed = rng.random() < 0.35
        self.left, self.right = rng.uniform(45, 100), CHECK_WIDTH - rng.uniform(45, 110)
        self.size = rng.uniform(17, 28)
        self.payee_y = self.height * rng.uniform(*((0.3, 0.37) if self.boxed else (0.36, 0.46)))
        self.words_y = self.payee_y + self.height * rng.uniform(0.1, 0.14)
        self.sign_y = self.height * rng.uniform(0.74, 0.89)
        self.sign_left = self.right - rng.uniform(300, 600)
        self.thickness, self.dash = pick(rng, (1, 2, 2, 2, 3, 4)), pick(rng, (0, 0, 0, 0, 0, 0, 3, 8))
        self.case = pick(rng, (str.upper, str))

    def background(self) -> None:
        sheet, rng = self.sheet, self.rng
        bottom = pick(rng, (self.height, self.height, self.height - 70))
        for _ in range(rng.integers(3)):
            print_pattern(sheet.pixels[:bottom], rng)
        if rng.random() < 0.25:
            sheet.frame(0, 0, CHECK_WIDTH, self.height * rng.uniform(0.03, 0.2), 0, fill=int(rng.uniform(150, 255)))
        if rng.random() < 0.2:
            sheet.frame(0, self.height * rng.uniform(0.8, 0.9), CHECK_WIDTH, 200, 0, fill=int(rng.uniform(170, 255)))
        if rng.random() < 0.55:
            print_border(sheet, bottom, rng)
        if rng.random() < 0.15:
            print_barcode(sheet, self.right + 8, self.height * 0.35, self.height * 0.8, rng.uniform(15, 35), rng)

    def heading(self) -> None:
        sheet, left, top = self.sheet, self.left, self.rng.uniform(58, 80)
        if self.boxed or self.rng.random() < 0.3:
            print_logo(sheet, left, top - 28, 76, self.rng)
            left += 95
        sheet.text(self.case("Example Bank" if self.boxed else self.details.payer), left, top, self.size + 7, bold=True)
        for row, line in enumerate(("100 Sample Street", "Anytown, ST 00000"), 1):
            sheet.text(line, left, top + row * self.size * 1.1, self.size * 0.85)
        if not self.boxed:
            sheet.text(self.details.serial, self.right, top, self.size + 8, align=1)

    def date(self) -> None:
        sheet, rng = self.sheet, self.rng
        right = self.right - (0 if self.boxed else rng.uniform(0, 220))
        left, y = right - rng.uniform(260, 350), self.payee_y - self.height * rng.uniform(0.13, 0.19)
        sheet.text(self.case("Date"), left - 10, y, self.size, align=1)
        sheet.leave("date", left, right, y, 46)
        if not self.boxed:
            self._rule(left, right, y)
            return
        cell = (right - left) / 8
        for place, letter in enumerate("DDMMYYYY"):
            sheet.frame(left + place * cell, y - 42, cell, 46)
            sheet.text(letter, left + (place + 0.5) * cell, y + 22, 15, align=0.5)

    def payment(self) -> None:
        sheet, rng = self.sheet, self.rng
        amount_left = self.right - rng.uniform(210, 310)
        amount_y = self.words_y + pick(rng, (0, 62)) if self.boxed else self.payee_y
        if not self.boxed:
            sheet.text(self.case("Pay to the"), self.left, self.payee_y - self.size * 1.1, self.size)
        left = sheet.text(self.case("Pay" if self.boxed else "Order of"), self.left, self.payee_y, self.size) + 12
        self._rule(left, amount_left - 50, self.payee_y)
        sheet.leave("name", left + 30, amount_left - 50, self.payee_y, 58)
        if self.boxed:
            sheet.text(self.case("or bearer"), amount_left - 40, self.payee_y, self.size)
        sheet.text("$", amount_left - 10, amount_y - 6, self.size + 14, align=1, bold=True)
        sheet.frame(amount_left, amount_y - 50, self.right - amount_left, 54, pick(rng, (0, 1, 2, 2)), fill=250)
        sheet.leave("amount", amount_left + 10, self.right, amount_y - 4, 42)
        right = amount_left - 170 if self.boxed else self.right - rng.uniform(130, 230)
        self._rule(self.left, right, self.words_y)
        sheet.leave("words", self.left, right, self.words_y, 54)
        end = sheet.text(self.case("Dollars"), right + 8, self.words_y, self.size * 0.9)
        if not self.boxed and end < self.right - 75:
            print_padlock(sheet, end + 12, self.words_y)

    def signature_lines(self, signers: int) -> None:
        """Two signers get a line each, side by side."""
        sheet, rng = self.sheet, self.rng
        room = min(self.sign_y - self.words_y - (70 if self.boxed else 25), rng.uniform(100, 170))
        width = self.right - self.sign_left if signers == 1 else 380
        style, caption = pick(rng, ("line",) * 6 + ("box", "panel", "bare")), pick(rng, _CAPTIONS)
        size, gap, captioned = rng.uniform(12, 27), rng.uniform(4, 14), rng.random() < 0.8
        for right in self.right - (width + 40) * np.arange(signers)[::-1]:
            self.sign_left = min(self.sign_left, right - width)
            if style == "line":
                self._rule(right - width, right, self.sign_y)
            elif style != "bare":
                sheet.frame(right - width, self.sign_y - room, width, room, self.thickness * (style == "box"), 252)
            if captioned:
                sheet.text(caption, right - width / 2, self.sign_y + gap + 0.75 * size, size, align=0.5)
            sheet.leave("signature", right - width, right, self.sign_y, max(room, 80))
        if rng.random() < 0.2:
            above = self.sign_y - room * rng.uniform(0.7, 1)
            sheet.text(self.case(f"For {self.details.payer}"), self.right, above, self.size * 0.85, align=1)

    def footing(self) -> None:
        sheet, rng, details = self.sheet, self.rng, self.details
        y = (self.words_y + self.sign_y) / 2 - 15
        if self.boxed:
            sheet.frame(self.left, y - 32, 380, 46)
            sheet.text(f"A/C No.   {details.account}", self.left + 14, y, self.size)
        else:
            print_logo(sheet, self.left, y - 36, 54, rng)
            sheet.text(self.case("Example Bank"), self.left + 66, y + 2, self.size + 4, bold=True)
        if rng.random() < 0.7:
            left = sheet.text(self.case(pick(rng, ("Memo", "For"))), self.left, self.sign_y, self.size) + 8
            right = min(self.sign_left - 50, left + rng.uniform(350, 560))
            self._rule(left, right, self.sign_y)
            sheet.leave("words", left, right, self.sign_y, 54)
        line = f"T{details.routing}T {details.account}U {details.serial}"
        top = min(self.sign_y + rng.uniform(34, 70), self.height - 42)
        print_micr(sheet, line, pick(rng, (self.left, self.left, rng.uniform(200, 480))), top, rng.uniform(2.5, 3.4))

    def _rule(self, left: float, right: float, y: float) -> None:
        self.sheet.rule(left, right, y + 2, self.thickness, self.dash)
