"""Decide which files a call still has to judge, and enter them in the ledger as a new run."""

import datetime as dt
import secrets
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import NamedTuple

from ...schemas.documents import InputFile, Piece, Unit
from ...transforms.identify import Reading
from ...transforms.units import pieces_of, plan_units
from . import duplicates
from .ledger import FileRecord, FileStatus, Ledger, RunRecord, Settings

STATUS_OF_SURVEY: dict[str, FileStatus] = {
    "ok": "complete",
    "truncated": "truncated",
    "unbalanced": "unbalanced",
    "unreadable": "unreadable",
    "skipped": "ignored",
}


class Judged(NamedTuple):
    """A file's latest judgement, done or only planned."""

    run_id: str
    settings_digest: str
    record: FileRecord


Delivery = tuple[str, str, str | None]


def delivery_of(file: InputFile) -> Delivery:
    """The same bytes at another place, or written again, are a second delivery and not a rerun."""
    return file.file_id, file.survey.source.name, file.modified


@dataclass
class History:
    """What the ledger says of some files, and of the runs that are not finished."""

    next_number: int = 1
    run_ids: list[str] = field(default_factory=list)
    judged: dict[str, Judged] = field(default_factory=dict)
    delivered: dict[Delivery, str] = field(default_factory=dict)
    unfinished: dict[str, RunRecord] = field(default_factory=dict)

    @classmethod
    def read(cls, ledger: Ledger, files: Sequence[InputFile]) -> "History":
        history, wanted = cls(), {file.file_id for file in files}
        for number, run in ledger.runs():
            history.next_number = number + 1
            history.run_ids.append(run.run_id)
            if not ledger.is_finished(run):
                history.unfinished[run.run_id] = run
                wanted |= {record.file.file_id for record in run.files}
            history._note(run, [record for record in run.files if record.file.file_id in wanted])
        return history

    def _note(self, run: RunRecord, records: Sequence[FileRecord]) -> None:
        digest = run.settings.digest
        for record in records:
            self.delivered[delivery_of(record.file)] = run.run_id
            if record.judged:
                self.judged[record.file.file_id] = Judged(run.run_id, digest, record)

    def runs_holding(self, files: Sequence[InputFile]) -> set[str]:
        judging = {self.judged[file.file_id].run_id for file in files if file.file_id in self.judged}
        return judging | {self.delivered[key] for key in map(delivery_of, files) if key in self.delivered}


class Plan(NamedTuple):
    """The runs to execute, oldest first: any that were interrupted, then the new one."""

    interrupted: list[RunRecord]
    new: RunRecord | None
    others_unfinished: list[str]


@dataclass
class Planner:
    ledger: Ledger
    settings: Settings
    reading: Reading
    pool: Executor
    workers: int
    largest_unit: int

    def plan(self, files: Sequence[InputFile]) -> Plan:
        while True:
            history = History.read(self.ledger, files)
            new, units = self._new_run(files, history)
            if new is None or self._enter(new, units, history):
                break
        taken_over = {record.file.file_id for record in new.files if record.judged} if new else set()
        mine = history.runs_holding([file for file in files if file.file_id not in taken_over])
        alive = {judged.run_id for file_id, judged in history.judged.items() if file_id not in taken_over}
        interrupted = [run for run in history.unfinished.values() if run.run_id in mine]
        return Plan(interrupted, new, [run_id for run_id in history.unfinished if run_id in alive - mine])

    def _new_run(self, files: Sequence[InputFile], history: History) -> tuple[RunRecord | None, list[Unit]]:
        now = dt.datetime.now(dt.UTC)
        run_id = f"{now:%Y%m%d-%H%M%S}{now.microsecond // 1000:03}-{secrets.token_hex(2)}"
        entered = self._records(files, history, now.astimezone().date())
        if not entered:
            return None, []
        days = {record.file.file_id: record.business_date for _, record in entered if record.judged}

        def business_date(piece: Piece) -> dt.date:
            return self.settings.date or (piece.span and piece.span.business_date) or days[piece.file_id]

        judged = [file for file, record in entered if record.judged]
        units = plan_units(judged, run_id, business_date, workers=self.workers, largest=self.largest_unit)
        records = tuple(record for _, record in entered)
        dated = [record for record in records if record.status != "ignored"] or records
        [(day, _)] = Counter(record.business_date for record in dated).most_common(1)
        return RunRecord(run_id=run_id, started_at=now, business_date=day, settings=self.settings, files=records), units

    def _records(
        self, files: Sequence[InputFile], history: History, today: dt.date
    ) -> list[tuple[InputFile, FileRecord]]:
        entered, taken, delivered, digest = [], {}, set(history.delivered), self.settings.digest
        for file in files:
            survey, before = file.survey, history.judged.get(file.file_id)
            status, detail, documents = STATUS_OF_SURVEY[survey.status], survey.detail, 0
            if status != "ignored" and file.file_id not in taken and self._is_due(status, before, digest):
                taken[file.file_id] = file
                documents = sum(piece.documents for piece in pieces_of(file))
            elif delivery_of(file) in delivered:
                continue
            elif status != "ignored":
                first = taken.get(file.file_id) or history.judged[file.file_id].record.file
                status, detail = "resent", f"The same file was received before, as {first.survey.source.name}."
            delivered.add(delivery_of(file))
            # A file that is judged again stays on its day, and with the specimens that were valid then.
            fallback = before.record.business_date if before and documents else today
            day = self.settings.date or next(
                (span.business_date for span in survey.spans if span.business_date), fallback
            )
            brief = file.model_copy(update={"survey": survey.model_copy(update={"spans": ()})})
            record = FileRecord(file=brief, status=status, detail=detail, business_date=day, documents=documents)
            entered.append((file, record))
        return entered

    def _is_due(self, status: FileStatus, before: Judged | None, settings_digest: str) -> bool:
        if before is None:
            return True
        opens_at_last = before.record.status == "unreadable" and status != "unreadable"
        return opens_at_last or (self.settings.rejudge and before.settings_digest != settings_digest)

    def _enter(self, run: RunRecord, units: Sequence[Unit], history: History) -> bool:
        checks = duplicates.presentments_of(units, self.settings.policy, self.reading, self.pool)
        kept = map(self.ledger.checks, reversed(history.run_ids))
        repeats = duplicates.find_duplicates(checks, (duplicates.from_bytes(data) for data in kept if data))
        marked = [duplicates.mark_duplicates(unit, repeats) for unit in units]
        firsts = duplicates.to_bytes(duplicates.first_presentments(checks))
        return self.ledger.claim(history.next_number, run, marked, firsts)
