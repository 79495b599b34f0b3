"""The Cloud Storage side of `storage`: ranged reads, retries, and errors as a local disk would raise them."""

import errno
import io
import os
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from typing import Any, BinaryIO

from google.api_core import exceptions
from google.auth.credentials import AnonymousCredentials
from google.auth.exceptions import GoogleAuthError
from google.cloud.storage import Client
from google.cloud.storage.exceptions import DataCorruption
from google.cloud.storage.retry import DEFAULT_RETRY
from requests import RequestException

# Every call here is safe to repeat: a name is only ever given the same bytes again, or is guarded by a precondition.
RETRY = DEFAULT_RETRY.with_delay(initial=0.2, maximum=20).with_timeout(120)
BLOCK_BYTES = 2 * 2**20
BLOCKS_KEPT = 8

Listed = tuple[str, int, str]  # URI, size, generation


@cache
def _client(process: int, emulator: str | None) -> Client:
    """One client for each process, since connections do not survive a fork."""
    if emulator:
        return Client(project="emulator", credentials=AnonymousCredentials())
    return Client(project=None)


class Objects:
    """The object at a `gs://` URI, or the objects below it."""

    def __init__(self, uri: str) -> None:
        self.uri = uri
        bucket, _, self.name = uri.removeprefix("gs://").partition("/")
        self.root = f"gs://{bucket}/"
        self.prefix = f"{self.name.rstrip('/')}/".lstrip("/")
        with self._as_os_errors():
            self.bucket = _client(os.getpid(), os.environ.get("STORAGE_EMULATOR_HOST")).bucket(bucket)

    def stat(self) -> Listed:
        with self._as_os_errors():
            blob = self.bucket.blob(self.name)
            blob.reload(retry=RETRY)
            return self._listed(blob)

    def exists(self) -> bool:
        with suppress(FileNotFoundError):
            return bool(self._itself() or next(self._list(self.prefix, max_results=1), None))
        return False

    def below(self) -> list[Listed]:
        return self._files(self.prefix)

    def folders(self) -> list[str]:
        with self._as_os_errors():
            listing = self.bucket.list_blobs(prefix=self.prefix, delimiter="/", retry=RETRY)
            return [self.root + prefix.rstrip("/") for page in listing.pages for prefix in page.prefixes]

    def matching(self) -> list[Listed]:
        """This object, else those below it, else those that it matches as a glob."""
        fixed, *wild = re.split(r"[*?[]", self.name, maxsplit=1)
        if (literal := self._itself() or self.below()) or not wild:
            return literal
        pattern = self.uri.rstrip("/").split("/")
        return [file for file in self._files(fixed) if _matches(file[0].split("/"), pattern)]

    def read(self, start: int = 0, end: int | None = None, generation: int | None = None) -> bytes:
        if end is not None and end <= start:
            return b""
        last = None if end is None else end - 1
        with self._as_os_errors(), suppress(exceptions.RequestRangeNotSatisfiable):
            return self.bucket.blob(self.name).download_as_bytes(
                start=start if start or end else None, end=last, if_generation_match=generation, retry=RETRY
            )
        return b""

    def open(self) -> BinaryIO:
        return io.BufferedReader(_Ranges(self), 2**16)

    def write(self, data: bytes) -> None:
        with self._as_os_errors():
            self.bucket.blob(self.name).upload_from_string(data, "application/octet-stream", retry=RETRY)

    def create(self, data: bytes) -> bool:
        blob, token = self.bucket.blob(self.name), secrets.token_hex(16)
        blob.metadata = {"creator": token}
        with self._as_os_errors():
            try:
                blob.upload_from_string(data, "application/octet-stream", if_generation_match=0, retry=RETRY)
            except exceptions.PreconditionFailed:
                # If the answer to our first try was lost, the object in the way is our own.
                found = self.bucket.get_blob(self.name, retry=RETRY)
                return found is not None and (found.metadata or {}).get("creator") == token
        return True

    def delete(self) -> None:
        with suppress(FileNotFoundError), self._as_os_errors():
            self.bucket.blob(self.name).delete(retry=RETRY)

    def _itself(self) -> list[Listed]:
        with suppress(FileNotFoundError):
            return [self.stat()] if self.name and not self.name.endswith("/") else []
        return []

    def _files(self, prefix: str) -> list[Listed]:
        """Names that end in a slash are the console's stand-ins for folders."""
        return [self._listed(blob) for blob in self._list(prefix) if not blob.name.endswith("/")]

    def _listed(self, blob: Any) -> Listed:
        return self.root + blob.name, blob.size, str(blob.generation)

    def _list(self, prefix: str, max_results: int | None = None) -> Iterator[Any]:
        with self._as_os_errors():
            yield from self.bucket.list_blobs(prefix=prefix, max_results=max_results, retry=RETRY)

    @contextmanager
    def _as_os_errors(self) -> Iterator[None]:
        try:
            yield
        except exceptions.NotFound as error:
            raise FileNotFoundError(errno.ENOENT, "No such object or bucket", self.uri) from error
        except exceptions.Forbidden as error:
            raise PermissionError(errno.EACCES, f"Cloud Storage refused access ({error.message})", self.uri) from error
        except (exceptions.GoogleAPIError, GoogleAuthError, RequestException, DataCorruption) as error:
            raise OSError(errno.EIO, f"Cloud Storage failed ({error})", self.uri) from error


class _Ranges(io.RawIOBase):
    """One generation of an object, fetched a block at a time. PDFs and ZIPs jump about, so a few blocks are kept."""

    def __init__(self, objects: Objects) -> None:
        _, self._size, generation = objects.stat()
        self._position = 0
        self._block = lru_cache(BLOCKS_KEPT)(
            lambda number: objects.read(number * BLOCK_BYTES, (number + 1) * BLOCK_BYTES, int(generation))
        )

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError(errno.EINVAL, "Seek before the start of the object")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        number, offset = divmod(self._position, BLOCK_BYTES)
        piece = memoryview(self._block(number))[offset : offset + len(buffer)]
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)


def _matches(parts: Sequence[str], pattern: Sequence[str]) -> bool:
    """As on a disk: `*` stays within a folder, `**` crosses any number, and a matching folder brings all it holds."""
    if not pattern or not parts:
        return not pattern
    if pattern[0] == "**":
        return any(_matches(parts[skipped:], pattern[1:]) for skipped in range(len(parts)))
    return fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:])
