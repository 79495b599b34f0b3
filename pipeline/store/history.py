"""The store's versions: finding the newest, and committing the next without a lock.

A writer puts down its packs and catalogue under names of its own, then creates `versions/N.json`. Only one can create
it; the others make their change again on top of the winner's. A writer killed before that point has changed nothing.
"""

import datetime as dt
import hashlib
import random
import re
import secrets
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Callable, Generator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, Field, ValidationError

from ...schemas.errors import InkauditError, UsageError
from ...transforms import storage
from .catalogue import Catalogue, Draft

FORMAT = 1
VERSION_FILE = re.compile(r"/versions/(\d{10})\.json$")
CATALOGUE_FILE = re.compile(r"(\d{10})-[0-9a-f]{16}\.sqlite$")
Outcome = TypeVar("Outcome")


class Stamp(BaseModel):
    """The one field that every format of a version file will have."""

    format: int = FORMAT


class Version(Stamp):
    number: int
    action: str
    committed_at: dt.datetime
    catalogue: str = Field(pattern="^" + CATALOGUE_FILE.pattern)
    sha256: str


def _version_uri(store: str, number: int) -> str:
    return storage.join(store, "versions", f"{number:010}.json")


def _catalogue_uri(store: str, version: Version) -> str:
    return storage.join(store, "catalogues", version.catalogue)


def newest_number(store: str) -> int:
    """0 if there is no store."""
    files = storage.list_files(storage.join(store, "versions"))
    return max((int(found[1]) for file in files if (found := VERSION_FILE.search(file.uri))), default=0)


def read_version(store: str, number: int) -> Version:
    uri = _version_uri(store, number)
    try:
        data = storage.read_bytes(uri)
        if (written := Stamp.model_validate_json(data).format) > FORMAT:
            raise UsageError(f"The reference store {store} has format {written}, which needs a newer inkaudit.")
        return Version.model_validate_json(data)
    except FileNotFoundError:
        raise UsageError(f"The reference store {store} has no version {number}.") from None
    except ValidationError as error:
        raise _damaged(f"{uri} is not a version file") from error


def _damaged(cause: str) -> InkauditError:
    return InkauditError(f"The reference store is damaged: {cause}. Restore it from a backup.")


def open_catalogue(store: str, version: int | None = None, verify: bool = False) -> Catalogue:
    """Open the newest catalogue, to answer as of `version`."""
    while True:
        newest = read_version(store, newest_number(store))
        uri = _catalogue_uri(store, newest)
        try:
            if verify:
                _verify(uri, newest.sha256)
            return Catalogue(_connect(uri), version or newest.number)
        except (FileNotFoundError, sqlite3.DatabaseError) as error:
            # A commit deletes the catalogue that it supersedes.
            if newest_number(store) == newest.number:
                raise _damaged(f"{uri} cannot be opened ({error})") from error


def _verify(uri: str, sha256: str) -> None:
    digest = hashlib.sha256()
    with storage.open_binary(uri) as file:
        while chunk := file.read(2**23):
            digest.update(chunk)
    if digest.hexdigest() != sha256:
        raise _damaged(f"{uri} fails its checksum")


@lru_cache(maxsize=2)
def _connect(uri: str) -> sqlite3.Connection:
    if not storage.is_remote(uri):
        return _connect_file(Path(uri))
    # The open connection outlives the copy's name, so that no copy is left on a worker's disk.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copy = Path(folder) / "catalogue.sqlite"
        with storage.open_binary(uri) as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target, 2**23)
        return _connect_file(copy)


def _connect_file(path: Path) -> sqlite3.Connection:
    path.open("rb").close()  # SQLite would not say whether the file is missing or forbidden
    connection = sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1&mode=ro", uri=True, check_same_thread=False)
    connection.execute("SELECT 1 FROM specimens LIMIT 1").fetchall()
    return connection


def commit(store: str, action: str, edit: Callable[[Draft], Outcome]) -> tuple[Outcome, int]:
    """Apply `edit` to the newest version, again if another writer gets in first. Return its outcome and the version."""
    patience = 0.05
    while True:
        with _next_draft(store) as draft:
            outcome = edit(draft)
            if not draft.changed:
                return outcome, draft.version - 1
            if _publish(store, action, draft):
                return outcome, draft.version
        time.sleep(random.uniform(0, patience))
        patience = min(2 * patience, 2.0)


@contextmanager
def _next_draft(store: str) -> Generator[Draft]:
    base = open_catalogue(store, verify=True) if newest_number(store) else None
    try:
        draft = Draft(base)
        with closing(draft.connection):
            yield draft
    except sqlite3.OperationalError as error:
        raise InkauditError(f"The store is unchanged: its working copy in $TMPDIR failed ({error}).") from error


def _publish(store: str, action: str, draft: Draft) -> bool:
    data = draft.to_bytes()
    version = Version(
        number=draft.version,
        action=action,
        committed_at=dt.datetime.now(dt.UTC),
        catalogue=f"{draft.version:010}-{secrets.token_hex(8)}.sqlite",
        sha256=hashlib.sha256(data).hexdigest(),
    )
    storage.write_bytes(_catalogue_uri(store, version), data, private=True)
    storage.create(_version_uri(store, version.number), version.model_dump_json(indent=2).encode(), private=True)
    # The file says who won: a request that succeeded and was then retried is told that it lost.
    winner = read_version(store, version.number)
    delete_superseded(store, winner)
    return winner == version


def delete_superseded(store: str, version: Version) -> None:
    """Delete the catalogues that can never again be the newest."""
    for file in storage.list_files(storage.join(store, "catalogues")):
        found = CATALOGUE_FILE.search(file.uri)
        if found and int(found[1]) <= version.number and found[0] != version.catalogue:
            storage.delete(file.uri)
