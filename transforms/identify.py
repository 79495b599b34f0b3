"""Survey input files safely, and give each its identity."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..schemas.documents import InputFile
from ..schemas.errors import UnreadableError
from ..schemas.sources import Source, Survey
from . import storage
from .read.opening import NOT_THERE, open_source
from .read.survey import members, survey_one
from .sandbox import isolated

TIME_LIMIT = 30.0
# A large file is given the time to arrive over a slow link, on top of the limit.
SLOWEST_BYTES_PER_SECOND = 2_000_000


@dataclass(frozen=True, slots=True)
class Reading:
    """How files are opened: the passwords to try on a PDF, and the seconds that one page may take to decode."""

    passwords: Sequence[str] = field(default=(), repr=False)
    time_limit: float = TIME_LIMIT

    def seconds_for(self, size: int) -> float:
        return self.time_limit + size / SLOWEST_BYTES_PER_SECOND


def identify(source: Source, reading: Reading) -> list[InputFile]:
    """One file, or the members of an archive, each surveyed apart from the others."""
    stored = _stat(source.uri)  # first, so that a change during the survey is noticed later
    modified, seconds = stored.modified if stored else None, reading.seconds_for(stored.size if stored else 0)
    surveys = [_survey(member, reading.passwords, seconds) for member in _members(source, seconds)]
    return [InputFile(file_id=_file_id(each), modified=modified, survey=each) for each in surveys]


def stamp_of(uri: str) -> str | None:
    stored = _stat(uri)
    return stored.modified if stored else None


def _stat(uri: str) -> storage.StoredFile | None:
    try:
        return storage.stat(uri)
    except NOT_THERE:
        return None


def _members(source: Source, seconds: float) -> list[Source]:
    try:
        return list(isolated(members, source, seconds=seconds))
    except UnreadableError:
        return [source]


def _survey(source: Source, passwords: Sequence[str], seconds: float) -> Survey:
    try:
        [found] = isolated(map, survey_one, [source], [passwords], seconds=seconds)
    except UnreadableError as error:
        [found] = isolated(_given_up, source, str(error), seconds=seconds)
    return found


def _given_up(source: Source, cause: str) -> Iterator[Survey]:
    with open_source(source, in_order=True) as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()  # pyright: ignore[reportArgumentType]
        yield Survey(source=source, size=file.tell(), sha256=digest, status="unreadable", detail=cause)


def _file_id(found: Survey) -> str:
    """Where a file lies is no part of what it is. This recipe must never change, or old files would count as new."""
    entry = found.source.entry
    values = entry.model_dump(mode="json", exclude={"path", "pen"}, exclude_defaults=True) if entry else {}
    if entry and entry.amount is not None:
        values["amount"] = f"{entry.amount:.2f}"
    return hashlib.sha256(f"{found.sha256}{json.dumps(values, sort_keys=True)}".encode()).hexdigest()[:32]
