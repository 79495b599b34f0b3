"""Add a clerk's decision to the `reviews` table.

A decision is one new file, named by its document and revision and created only if that name is free. So none is ever
overwritten, and of two clerks who saw the same revision exactly one succeeds, even from different servers.
"""

import datetime as dt
import sqlite3
from typing import Annotated, Self

import pyarrow as pa
from pydantic import BaseModel, Field, StringConstraints, model_validator

from ...schemas.errors import InkauditError
from ...schemas.reviews import RETURN_REASONS, REVIEWS, Action
from ...transforms import storage
from ...transforms.write import parquet_bytes, table_path
from ..audit_folder import Row, read_rows
from ..report.words import OUTCOMES
from .index import Index, note_review
from .queue import indexed, try_to_hold
from .staff import User

LONGEST_NOTE = 2000


class ConflictError(InkauditError):
    """The item is no longer as the clerk saw it, so nothing was recorded."""


class Decision(BaseModel, frozen=True):
    """`run_id` and `revision` say what the clerk was looking at."""

    action: Action
    run_id: str
    revision: Annotated[int, Field(ge=0)]
    return_code: str | None = None
    note: Annotated[str, StringConstraints(strip_whitespace=True, max_length=LONGEST_NOTE)] = ""

    @model_validator(mode="after")
    def _return_has_code(self) -> Self:
        if self.action == "return" and self.return_code not in RETURN_REASONS:
            raise ValueError(f"a return needs one of the codes {', '.join(RETURN_REASONS)}")
        return self


def record(index: Index, user: User, document_id: str, decision: Decision, crop: Row | None = None) -> Row:
    """Write the decision and return its row, or raise ConflictError."""
    review = {
        **(crop or {}),
        "document_id": document_id,
        "run_id": decision.run_id,
        "revision": decision.revision + 1,
        "action": decision.action,
        "return_code": decision.return_code if decision.action == "return" else None,
        "note": decision.note or None,
        "reviewer": user.name,
        "reviewed_at": dt.datetime.now(dt.UTC),
    }
    data = parquet_bytes(pa.Table.from_pylist([review], REVIEWS))
    with index.writing() as connection:
        day = _day_if_undisturbed(connection, user, document_id, decision)
        uri = table_path(index.folder.directory, "reviews", day, f"{document_id}-{review['revision']}")
        created = storage.create(uri, data)
        standing = review if created else read_rows(uri, "reviews")[0]
        note_review(connection, standing, uri)
        connection.execute("DELETE FROM holds WHERE document_id = ?", (document_id,))
    if not created:
        raise _decided_meanwhile(standing)
    return review


def may_change(user: User, last: Row | sqlite3.Row | None) -> bool:
    """Paying or returning is final, but for the clerk who did it and for administrators."""
    return not last or last["action"] not in ("pay", "return") or last["reviewer"] == user.name or user.is_administrator


def _day_if_undisturbed(connection: sqlite3.Connection, user: User, document_id: str, decision: Decision) -> dt.date:
    item = indexed(connection, document_id)
    if item is None or item["run_id"] != decision.run_id:
        raise ConflictError("Not recorded: the document was judged again or removed meanwhile.")
    sql = "SELECT * FROM reviews WHERE document_id = ? ORDER BY revision DESC"
    last = connection.execute(sql, (document_id,)).fetchone()
    if last and last["revision"] != decision.revision:
        raise _decided_meanwhile(last)
    if not last and (decision.revision or decision.action == "reopen"):
        raise ConflictError("Not recorded: the document has no earlier decision.")
    if holder := try_to_hold(connection, user.name, document_id):
        raise ConflictError(f"Not recorded: {holder} has this item open.")
    if not may_change(user, last):
        raise ConflictError(f"Not recorded: only {last['reviewer']} or an administrator can change this decision.")
    return dt.date.fromisoformat(item["day"])


def _decided_meanwhile(review: Row | sqlite3.Row) -> ConflictError:
    return ConflictError(f"Not recorded: {review['reviewer']} has {OUTCOMES[review['action']].lower()} it meanwhile.")
