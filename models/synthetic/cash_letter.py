"""Write checks as an X9.100-187 image cash letter, for the demo, tests and benchmarks."""

import datetime
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import BinaryIO

from PIL import Image, TiffImagePlugin

from ...schemas.records import Grey

EXAMPLE_ROUTING = "123456780"
EXAMPLE_DAY = datetime.date(2027, 1, 4)
CHECKS_IN_BUNDLE = 300
DPI = 200


@dataclass(frozen=True, slots=True)
class CheckItem:
    """One check. Its sides are image files; its `sequence` is by default its place in the file."""

    account: str
    amount: Decimal
    front: bytes | None
    back: bytes | None = None
    serial: str = ""
    routing: str = EXAMPLE_ROUTING
    sequence: int | None = None


def group4(page: Grey) -> bytes:
    """A page as banks exchange it: bitonal at 200 dpi, white as zero, Group 4 in one strip."""
    out = io.BytesIO()
    Image.fromarray(page < 128).save(out, "TIFF", compression="group4", dpi=(DPI, DPI), strip_size=2**31 - 1)
    tiff = bytearray(out.getvalue())
    # Ink was written as ones. Asking Pillow for white-as-zero would take a Python loop over every pixel.
    directory = int.from_bytes(tiff[4:8], "little")
    for entry in range(directory + 2, directory + 2 + 12 * tiff[directory], 12):
        if int.from_bytes(tiff[entry : entry + 2], "little") == TiffImagePlugin.PHOTOMETRIC_INTERPRETATION:
            tiff[entry + 8] = 0
    return bytes(tiff)


def cash_letter_bytes(
    items: Iterable[CheckItem], business_date: datetime.date = EXAMPLE_DAY, encoding: str = "cp037"
) -> bytes:
    out = io.BytesIO()
    write_cash_letter(out, items, business_date, encoding)
    return out.getvalue()


def write_cash_letter(
    file: BinaryIO, items: Iterable[CheckItem], business_date: datetime.date = EXAMPLE_DAY, encoding: str = "cp037"
) -> None:
    """Write a bundle at a time, each record after its length."""
    for text, image in cash_letter_records(items, business_date):
        record = text.encode(encoding) + image
        file.write(len(record).to_bytes(4, "big") + record)


def cash_letter_records(
    items: Iterable[CheckItem], business_date: datetime.date = EXAMPLE_DAY
) -> Iterator[tuple[str, bytes]]:
    """Each record's text, and the image that follows it, if any."""
    day, banks = f"{business_date:%Y%m%d}", EXAMPLE_ROUTING * 2
    yield _fixed("01", "30", "T", banks, day, "2200", "N", "Example Bank".ljust(18) * 2)
    yield _fixed("10", "01", banks, day, day, "2200", "I", "G", "00000001")
    numbered = enumerate(items, 1)
    bundles = checks = cents = images = 0
    while bundle := list(islice(numbered, CHECKS_IN_BUNDLE)):
        bundles += 1
        yield _fixed("20", "01", banks, day, day, f"{bundles:010}", f"{bundles % 10_000:04}")
        for position, item in bundle:
            yield from _check_records(item, position, day)
        bundle_cents = sum(int(item.amount * 100) for _, item in bundle)
        bundle_images = sum(side is not None for _, item in bundle for side in (item.front, item.back))
        yield _fixed("70", f"{len(bundle):04}", f"{bundle_cents:012}" * 2, f"{bundle_images:05}")
        checks, cents, images = checks + len(bundle), cents + bundle_cents, images + bundle_images
    yield _fixed("90", f"{bundles:06}", f"{checks:08}", f"{cents:014}", f"{images:09}", "Example Bank")
    records = 4 + 2 * bundles + checks + 2 * images
    yield _fixed("99", "000001", f"{records:08}", f"{checks:08}", f"{cents:016}")


def _check_records(item: CheckItem, position: int, day: str) -> Iterator[tuple[str, bytes]]:
    sequence = f"{position if item.sequence is None else item.sequence:015}"
    on_us = f"{item.account}/{item.serial}"
    # Business checks carry their number in the auxiliary field, which leaves room for a long account.
    auxiliary, on_us = ("", on_us) if len(on_us) <= 20 else (item.serial, f"{item.account}/")
    cents = f"{int(item.amount * 100):010}"
    if len(on_us) > 20 or len(auxiliary) > 15 or len(cents) > 10:
        raise ValueError(f"The account, serial or amount of check {position} does not fit its X9 field.")
    yield _fixed("25", auxiliary.rjust(15), " ", item.routing, on_us.rjust(20), cents, sequence, "G", " 1", "U", "00")
    for side, image in (("0", item.front), ("1", item.back)):
        if image is not None:
            length = f"{len(image):07}"
            yield _fixed("50", "1", EXAMPLE_ROUTING, day, "00", "00", length, side, "00", "0")
            preamble = f"52{EXAMPLE_ROUTING}{day}  {sequence}".ljust(84) + "0".ljust(17)
            yield preamble + "0000" + "00000" + length, image


def _fixed(*fields: str) -> tuple[str, bytes]:
    return "".join(fields).ljust(80), b""
