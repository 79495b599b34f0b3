"""Packs hold specimens and templates end to end, so that a million accounts are not a million files."""

import hashlib
import secrets
from typing import NamedTuple

from ...schemas.errors import InkauditError
from ...transforms import storage

PACK_BYTES = 4 * 2**20
SUFFIX = ".pack"


class Extent(NamedTuple):
    """Where some bytes lie, and what they must hash to."""

    pack: str
    start: int
    length: int
    digest: str


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def pack_uri(store: str, pack: str) -> str:
    return storage.join(store, "packs", pack + SUFFIX)


def pack_sizes(store: str) -> dict[str, int]:
    files = storage.list_files(storage.join(store, "packs"))
    return {file.uri.rpartition("/")[2].removesuffix(SUFFIX): file.size for file in files if file.uri.endswith(SUFFIX)}


def read_extents(store: str, *extents: Extent) -> list[bytes]:
    """Read and verify. A specimen and its template are usually neighbours, and then cost one request."""
    first, last = extents[0], extents[-1]
    end = last.start + last.length
    if len({extent.pack for extent in extents}) > 1 or end - first.start != sum(extent.length for extent in extents):
        return [data for extent in extents for data in read_extents(store, extent)]
    uri = pack_uri(store, first.pack)
    whole = storage.read_bytes(uri, first.start, end)
    parts = [whole[extent.start - first.start :][: extent.length] for extent in extents]
    if [digest_of(part) for part in parts] != [extent.digest for extent in extents]:
        raise InkauditError(f"The reference store is damaged: {uri} fails its checksum. Restore it from a backup.")
    return parts


class PackWriter:
    """Appends to new packs. They are part of the store only once a committed catalogue names them."""

    def __init__(self, store: str) -> None:
        self.store = store
        self.written: list[str] = []
        self._name = secrets.token_hex(10)
        self._buffer = bytearray()

    def add(self, data: bytes) -> Extent:
        extent = Extent(self._name, len(self._buffer), len(data), digest_of(data))
        self._buffer += data
        if len(self._buffer) >= PACK_BYTES:
            self.flush()
        return extent

    def flush(self) -> None:
        if self._buffer:
            storage.write_bytes(pack_uri(self.store, self._name), bytes(self._buffer), private=True)
            self.written.append(self._name)
            self._name, self._buffer = secrets.token_hex(10), bytearray()
