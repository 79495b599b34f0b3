"""The demo's input: synthetic signers, their checks and contracts, and the files that describe them."""

import datetime as dt
import io
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from PIL import Image

from ..models.synthetic.cash_letter import CheckItem, cash_letter_bytes, group4
from ..models.synthetic.checks import CheckDetails, draw_check
from ..models.synthetic.contracts import draw_contract
from ..models.synthetic.scanner import bitonal, specimen_scan
from ..models.synthetic.writers import Writer
from ..schemas.records import Grey, PenTrace
from ..transforms.read.user_csv import csv_bytes

BUSINESS_DATE = dt.date(2027, 1, 4)
CASH_LETTER = "cash-letter.x937"
BROKEN_FILE = "broken.pdf"
# A forger's skill. From 0 up, a synthetic forgery is close to a tracing.
FROM_MEMORY = -1.0
# Each signer's account, and the seed of their handwriting.
SIGNERS = {
    "A": ("0010001", 1),
    "B": ("0010002", 2),
    "C": ("0010003", 3),
    "D": ("0020001", 8),
    "E": ("0020001", 5),
}
STRANGER = 9
POLICY = """\
# Larger amounts need a closer match.
[[bands]]
from_amount = 100_000
accept = 0.90

# From 10,000 up, this company's checks need both of its signers.
[[mandates]]
accounts = ["0020001"]
from_amount = 10_000
signers = 2
"""


class Check(NamedTuple):
    """A check on `drawer`'s account.

    In `hands`, a capital is that signer's own signature, a small letter an imitation of it, and `?` a stranger who
    knows only the drawer's name.
    """

    truth: str
    drawer: str
    hands: str
    amount: str
    serial: str


class Contract(NamedTuple):
    truth: str
    parties: str
    hands: str


CHECKS = (
    Check("genuine", "A", "A", "1250.00", "1001"),
    Check("genuine", "B", "B", "86.40", "2417"),
    Check("genuine", "C", "C", "430.15", "0358"),
    Check("forged: a rough imitation", "A", "a", "4900.00", "1002"),
    Check("forged: the name in another hand", "B", "?", "27500.00", "2418"),
    Check("forged: someone else's signature", "C", "B", "7300.00", "0359"),
    Check("unsigned", "B", "", "615.00", "2419"),
    Check("both required signers", "D", "DE", "25000.00", "50112"),
    Check("one of two required signers", "D", "D", "18000.00", "50113"),
    Check("check 1, presented again", "A", "A", "1250.00", "1001"),
)
CONTRACTS = {
    "contract-complete.pdf": Contract("both parties signed", "AB", "AB"),
    "contract-incomplete.pdf": Contract("one party did not sign", "AC", "A"),
}


def truth_of(file_name: str, position: int) -> str:
    if file_name == CASH_LETTER:
        return CHECKS[position - 1].truth
    return CONTRACTS[file_name].truth if file_name in CONTRACTS else "cut short in transfer"


def demo_files() -> Iterator[tuple[str, bytes]]:
    """Each file's name and content. `specimens.csv` comes last."""
    rng = np.random.default_rng(0)
    for letter in SIGNERS:
        yield f"specimens/signer-{letter}.png", _encoded("PNG", specimen_scan(_sign(letter, rng)))
    items = [_check_item(check, seed, rng) for seed, check in enumerate(CHECKS)]
    yield CASH_LETTER, cash_letter_bytes(items, business_date=BUSINESS_DATE)
    contracts = {name: _contract_pdf(each, design, rng) for design, (name, each) in enumerate(CONTRACTS.items())}
    yield from contracts.items()
    yield BROKEN_FILE, next(iter(contracts.values()))[:600]
    parties = [(name, ";".join(SIGNERS[letter][0] for letter in each.parties)) for name, each in CONTRACTS.items()]
    yield "manifest.csv", csv_bytes(("path", "parties"), [(CASH_LETTER, None), *parties, (BROKEN_FILE, None)])
    yield "policy.toml", POLICY.encode()
    rows = [(account, f"Signer {letter}", f"specimens/signer-{letter}.png") for letter, (account, _) in SIGNERS.items()]
    yield "specimens.csv", csv_bytes(("account", "signer", "path"), rows)


def _sign(hand: str, rng: np.random.Generator) -> PenTrace:
    writer = Writer(SIGNERS[hand.upper()][1])
    return writer.sign(rng) if hand.isupper() else writer.forge(rng, FROM_MEMORY)


def _check_item(check: Check, seed: int, rng: np.random.Generator) -> CheckItem:
    account, design = SIGNERS[check.drawer]
    payer = f"Account Holder {check.drawer}"
    details = CheckDetails(payer, amount=Decimal(check.amount), day=BUSINESS_DATE, account=account, serial=check.serial)
    by_stranger = Writer(STRANGER).write(Writer(design).name, rng)
    signatures = [by_stranger if hand == "?" else _sign(hand, rng) for hand in check.hands]
    drawn = draw_check(signatures, design, details=details, seed=seed)
    front = group4(bitonal(drawn.pixels))
    return CheckItem(account, details.amount, front, serial=check.serial, routing=details.routing)


def _contract_pdf(contract: Contract, design: int, rng: np.random.Generator) -> bytes:
    signatures = [_sign(letter, rng) if letter in contract.hands else None for letter in contract.parties]
    pages = draw_contract(signatures, design, parties=[f"Signer {letter}" for letter in contract.parties], pages=2)
    return _encoded("PDF", pages[0].pixels, [page.pixels for page in pages[1:]])


def _encoded(file_format: str, first: Grey, rest: Sequence[Grey] = ()) -> bytes:
    file, more = io.BytesIO(), [Image.fromarray(page) for page in rest]
    Image.fromarray(first).save(file, file_format, save_all=bool(more), append_images=more, dpi=(200, 200))
    return file.getvalue()
