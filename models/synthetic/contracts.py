"""Contracts in endless designs: clauses, a signature block for each party, handwritten dates and initials."""

from collections.abc import Sequence

import numpy as np

from ...schemas.records import PenTrace
from .ornaments import print_logo
from .sheet import BUILT_IN_FONTS, Drawn, Sheet, fill_in, pick
from .writers import Writer

PAGE_WIDTH = 1700
MAX_PARTIES = 8

_TITLES = ("Service Agreement", "Loan Agreement", "Lease", "Deed of Guarantee", "Supply Contract", "Account Mandate")
_HEADINGS = ("Definitions", "Term", "Payment", "Obligations", "Liability", "Confidentiality", "Notices", "Termination")
_SUBJECTS = ("Each party", "The Supplier", "The Customer", "Neither party", "The Borrower", "Any successor")
_DUTIES = (
    "shall pay all sums due under this agreement",
    "may assign its rights only with written consent",
    "shall keep complete and accurate records",
    "will give notice of any change of address",
    "shall hold the other harmless from every claim",
    "may inspect the goods described in Schedule 2",
)
_CONDITIONS = (
    "within thirty (30) days of the invoice date.",
    "unless the law requires otherwise.",
    "for as long as this agreement remains in force.",
    "at its own cost, and without undue delay.",
    "subject to the limits set out in clause 7.4.",
)


def draw_contract(
    signatures: Sequence[PenTrace | None],
    design: int = 0,
    *,
    parties: Sequence[str] = (),
    pages: int = 1,
    seed: int = 0,
) -> list[Drawn]:
    """A contract's pages in grey at 200 dpi. The last has a block for each signature; None leaves one unsigned."""
    names = parties or [f"Party {chr(ord('A') + number)}" for number in range(len(signatures))]
    rng, hand, drawn = np.random.default_rng([design, seed]), Writer(design), []
    for number in range(1, pages + 1):
        sheet = blank_contract_page(np.random.default_rng(design), names if number == pages else (), number)
        entries, waiting, signed = [], iter(signatures), False
        for place in sheet.fields:
            if place.purpose == "signature" and (signed := next(waiting)):
                entries.append((place, signed))
            elif place.purpose == "date" and signed:
                entries.append((place, hand.write("01/04/2027", rng)))
            elif place.purpose == "initials":
                entries.append((place, hand.initials(rng)))
        drawn.append(fill_in(sheet, entries, rng))
    return drawn


def blank_contract_page(
    rng: np.random.Generator, parties: Sequence[str], number: int = 1, fonts: Sequence[str] = BUILT_IN_FONTS[:1]
) -> Sheet:
    """One page of a new design, ending in a signature block for each party."""
    if len(parties) > MAX_PARTIES:
        raise ValueError(f"a page has room for {MAX_PARTIES} parties, not {len(parties)}")
    paper = np.full((pick(rng, (2200, 2404)), PAGE_WIDTH), rng.integers(238, 256), np.uint8)
    sheet = Sheet(paper, pick(rng, fonts), pick(rng, (300, 400)), int(rng.uniform(10, 70)))
    press = _ContractPress(sheet, rng)
    press.heading(number)
    rows = (len(parties) + 1) // 2
    bottom = paper.shape[0] - 240 - rows * press.block_height
    press.clauses(number, bottom * (rng.uniform(0.55, 1) if parties else 1))
    press.signature_blocks(parties)
    press.footing(number, initialled=not parties)
    return sheet


class _ContractPress:
    """Prints one page from top to bottom; `y` is the next baseline."""

    def __init__(self, sheet: Sheet, rng: np.random.Generator) -> None:
        self.sheet, self.rng = sheet, rng
        self.left, self.size, self.y = rng.uniform(130, 230), rng.uniform(24, 33), rng.uniform(170, 240)
        self.right, self.leading = PAGE_WIDTH - self.left, self.size * rng.uniform(1.2, 1.6)
        self.room = rng.uniform(100, 190)
        self.block_height = self.room + 4.6 * self.leading

    def heading(self, number: int) -> None:
        title = pick(self.rng, _TITLES).upper()
        if number == 1:
            print_logo(self.sheet, self.left, self.y - 70, 90, np.random.default_rng(len(title)))
            self.sheet.text(title, PAGE_WIDTH / 2, self.y, self.size * 1.6, align=0.5, bold=True)
            self.sheet.rule(self.left, self.right, self.y + 40)
            self.y += 120

    def clauses(self, number: int, bottom: float) -> None:
        rng, clause = self.rng.spawn(number)[-1], 0
        while self.y < bottom - 3 * self.leading:
            clause += 1
            self.sheet.text(f"{number}.{clause}  {pick(rng, _HEADINGS)}", self.left, self.y, self.size, bold=True)
            self.y += 1.2 * self.leading
            parts = (pick(rng, part) for _ in range(rng.integers(2, 7)) for part in (_SUBJECTS, _DUTIES, _CONDITIONS))
            self._paragraph(" ".join(parts).split(), bottom)
            self.y += 0.8 * self.leading

    def _paragraph(self, words: list[str], bottom: float) -> None:
        letter_width = self.sheet.text_width(_DUTIES[0], self.size) / len(_DUTIES[0])
        while words and self.y < bottom:
            fitting = int((np.cumsum([len(word) + 1 for word in words]) * letter_width < self.right - self.left).sum())
            self.sheet.text(" ".join(words[:fitting]), self.left, self.y, self.size)
            words, self.y = words[fitting:], self.y + self.leading

    def signature_blocks(self, parties: Sequence[str]) -> None:
        sheet, rng = self.sheet, self.rng
        width, dash = (self.right - self.left) / 2 - rng.uniform(60, 160), pick(rng, (0, 0, 0, 3, 7))
        style, label = pick(rng, ("line", "line", "box", "bare")), pick(rng, ("By:", "Signed:", "Signature", ""))
        for place, party in enumerate(parties):
            left, top = (self.left, self.right - width)[place % 2], self.y + 30 + place // 2 * self.block_height
            line = top + self.room
            sheet.text(party, left, top, self.size, bold=True)
            start = left if style == "bare" else max(sheet.text(label, left, line, self.size) + 10, left)
            if style == "line":
                sheet.rule(start, left + width, line + 3, dash=dash)
            elif style == "box":
                sheet.frame(left - 16, top + 14, width + 32, self.room + 3 * self.leading)
            sheet.leave("signature", start, left + width, line, self.room - 20)
            sheet.text("Title: Authorised signatory", left, line + 1.1 * self.leading, self.size)
            start = sheet.text("Date:", left, line + 2.8 * self.leading, self.size) + 10
            sheet.rule(start, start + 300, line + 2.8 * self.leading + 3, dash=dash)
            sheet.leave("date", start, start + 300, line + 2.8 * self.leading, 40)

    def footing(self, number: int, initialled: bool) -> None:
        y = self.sheet.pixels.shape[0] - 90
        self.sheet.text(f"Page {number}", PAGE_WIDTH / 2, y, self.size * 0.8, align=0.5)
        for place in range(2 * initialled):
            right = self.right - 170 * place
            self.sheet.leave("initials", right - 120, right, y - self.rng.uniform(-20, 40), 70)
