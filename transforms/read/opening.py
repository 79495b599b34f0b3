"""Open a source, be it a file or a member of a ZIP archive, and keep bad content apart from failing storage."""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import BinaryIO, cast

from ...schemas.errors import InkauditError, UnreadableError
from ...schemas.sources import Source
from .. import storage

# These stay so however often they are tried, unlike a storage fault.
NOT_THERE = (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError)


@contextmanager
def opening() -> Iterator[None]:
    try:
        yield
    except NOT_THERE as error:
        raise UnreadableError(f"The file cannot be opened: {error.strerror}.") from error


@contextmanager
def decoding(subject: str) -> Iterator[None]:
    """Whatever a decoder raises on bad content becomes an UnreadableError. A storage fault stays what it is."""
    try:
        yield
    except Exception as error:
        if isinstance(error, InkauditError | MemoryError) or storage.is_fault(error):
            raise
        raise UnreadableError(f"{subject} is damaged: {str(error).rstrip('.') or type(error).__name__}.") from error


@contextmanager
def open_source(source: Source, in_order: bool = False) -> Iterator[BinaryIO]:
    """A seekable file. A member of an archive is unpacked first, unless it will only be read `in_order`."""
    if source.member is None:
        with _open_file(source.uri) as file:
            yield file
    elif in_order:
        with _open_member(source.uri, source.member) as member:
            yield member
    else:
        with _open_member(source.uri, source.member) as member, on_disk(member) as copy:
            yield copy


@contextmanager
def on_disk(file: BinaryIO) -> Iterator[BinaryIO]:
    """A copy in a temporary file that has no name, and so cannot be read by others or left behind."""
    with tempfile.TemporaryFile() as copy:
        file.seek(0)
        with decoding("The archive"):
            shutil.copyfileobj(file, copy)
        copy.seek(0)
        yield cast(BinaryIO, copy)


def open_archive(uri: str) -> zipfile.ZipFile:
    """The latest archive stays open, or each of its members would have its whole directory read again."""
    return _archive(storage.stat(uri), os.getpid())


@lru_cache(maxsize=1)
def _archive(file: storage.StoredFile, process: int) -> zipfile.ZipFile:
    with decoding("The archive"):
        return zipfile.ZipFile(storage.open_binary(file.uri))


def _open_file(uri: str) -> BinaryIO:
    with opening():
        return storage.open_binary(uri)


def _open_member(uri: str, member: str) -> BinaryIO:
    with opening(), decoding("The archive"):
        archive = open_archive(uri)
        if archive.getinfo(member).flag_bits & 1:
            raise UnreadableError("The archive needs a password. Unpack it first.")
        return cast(BinaryIO, archive.open(member))
