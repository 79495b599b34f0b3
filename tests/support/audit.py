"""Small inputs for the job, and its tables read back."""

import csv
from decimal import Decimal
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from support.documents import tiff_of

from inkaudit.models.synthetic.cash_letter import CheckItem, cash_letter_bytes, group4
from inkaudit.models.synthetic.checks import draw_check
from inkaudit.models.synthetic.contracts import draw_contract
from inkaudit.models.synthetic.writers import Writer
from inkaudit.transforms import storage

ACCOUNT, OTHER_ACCOUNT = "0071234598", "0069876523"
WRITERS = {ACCOUNT: 11, OTHER_ACCOUNT: 12}


def signature(account, take):
    return Writer(WRITERS[account]).sign(np.random.default_rng(take))


@cache
def check_page(account=ACCOUNT):
    """Signed by that account's holder, or by nobody."""
    return draw_check([signature(account, 1)] if account else [], design=1).pixels


@cache
def front(account=ACCOUNT):
    return group4(check_page(account))


@cache
def contract_page(*accounts):
    return draw_contract([account and signature(account, 2) for account in accounts], design=1)[0].pixels


def image_file(*pages):
    return tiff_of(pages)


def check(serial, **fields):
    return CheckItem(
        **{"account": ACCOUNT, "amount": Decimal("10.00"), "front": front(), "serial": str(serial)} | fields
    )


def put(path, data):
    storage.write_bytes(str(path), data)
    return path


def letter(path, serials, **options):
    return put(path, cash_letter_bytes([check(serial) for serial in serials], **options))


def write_csv(path, *lines):
    with Path(path).open("w", newline="") as file:
        csv.writer(file).writerows(lines)
    return path


def rows(output, table="documents"):
    found = []
    for file in storage.list_files(storage.join(str(output), table)):
        day = file.uri.split("business_date=")[1][:10]
        read = pq.ParquetFile(pa.BufferReader(storage.read_bytes(file.uri))).read().to_pylist()
        found += [row | {"business_date": day} for row in read]
    return found


def contents(output):
    """The tables of judgements, less what differs from one run or place to the next."""

    def settled(row):
        kept = {name: value for name, value in row.items() if name not in ("run_id", "processed_at", "source")}
        kept["signature_id"] = (row.get("signature_id") or "").partition("@")[0]
        return repr(kept)

    tables = ("documents", "signatures", "parties", "evidence")
    return {table: sorted(map(settled, rows(output, table))) for table in tables}
