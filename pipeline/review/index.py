"""An index of the tables, so that the queue never scans them. It holds nothing that they do not, and can be deleted."""

import datetime as dt
import sqlite3
import threading
from collections.abc import Sequence
from pathlib import Path

from ...schemas.tables import PARTITION
from ..audit_folder import AuditFolder, Row, unit_of
from ..query import AMOUNT_AT_RISK, RISK, fetch, open_engine, plain_errors, scan
from ..workers import Progress, batches, no_progress
from .database import Database

FILES_PER_STEP = {"documents": 10, "reviews": 500}

# Each order's index also holds the columns that are filtered on, so that a rare filter reads the index alone.
SCHEMA = """
CREATE TABLE IF NOT EXISTS files (id INTEGER PRIMARY KEY, tab TEXT NOT NULL, unit TEXT NOT NULL, UNIQUE (tab, unit));
CREATE TABLE IF NOT EXISTS items (
    document_id TEXT NOT NULL UNIQUE, run_id TEXT NOT NULL, file INTEGER NOT NULL, day TEXT NOT NULL, kind TEXT,
    account TEXT, label TEXT, cents INTEGER, decision TEXT NOT NULL, reason TEXT NOT NULL, score REAL,
    risk REAL NOT NULL, at_risk REAL, status TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS by_at_risk ON items (status, at_risk, risk, cents, reason, kind, day);
CREATE INDEX IF NOT EXISTS by_amount ON items (status, cents, risk, reason, kind, day);
CREATE INDEX IF NOT EXISTS by_risk ON items (status, risk, cents, reason, kind, day);
CREATE INDEX IF NOT EXISTS by_account ON items (account);
CREATE TABLE IF NOT EXISTS reviews (
    document_id TEXT NOT NULL, revision INTEGER NOT NULL, file INTEGER NOT NULL, action TEXT NOT NULL,
    reviewer TEXT NOT NULL, reviewed_at TEXT NOT NULL, PRIMARY KEY (document_id, revision)
);
CREATE TABLE IF NOT EXISTS holds (document_id TEXT PRIMARY KEY, holder TEXT NOT NULL, ends REAL NOT NULL)
"""
STATUS = """coalesce(
    (SELECT nullif(action, 'reopen') FROM reviews WHERE reviews.document_id = {document_id} ORDER BY revision DESC),
    iif({decision} = 'accept', 'accepted', 'pending')
)"""
ITEM_COLUMNS = f"""document_id, run_id, business_date::TEXT, kind, account,
    coalesce(serial, item, parse_filename(coalesce(member, source))),
    (amount::DECIMAL(22, 2) * 100)::BIGINT, decision, reason, score, {RISK}, {AMOUNT_AT_RISK}::DOUBLE, filename"""
ADD_ITEM = f"""
REPLACE INTO items SELECT ?1, ?2, ?13, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12,
    {STATUS.format(document_id="?1", decision="?8")}
WHERE NOT EXISTS (SELECT 1 FROM items WHERE document_id = ?1 AND run_id > ?2)
"""
SET_STATUS = f"UPDATE items SET status = {STATUS.format(document_id='?1', decision='decision')} WHERE document_id = ?1"


class Index(Database):
    """Each document's latest judgement and status, for the business dates from `start` on."""

    def __init__(self, folder: AuditFolder, state: Path, start: dt.date | None = None) -> None:
        super().__init__(state / "index.sqlite", SCHEMA)
        self.folder, self.start = folder, start
        self.synced_at: dt.datetime | None = None
        self._syncing = threading.Lock()

    @plain_errors()
    def sync(self, progress: Progress = no_progress) -> None:
        """Take in the files that are new, a few at a time so that no clerk waits, and forget those that are gone."""
        with self._syncing:
            self.folder.reload_runs()
            # Reviews first, so that a decided item is never in the queue, not even for a moment.
            steps = [(table, uris) for table in ("reviews", "documents") for uris in self._steps(table)]
            for done, (table, uris) in enumerate(steps, 1):
                (self._add_reviews if table == "reviews" else self._add_documents)(uris)
                progress(done, len(steps))
            self.synced_at = dt.datetime.now(dt.UTC)

    def _steps(self, table: str) -> list[Sequence[str]]:
        with self.reading() as connection:
            known = dict(connection.execute("SELECT unit, id FROM files WHERE tab = ?", (table,)).fetchall())
        first = f"{PARTITION}={self.start}" if self.start and table == "documents" else ""
        present = {unit: uri for uri in self.folder.files(table) if (unit := unit_of(uri)) >= first}
        if gone := [known[unit] for unit in known.keys() - present.keys()]:
            self._forget(table, gone)
        return list(batches([uri for unit, uri in present.items() if unit not in known], FILES_PER_STEP[table]))

    def _forget(self, table: str, files: list[int]) -> None:
        listed = f"({', '.join(map(str, files))})"
        with self.writing() as connection:
            sql = (
                f"DELETE FROM {'items' if table == 'documents' else table} WHERE file IN {listed} RETURNING document_id"
            )
            connection.executemany(SET_STATUS, map(tuple, connection.execute(sql).fetchall()))
            connection.execute(f"DELETE FROM files WHERE id IN {listed}")

    def _add_documents(self, uris: Sequence[str]) -> None:
        with open_engine() as engine:
            rows = engine.sql(f"SELECT {ITEM_COLUMNS} FROM ({scan(engine, 'documents', uris)})").fetchall()
        with self.writing() as connection:
            ids = {uri: _file_id(connection, "documents", uri) for uri in uris}
            connection.executemany(ADD_ITEM, ((*row[:-1], ids[row[-1]]) for row in rows))

    def _add_reviews(self, uris: Sequence[str]) -> None:
        with open_engine() as engine:
            rows = fetch(engine, scan(engine, "reviews", uris))
        with self.writing() as connection:
            for row in rows:
                note_review(connection, row, row["filename"])


def note_review(connection: sqlite3.Connection, review: Row, uri: str) -> None:
    values = review | {"file": _file_id(connection, "reviews", uri), "reviewed_at": review["reviewed_at"].isoformat()}
    connection.execute(
        "REPLACE INTO reviews VALUES (:document_id, :revision, :file, :action, :reviewer, :reviewed_at)", values
    )
    connection.execute(SET_STATUS, (review["document_id"],))


def _file_id(connection: sqlite3.Connection, table: str, uri: str) -> int:
    connection.execute("INSERT OR IGNORE INTO files (tab, unit) VALUES (?, ?)", (table, unit_of(uri)))
    return connection.execute("SELECT id FROM files WHERE tab = ? AND unit = ?", (table, unit_of(uri))).fetchone()[0]
