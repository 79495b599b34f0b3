"""The application's two SQLite files, and the folder that holds them."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ...schemas.errors import UsageError
from ...transforms import storage
from ..audit_folder import AuditFolder

FORMAT = 1
BUSY_SECONDS = 30


def state_folder(folder: AuditFolder, state: str | None = None) -> Path:
    """Where users, the queue's index and retrained models are kept: by default beside the tables."""
    location = storage.absolute(state) if state else storage.join(folder.directory, "_review")
    if storage.is_remote(location):
        raise UsageError("Users and the queue's index need a local disk. Give a folder for them as --state.")
    storage.make_folder(location, private=True)
    return Path(location)


class Database:
    """One connection for each use, so that threads and processes share nothing but the file."""

    def __init__(self, path: Path, schema: str) -> None:
        self.path = path
        os.close(os.open(path, os.O_CREAT, 0o600))
        try:
            with self.reading() as connection:
                if (found := connection.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
                    raise UsageError(f"{path} has format {found}, and this release reads {FORMAT}. Upgrade inkaudit.")
                connection.executescript(f"PRAGMA journal_mode = WAL; {schema}; PRAGMA user_version = {FORMAT}")
        except sqlite3.DatabaseError as error:
            raise UsageError(f"{path} cannot be opened: {error}.") from error

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path, timeout=BUSY_SECONDS, isolation_level=None)) as connection:
            connection.row_factory = sqlite3.Row
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction that excludes every other writer from its first statement on."""
        with self.reading() as connection, connection:
            connection.execute("PRAGMA cache_size = -65536")
            connection.execute("BEGIN IMMEDIATE")
            yield connection
