"""What was planned in an output folder, and how far each run got.

    _ledger/runs/000001.json     a run's settings and files; whoever creates the next number owns those files
    _ledger/<run_id>/units.json  its units of work
    _ledger/<run_id>/checks.npy  a key for each check it presents
    _ledger/<run_id>/finished    written after its last table

Nothing here is ever changed or locked. Two runs that race for a number cannot both have it, and the loser plans
again in the light of what the winner took.
"""

import datetime as dt
import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import BaseModel, TypeAdapter, ValidationError

from ...schemas.documents import InputFile, Unit
from ...schemas.errors import InkauditError
from ...schemas.policy import Policy
from ...transforms import storage

FORMAT_VERSION = 1
FOLDER = "_ledger"
UNITS = TypeAdapter(list[Unit])

FileStatus = Literal["complete", "truncated", "unbalanced", "unreadable", "resent", "ignored"]


class Settings(BaseModel, frozen=True):
    """All that a judgement depends on besides the file. A resumed run keeps the settings it was planned with."""

    references: str | None
    references_version: int | None
    references_hash: str | None
    policy: Policy
    model: str | None
    model_version: str
    model_hash: str
    code_version: str
    code_hash: str
    evidence: str | None
    date: dt.date | None
    time_limit: float
    rejudge: bool

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json(exclude={"code_hash"}).encode()).hexdigest()


class FileRecord(BaseModel, frozen=True):
    file: InputFile
    status: FileStatus
    detail: str | None
    business_date: dt.date
    documents: int

    @property
    def judged(self) -> bool:
        return self.status not in ("resent", "ignored")


class RunRecord(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    run_id: str
    started_at: dt.datetime
    business_date: dt.date
    settings: Settings
    files: tuple[FileRecord, ...]


class Ledger:
    def __init__(self, output: str) -> None:
        self.output = storage.absolute(output)

    def runs(self) -> Iterator[tuple[int, RunRecord]]:
        """Each run with its number, oldest first."""
        for file in storage.list_files(self._path("runs")):
            number = file.uri.rpartition("/")[2].removesuffix(".json")
            if number.isdigit():
                yield int(number), _parse_run(storage.read_bytes(file.uri), file.uri)

    def claim(self, number: int, run: RunRecord, units: Sequence[Unit], checks: bytes) -> bool:
        """Enter a run under `number`, unless another was quicker."""
        parts = {"units.json": UNITS.dump_json(list(units), exclude_defaults=True), "checks.npy": checks}
        for name, data in parts.items():
            storage.write_bytes(self._path(run.run_id, name), data)
        path, entry = self._path("runs", f"{number:06}.json"), run.model_dump_json().encode()
        # An upload whose answer was lost is retried, and then finds its own file in the way.
        if storage.create(path, entry) or storage.read_bytes(path) == entry:
            return True
        for name in parts:
            storage.delete(self._path(run.run_id, name))
        return False

    def units(self, run: RunRecord) -> list[Unit]:
        return UNITS.validate_json(storage.read_bytes(self._path(run.run_id, "units.json")))

    def checks(self, run_id: str) -> bytes | None:
        """None once the operator has deleted them, to end the search for duplicates among that run's checks."""
        try:
            return storage.read_bytes(self._path(run_id, "checks.npy"))
        except FileNotFoundError:
            return None

    def sections_folder(self, run: RunRecord) -> str:
        """Sections hold thumbnails, so they wait where the evidence is kept."""
        return storage.join(run.settings.evidence or self.output, FOLDER, run.run_id, "sections")

    def is_finished(self, run: RunRecord) -> bool:
        return storage.exists(self._path(run.run_id, "finished"))

    def finish(self, run: RunRecord) -> None:
        for file in storage.list_files(self.sections_folder(run)):
            storage.delete(file.uri)
        storage.write_bytes(self._path(run.run_id, "finished"), b"")

    def evidence_locations(self) -> list[str]:
        """Every folder with an `evidence` table of this output's runs, finished or not."""
        return sorted({run.settings.evidence for _, run in self.runs() if run.settings.evidence})

    def _path(self, *parts: str) -> str:
        return storage.join(self.output, FOLDER, *parts)


def _parse_run(data: bytes, uri: str) -> RunRecord:
    try:
        fields = json.loads(data)
        if fields["format_version"] > FORMAT_VERSION:
            raise InkauditError(f"{uri} was written by a later release of inkaudit. Upgrade this one.")
        return RunRecord.model_validate(fields)
    except (ValidationError, ValueError, KeyError, TypeError):
        raise InkauditError(f"{uri} is damaged. Restore it from a backup, or use another output folder.") from None
