"""Look a file over for the planner: its hash, its format, and how it can be divided. No image is decoded."""

import hashlib
import re
import zipfile
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, BinaryIO

from ...schemas.errors import UnreadableError
from ...schemas.sources import Format, Source, Survey
from .. import storage
from . import limits
from .formats import HEAD_BYTES, require_format, size_limit, sniff
from .opening import decoding, open_archive, open_source, opening
from .x9_index import index_cash_letter
from .x9_records import detect_framing

# What operating systems leave in folders, and what travels beside a batch without being a document.
STRAY = re.compile(
    r"(^|[/\\!])(thumbs\.db|ehthumbs\.db|\.[^/\\]*|~\$[^/\\]*|_success|readme|licen[cs]e)$"
    r"|\.(txt|md|rst|log|csv|tsv|xlsx?|json|xml|toml|ya?ml|ini|lnk|md5|sha\d*|ack|done|ok)$",
    re.I,
)
OFFICE_PARTS = {"[Content_Types].xml", "META-INF/manifest.xml"}


def survey(source: Source, passwords: Sequence[str] = ()) -> list[Survey]:
    """One survey for a file, or one for each member of an archive. Only a storage fault raises."""
    return [survey_one(member, passwords) for member in members(source)]


def members(source: Source) -> list[Source]:
    """The files in an archive. Any other file stands for itself, as does an archive that `survey_one` will refuse."""
    with suppress(UnreadableError):
        if source.member is None and _stat(source).size and sniff(_head_of(source)) == "zip":
            return [source.model_copy(update={"member": name, "swept": True}) for name in _member_names(source)]
    return [source]


def survey_one(source: Source, passwords: Sequence[str] = ()) -> Survey:
    """Survey one of `members`. Bad content gives a status and a cause; only a storage fault raises."""
    # A file whose bytes cannot be had is known by its name.
    facts: dict[str, Any] = {"sha256": hashlib.sha256(source.name.encode(errors="replace")).hexdigest()}
    try:
        with decoding("The file"):
            _examine(source, passwords, facts)
    except UnreadableError as error:
        stray = facts.get("stray", False)
        facts |= {"status": "skipped" if stray else "unreadable", "detail": "Not a document." if stray else str(error)}
    return Survey(source=source, **facts)


def _examine(source: Source, passwords: Sequence[str], facts: dict[str, Any]) -> None:
    """Add to `facts` step by step, so that what was learnt before a refusal is kept."""
    _, size, modified = _stat(source)
    facts |= {"size": size, "modified": modified}
    head = _head_of(source) if size else b""  # A pipe has no size, and opening it would wait for ever.
    file_format = sniff(head)
    facts |= {"format": file_format, "stray": file_format in (None, "zip") and _may_be_stray(source)}
    if 0 < size <= size_limit(file_format):
        facts |= _read_through(source, head, size)
    file_format = require_format(head, size)
    if file_format == "zip":
        _member_names(source)
        raise UnreadableError("The archive changed while it was being read.")
    if file_format == "x9" and source.entry and source.entry.pen:
        raise UnreadableError("A pen file can be attached to one document, not to a cash letter.")
    facts["pages"] = _count_pages(source, file_format, passwords)


def _may_be_stray(source: Source) -> bool:
    return source.swept and bool(STRAY.search(source.name))


def _stat(source: Source) -> storage.StoredFile:
    with opening():
        file = storage.stat(source.uri)
    if source.member is None:
        return file
    return file._replace(size=open_archive(source.uri).getinfo(source.member).file_size)


def _head_of(source: Source) -> bytes:
    with open_source(source, in_order=True) as file:
        return file.read(HEAD_BYTES)


def _read_through(source: Source, head: bytes, size: int) -> dict[str, Any]:
    """The hash and, in the same pass, a cash letter's index."""
    with open_source(source, in_order=True) as file:
        stream, framing = _Hashing(file), detect_framing(head)
        facts = index_cash_letter(stream, framing, size) if framing else {}
        stream.seek(size)
    for attached in source.entry.pen if source.entry else ():
        stream.digest.update(survey_one(Source(uri=attached)).sha256.encode())
    return facts | {"sha256": stream.digest.hexdigest()}


def _count_pages(source: Source, file_format: Format, passwords: Sequence[str]) -> int:
    if file_format not in ("pdf", "tiff"):
        return int(file_format in ("image", "pen"))
    from .parts import open_document  # Planning cash letters needs no image library.

    with open_source(source) as file, open_document(file, passwords) as document:
        return len(document)


def _member_names(source: Source) -> list[str]:
    """zipfile yields no more bytes than a member declares, so the declared sizes bound what is unpacked."""
    if source.member is not None:
        raise UnreadableError("An archive or an Office document inside an archive is not opened. Unpack it first.")
    if source.entry and source.entry.pen:
        raise UnreadableError("A pen file can be attached to one document, not to an archive.")
    members = [member for member in open_archive(source.uri).infolist() if not member.is_dir()]
    names = Counter(member.filename for member in members)
    if OFFICE_PARTS & names.keys():
        raise UnreadableError("The file is an Office document. Save it as a PDF.")
    if not members:
        raise UnreadableError("The archive is empty.")
    if len(names) < len(members):
        raise UnreadableError(f"The archive holds several files named {names.most_common(1)[0][0]}. Unpack it first.")
    _require_modest_expansion(members, storage.size_of(source.uri))
    return list(names)


def _require_modest_expansion(members: list[zipfile.ZipInfo], packed_bytes: int) -> None:
    limits.require_within(len(members), limits.MAX_ARCHIVE_MEMBERS, "files", "The archive")
    allowed = min(limits.MAX_ARCHIVE_BYTES, max(limits.FREE_EXPANSION_BYTES, limits.MAX_EXPANSION_RATIO * packed_bytes))
    limits.require_within(sum(member.file_size for member in members), allowed, "bytes", "Unpacked, the archive")


class _Hashing:
    """A forward-only stream that hashes every byte, including those it is asked to skip."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._position = file, 0
        self.digest = hashlib.sha256()

    def read(self, size: int, /) -> bytes:
        data = self._file.read(size)
        self.digest.update(data)
        self._position += len(data)
        return data

    def seek(self, offset: int, /) -> None:
        while self._position < offset and self.read(min(offset - self._position, 2**20)):
            pass
