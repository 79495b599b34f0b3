"""The returns that clerks confirmed, for the bank's return file."""

import datetime as dt

from ...schemas.reviews import RETURN_REASONS
from ...transforms.read.user_csv import csv_bytes
from ..audit_folder import AuditFolder, Row
from ..query import connect, fetch

COLUMNS = (
    *("business_date", "kind", "routing", "account", "serial", "amount", "item", "return_code", "return_reason"),
    *("reviewer", "reviewed_at", "note", "source", "position", "document_id"),
)


def confirmed_returns(folder: AuditFolder, start: dt.date | None = None, end: dt.date | None = None) -> list[Row]:
    """The documents of these business dates whose standing decision is to return them, in the order of deciding."""
    sql = """SELECT * REPLACE (outcome_code AS return_code, strftime(reviewed_at, '%Y-%m-%dT%H:%M:%SZ') AS reviewed_at)
        FROM outcomes WHERE outcome = 'return' AND business_date BETWEEN ? AND ? ORDER BY outcomes.reviewed_at"""
    with connect(folder) as connection:
        rows = fetch(connection, sql, start or dt.date.min, end or dt.date.max)
    return [row | {"return_reason": RETURN_REASONS[row["return_code"]]} for row in rows]


def returns_csv(returns: list[Row]) -> bytes:
    return csv_bytes(COLUMNS, ([row[name] for name in COLUMNS] for row in returns))
