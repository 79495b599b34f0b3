"""The catalogue: an SQLite file that says whose specimen is where.

A specimen's row is never updated. A change closes it (`removed_in`) and adds another (`added_in`), so one file answers
for every version of the store. Only erasure deletes.
"""

import datetime as dt
import sqlite3
import threading
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from typing import Any

from ...schemas.specimens import ALWAYS, Specimen
from .packs import Extent

INK = "ink"
SCHEMA = f"""
CREATE TABLE specimens (
    reference_id TEXT NOT NULL, account TEXT NOT NULL, signer TEXT NOT NULL, image_id TEXT NOT NULL,
    routing TEXT, signer_group TEXT, amount_limit TEXT, facsimile INTEGER NOT NULL,
    valid_from TEXT, valid_to TEXT, revoked_from TEXT,
    added_in INTEGER NOT NULL, removed_in INTEGER
);
CREATE INDEX specimens_by_account ON specimens (account);
CREATE INDEX specimens_by_reference ON specimens (reference_id);
CREATE INDEX specimens_by_image ON specimens (image_id);

-- `content` is '{INK}' for the specimen itself, else the digest of the models whose template this is.
CREATE TABLE extents (
    image_id TEXT NOT NULL, content TEXT NOT NULL,
    pack TEXT NOT NULL, start INTEGER NOT NULL, length INTEGER NOT NULL, digest TEXT NOT NULL,
    PRIMARY KEY (image_id, content)
) WITHOUT ROWID;
CREATE INDEX extents_by_ink ON extents (digest) WHERE content = '{INK}';

-- Packs that an erasure has deleted, or is about to. No later version may name them.
CREATE TABLE discarded (pack TEXT PRIMARY KEY) WITHOUT ROWID;
"""
COLUMNS = (
    "reference_id, account, signer, image_id, routing, signer_group, amount_limit, facsimile, "
    "valid_from, valid_to, revoked_from"
)
IN_VERSION = "added_in <= :version AND (removed_in IS NULL OR removed_in > :version)"


class Catalogue:
    """Read access, as of one version. Threads may share it."""

    _lock = threading.Lock()

    def __init__(self, connection: sqlite3.Connection, version: int) -> None:
        self.connection = connection
        self.version = version

    def query(self, sql: str, **values: object) -> list[Any]:
        with self._lock:
            return self.connection.execute(sql, {"version": self.version, **values}).fetchall()

    def specimens(self, account: str) -> list[Specimen]:
        """The account's specimens, valid or not, in the order of their enrollment."""
        sql = f"SELECT {COLUMNS} FROM specimens WHERE account = :account AND {IN_VERSION} ORDER BY rowid"
        return [_specimen(row) for row in self.query(sql, account=account)]

    def specimens_ever(self, account: str) -> list[Specimen]:
        sql = f"SELECT {COLUMNS} FROM specimens WHERE account = :account"
        return [_specimen(row) for row in self.query(sql, account=account)]

    def is_used(self, image_id: str) -> bool:
        return bool(self.query("SELECT 1 FROM specimens WHERE image_id = :image LIMIT 1", image=image_id))

    def accounts_after(self, account: str, count: int) -> list[str]:
        sql = "SELECT DISTINCT account FROM specimens WHERE account > :account ORDER BY account LIMIT :count"
        return [found for (found,) in self.query(sql, account=account, count=count)]

    def specimen(self, reference_id: str) -> Specimen | None:
        sql = f"SELECT {COLUMNS} FROM specimens WHERE reference_id = :id AND {IN_VERSION} ORDER BY rowid DESC LIMIT 1"
        return next(map(_specimen, self.query(sql, id=reference_id)), None)

    def extent(self, image_id: str, content: str) -> Extent | None:
        sql = "SELECT pack, start, length, digest FROM extents WHERE image_id = :image AND content = :content"
        return next(map(Extent._make, self.query(sql, image=image_id, content=content)), None)

    def image_with_ink(self, digest: str) -> str | None:
        found = self.query(f"SELECT image_id FROM extents WHERE content = '{INK}' AND digest = :digest", digest=digest)
        return found[0][0] if found else None

    def owner(self, image_id: str) -> str | None:
        """The signer whose image this is. One revoked for every date is nobody's."""
        sql = f"SELECT signer FROM specimens WHERE image_id = :image AND revoked_from IS NOT :always AND {IN_VERSION}"
        found = self.query(sql + " LIMIT 1", image=image_id, always=ALWAYS.isoformat())
        return found[0][0] if found else None

    def images_without(self, content: str) -> list[str]:
        sql = "SELECT image_id FROM extents GROUP BY image_id HAVING NOT max(content = :content)"
        return [image_id for (image_id,) in self.query(sql, content=content)]

    def count_images_without(self, content: str) -> int:
        sql = f"SELECT total(content = '{INK}') - total(content = :content) FROM extents"
        return int(self.query(sql, content=content)[0][0])

    def live_bytes(self) -> dict[str, int]:
        return dict(self.query("SELECT pack, sum(length) FROM extents GROUP BY pack"))

    def discarded(self) -> set[str]:
        return {pack for (pack,) in self.query("SELECT pack FROM discarded")}


class Draft(Catalogue):
    """The next version of the catalogue, in a nameless temporary file that even a kill cannot leave behind."""

    def __init__(self, base: Catalogue | None) -> None:
        super().__init__(sqlite3.connect("", isolation_level=None), base.version + 1 if base else 1)
        if base:
            with self._lock:
                base.connection.backup(self.connection)
        else:
            self.connection.executescript(SCHEMA)
        self.connection.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -131072; BEGIN;")
        self._erased = False
        self.changed = False

    def add(self, specimen: Specimen) -> None:
        self.connection.execute(
            f"INSERT INTO specimens ({COLUMNS}, added_in) VALUES ({'?, ' * 11}?)", (*_row(specimen), self.version)
        )
        self.changed = True

    def remove(self, specimen: Specimen) -> None:
        self.connection.execute(
            f"UPDATE specimens SET removed_in = ? WHERE reference_id = ? AND ({COLUMNS}) IS ({'?, ' * 10}?) "
            "AND removed_in IS NULL",
            (self.version, specimen.reference_id, *_row(specimen)),
        )
        self.changed = True

    def change(self, old: Specimen, new: Specimen) -> None:
        self.remove(old)
        self.add(new)

    def place(self, image_id: str, content: str, extent: Extent) -> None:
        self.connection.execute("REPLACE INTO extents VALUES (?, ?, ?, ?, ?, ?)", (image_id, content, *extent))

    def erase(self, reference_ids: Collection[str]) -> None:
        """Delete specimens from every version, and the images that no other specimen uses."""
        self.connection.executemany("DELETE FROM specimens WHERE reference_id = ?", zip(reference_ids))
        self.drop_unused_images()
        self._erased = bool(reference_ids)
        self.changed |= self._erased

    def drop_unused_images(self) -> None:
        self.connection.execute("DELETE FROM extents WHERE image_id NOT IN (SELECT image_id FROM specimens)")

    def extents_in(self, packs: Iterable[str]) -> list[tuple[str, str, Extent]]:
        wanted = set(packs)
        rows = [row for row in self.connection.execute("SELECT * FROM extents") if row[2] in wanted]
        return sorted(((image_id, content, Extent(*extent)) for image_id, content, *extent in rows), key=lambda r: r[2])

    def discard(self, packs: Collection[str]) -> None:
        self.connection.executemany("REPLACE INTO discarded VALUES (?)", zip(packs))
        self.changed |= bool(packs)

    def to_bytes(self) -> bytes:
        self.connection.execute("COMMIT")
        if self._erased:
            # Deleted rows linger in a file's free space until it is rebuilt.
            self.connection.execute("VACUUM")
        return self.connection.serialize()


def _row(specimen: Specimen) -> tuple[object, ...]:
    days = (specimen.valid_from, specimen.valid_to, specimen.revoked_from)
    return (
        *(specimen.reference_id, specimen.account, specimen.signer, specimen.image_id, specimen.routing),
        *(specimen.group, None if specimen.limit is None else str(specimen.limit), specimen.facsimile),
        *(day and day.isoformat() for day in days),
    )


def _specimen(row: Sequence[Any]) -> Specimen:
    reference_id, account, signer, image_id, routing, group, limit, facsimile, *days = row
    limit = None if limit is None else Decimal(limit)
    days = [day and dt.date.fromisoformat(day) for day in days]
    return Specimen(reference_id, account, signer, image_id, routing, group, limit, bool(facsimile), *days)
