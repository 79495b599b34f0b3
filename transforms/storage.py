"""Files on a local disk or in Cloud Storage, behind one set of functions. A failure is an OSError on both."""

import errno
import glob
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

if TYPE_CHECKING:
    from .gcs import Objects

_TEMPORARY = re.compile(r"\.[0-9a-f]{16}\.partial")


class StoredFile(NamedTuple):
    """`modified` is a stamp that changes when the file is written again."""

    uri: str
    size: int
    modified: str


def is_remote(uri: str) -> bool:
    return uri.startswith("gs://")


def absolute(uri: str) -> str:
    """The one spelling of a path, whatever the working directory.

    A byte that is not UTF-8, as in names from old file servers, is spelt out so that a table can hold the name.
    """
    if is_remote(uri):
        return uri.rstrip("/")
    return os.path.normpath(Path(uri).expanduser().absolute()).encode(errors="backslashreplace").decode()


def join(base: str, *parts: str) -> str:
    return "/".join([base.rstrip("/"), *parts]) if is_remote(base) else str(Path(base, *parts))


def parent(uri: str) -> str:
    return uri.rstrip("/").rpartition("/")[0] if is_remote(uri) else str(Path(uri).parent)


def exists(uri: str) -> bool:
    """Whether there is a file or a folder. In Cloud Storage, a folder exists while something is in it."""
    return _objects(uri).exists() if is_remote(uri) else _path(uri).exists()


def stat(uri: str) -> StoredFile:
    if is_remote(uri):
        return StoredFile(*_objects(uri).stat())
    found = _path(uri).stat()
    return StoredFile(uri, found.st_size, str(found.st_mtime_ns))


def size_of(uri: str) -> int:
    return stat(uri).size


def list_files(folder: str) -> list[StoredFile]:
    """Every file below a folder, sorted, but for those still being written. An absent folder has none."""
    if is_remote(folder):
        return sorted(StoredFile(*found) for found in _objects(folder).below())
    return sorted(_walk(_path(folder), frozenset())) if _path(folder).is_dir() else []


def list_folders(folder: str) -> list[str]:
    """The folders directly in a folder, sorted."""
    if is_remote(folder):
        return sorted(_objects(folder).folders())
    return sorted(str(child) for child in _path(folder).iterdir() if child.is_dir()) if _path(folder).is_dir() else []


def expand(pattern: str) -> list[StoredFile]:
    """The files meant by a file, a folder or a glob. A name that exists is taken literally, brackets and all."""
    if is_remote(pattern):
        return sorted(StoredFile(*found) for found in _objects(pattern).matching())
    matches = [pattern] if os.path.lexists(pattern) else glob.glob(pattern, recursive=True)  # noqa: PTH207
    return sorted({file for match in matches for file in _walk(Path(match), frozenset())})


def open_binary(uri: str) -> BinaryIO:
    """Open a file to read and seek in. From Cloud Storage, only the ranges that are read are fetched."""
    return _objects(uri).open() if is_remote(uri) else _path(uri).open("rb")


def read_bytes(uri: str, start: int = 0, end: int | None = None) -> bytes:
    """The bytes from `start` up to, and not including, `end`."""
    if is_remote(uri):
        return _objects(uri).read(start, end)
    with _path(uri).open("rb") as file:
        file.seek(start)
        return file.read(-1 if end is None else max(0, end - start))


def write_bytes(uri: str, data: bytes, private: bool = False) -> None:
    """Write or replace a file, so that a reader sees all of it or none, even after a power cut.

    A `private` local file, and each folder made for it, is for its owner only. A bucket's own policy rules there.
    """
    if is_remote(uri):
        _objects(uri).write(data)
        return
    with _staged(_path(uri), data, private) as staged:
        staged.replace(_path(uri))


def create(uri: str, data: bytes, private: bool = False) -> bool:
    """Like `write_bytes`, unless the file exists. Of several callers at once, exactly one gets True."""
    if is_remote(uri):
        return _objects(uri).create(data)
    with _staged(_path(uri), data, private) as staged:
        try:
            os.link(staged, _path(uri))
        except FileExistsError:
            return False
    return True


def delete(uri: str) -> None:
    """Remove a file, if it is there."""
    if is_remote(uri):
        _objects(uri).delete()
    else:
        _path(uri).unlink(missing_ok=True)


def delete_unfinished(folder: str) -> None:
    """Remove what killed writers left below a folder. A writer still at work there fails, and can be run again."""
    if not is_remote(folder):
        for path in _path(folder).rglob(".*.partial"):
            if _TEMPORARY.fullmatch(path.name):
                path.unlink(missing_ok=True)


def make_folder(uri: str, private: bool = False) -> None:
    """Make a folder and its missing parents. Cloud Storage needs none."""
    folder = _path(uri)
    if is_remote(uri) or folder.is_dir():
        return
    make_folder(str(folder.parent), private)
    folder.mkdir(0o700 if private else 0o777, exist_ok=True)
    _sync_folder(folder.parent)


def is_fault(error: BaseException) -> bool:
    """Whether storage failed, so that another try may work, as against a file's content being bad.

    Decoders raise OSError too: without a number, or with that of a seek to an impossible place.
    """
    return isinstance(error, OSError) and error.errno not in (None, errno.EINVAL, errno.EOVERFLOW)


def _path(uri: str) -> Path:
    """Undoes what `absolute` spelt out."""
    return Path(re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda spelt: chr(int(spelt[1], 16)), uri))


def _objects(uri: str) -> "Objects":
    from .gcs import Objects  # Google's client is slow to import.

    return Objects(uri)


def _walk(path: Path, above: frozenset[Path]) -> Iterator[StoredFile]:
    """Links are followed, but not in circles. A broken link is listed, so that its reader can report it."""
    if not path.is_dir():
        if not _TEMPORARY.fullmatch(path.name):
            yield _listed(path)
    elif (real := path.resolve()) not in above:
        for child in path.iterdir():
            yield from _walk(child, above | {real})


def _listed(path: Path) -> StoredFile:
    try:
        return stat(str(path))
    except FileNotFoundError:
        return StoredFile(str(path), 0, "")


@contextmanager
def _staged(target: Path, data: bytes, private: bool) -> Iterator[Path]:
    """A complete copy on disk beside `target`, under a name that no listing and no `*.parquet` finds."""
    make_folder(str(target.parent), private)
    staged = target.with_name(f".{secrets.token_hex(8)}.partial")
    mode = 0o600 if private else 0o666
    try:
        with open(staged, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield staged
    finally:
        staged.unlink(missing_ok=True)
    _sync_folder(target.parent)


def _sync_folder(folder: Path) -> None:
    """Make a new name durable. Windows cannot open a folder."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
