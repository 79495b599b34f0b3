"""The queue: which item comes next, and who has which in hand."""

import json
import sqlite3
import time
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from ...schemas.manifest import Account, Amount, Day
from ...schemas.records import Kind
from ...schemas.verdicts import Reason
from ...transforms import storage
from ..audit_folder import Case, Row, read_rows
from .index import Index

HOLD_SECONDS = 300
ORDERS = {"at_risk": "at_risk DESC, risk DESC", "amount": "cents DESC, risk DESC", "risk": "risk DESC, cents DESC"}
CONDITIONS = {
    "status": "status = :status",
    "reason": "reason = :reason",
    "kind": "kind = :kind",
    "account": "account = :account",
    "least": "cents >= :least",
    "most": "cents <= :most",
    "start": "day >= :start",
    "end": "day <= :end",
}


class Filters(BaseModel, frozen=True):
    """`accepted` is what the machine accepted and no clerk has touched; the other statuses are outcomes."""

    status: Literal["pending", "escalate", "pay", "return", "accepted"] = "pending"
    order: Literal["at_risk", "amount", "risk"] = "at_risk"
    reason: Reason | None = None
    kind: Kind | None = None
    account: Account | None = None
    least: Amount | None = None
    most: Amount | None = None
    start: Day | None = None
    end: Day | None = None

    def sql(self) -> tuple[str, dict[str, Any]]:
        """What follows FROM, and its parameters."""
        given = self.model_dump(exclude_none=True, exclude={"order"})
        values = {name: int(value * 100) if isinstance(value, Decimal) else str(value) for name, value in given.items()}
        index = "account" if self.account else self.order
        return f"items INDEXED BY by_{index} WHERE {' AND '.join(CONDITIONS[name] for name in given)}", values


class Tally(NamedTuple):
    documents: int
    amount: Decimal


class Item(NamedTuple):
    """A document as a clerk meets it. `reviews` are oldest first, and `held_by` is another clerk who has it open."""

    case: Case
    status: str
    reviews: list[Row]
    held_by: str | None

    @property
    def revision(self) -> int:
        return self.reviews[-1]["revision"] if self.reviews else 0


def listing(index: Index, filters: Filters, skip: int, most: int) -> list[Row]:
    source, values = filters.sql()
    # The inner query runs on the index alone, so only one page of rows is fetched.
    sql = f"""SELECT items.*, holder FROM items LEFT JOIN holds ON holds.document_id = items.document_id AND ends > :now
        WHERE items.rowid IN (SELECT rowid FROM {source} ORDER BY {ORDERS[filters.order]} LIMIT :limit OFFSET :skip)
        ORDER BY {ORDERS[filters.order]}"""
    with index.reading() as connection:
        rows = connection.execute(sql, values | {"now": time.time(), "limit": most, "skip": skip}).fetchall()
    return [dict(row) | {"amount": None if row["cents"] is None else Decimal(row["cents"]) / 100} for row in rows]


def tally(index: Index, filters: Filters) -> Tally:
    source, values = filters.sql()
    with index.reading() as connection:
        count, cents = connection.execute(f"SELECT count(*), total(cents) FROM {source}", values).fetchone()
    return Tally(count, Decimal(cents) / 100)


def count_up_to(index: Index, filters: Filters, enough: int) -> int:
    source, values = filters.sql()
    with index.reading() as connection:
        return connection.execute(f"SELECT count(*) FROM (SELECT 1 FROM {source} LIMIT {enough})", values).fetchone()[0]


def take_next(index: Index, clerk: str, filters: Filters, seen: Sequence[str]) -> str | None:
    """Hold the first item that no other clerk holds. Of the clerk's own, only the last of `seen` stays held."""
    source, values = filters.sql()
    sql = f"""SELECT document_id FROM {source} AND document_id NOT IN (SELECT value FROM json_each(:seen))
        AND document_id NOT IN (SELECT document_id FROM holds) ORDER BY {ORDERS[filters.order]} LIMIT 1"""
    with index.writing() as connection:
        freed = "DELETE FROM holds WHERE ends <= ? OR (holder = ? AND document_id IS NOT ?)"
        connection.execute(freed, (time.time(), clerk, seen[-1] if seen else None))
        row = connection.execute(sql, values | {"seen": json.dumps(list(seen))}).fetchone()
        if row:
            try_to_hold(connection, clerk, row[0])
    return row and row[0]


def try_to_hold(connection: sqlite3.Connection, clerk: str, document_id: str) -> str | None:
    """Take or renew a hold. Returns the other clerk who has the item, if there is one."""
    now = time.time()
    connection.execute(
        "DELETE FROM holds WHERE document_id = ? AND (holder = ? OR ends <= ?)", (document_id, clerk, now)
    )
    connection.execute("INSERT OR IGNORE INTO holds VALUES (?, ?, ?)", (document_id, clerk, now + HOLD_SECONDS))
    [holder] = connection.execute("SELECT holder FROM holds WHERE document_id = ?", (document_id,)).fetchone()
    return None if holder == clerk else holder


def release(index: Index, clerk: str) -> None:
    with index.writing() as connection:
        connection.execute("DELETE FROM holds WHERE holder = ?", (clerk,))


def open_item(index: Index, clerk: str, document_id: str) -> Item | None:
    """Read an item from the tables, and hold it for the clerk unless another does."""
    with index.writing() as connection:
        row = indexed(connection, document_id)
        if row is None:
            return None
        held_by, reviews = try_to_hold(connection, clerk, document_id), review_files(index, connection, document_id)
    history = [review for uri in reviews for review in read_rows(uri, "reviews")]
    return Item(index.folder.case(row["unit"], document_id), row["status"], history, held_by)


def indexed(connection: sqlite3.Connection, document_id: str) -> sqlite3.Row | None:
    sql = "SELECT items.*, unit FROM items JOIN files ON files.id = file WHERE document_id = ?"
    return connection.execute(sql, (document_id,)).fetchone()


def review_files(index: Index, connection: sqlite3.Connection, document_id: str) -> list[str]:
    sql = "SELECT unit FROM reviews JOIN files ON files.id = file WHERE document_id = ? ORDER BY revision"
    return [storage.join(index.folder.directory, "reviews", unit) for [unit] in connection.execute(sql, (document_id,))]
