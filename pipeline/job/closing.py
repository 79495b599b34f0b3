"""Close a run's books: count what was written, then write `files` and `runs`."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

from ...schemas.documents import Batch, Unit
from ...schemas.errors import InkauditError
from ...transforms import storage
from ...transforms.write import Row, table_path, write_rows
from .ledger import FileRecord, Ledger, RunRecord

OUT_OF_BALANCE = ("truncated", "unbalanced")
PARALLEL_READS = 8


@dataclass
class Totals:
    """Documents and their amounts by (decision, reason), as read back from the tables."""

    reasons: Counter[tuple[str, str]] = field(default_factory=Counter)
    amounts: defaultdict[tuple[str, str], Decimal] = field(default_factory=lambda: defaultdict(Decimal))
    signatures: int = 0

    @property
    def documents(self) -> int:
        return self.reasons.total()

    def decided(self, decision: str) -> int:
        return sum(count for (given, _), count in self.reasons.items() if given == decision)

    def add(self, other: "Totals") -> None:
        self.reasons += other.reasons
        self.signatures += other.signatures
        for outcome, amount in other.amounts.items():
            self.amounts[outcome] += amount


def close_run(
    ledger: Ledger, run: RunRecord, units: Sequence[Unit], *, runner: str, seconds: float, resumed: bool
) -> Totals:
    totals = Totals()
    with ThreadPoolExecutor(PARALLEL_READS) as pool:
        for counted in pool.map(lambda batch: _count(ledger.output, batch), {unit.batch for unit in units}):
            totals.add(counted)
    _write_empty_tables(ledger.output, run, has_units=bool(units))
    by_day = defaultdict(list)
    for record in run.files:
        by_day[record.business_date].append(_file_row(record) | {"run_id": run.run_id})
    for day, rows in by_day.items():
        write_rows(ledger.output, "files", day, run.run_id, rows)
    attempt = {"finished_at": dt.datetime.now(dt.UTC), "seconds": seconds, "resumed": resumed, "runner": runner}
    write_rows(ledger.output, "runs", run.business_date, run.run_id, [_run_row(run, totals) | attempt])
    ledger.finish(run)
    return totals


def _count(output: str, batch: Batch) -> Totals:
    path = table_path(output, "documents", batch.business_date, batch.name)
    file = pq.ParquetFile(pa.BufferReader(storage.read_bytes(path)))
    rows = file.read(["decision", "reason", "amount", "signatures_found"], use_threads=False).to_pylist()
    if len(rows) != batch.documents:
        raise InkauditError(f"{path} has {len(rows)} rows where {batch.documents} were planned. Delete it and rerun.")
    totals = Totals(signatures=sum(row["signatures_found"] for row in rows))
    for row in rows:
        totals.reasons[row["decision"], row["reason"]] += 1
        totals.amounts[row["decision"], row["reason"]] += row["amount"] or 0
    return totals


def _write_empty_tables(output: str, run: RunRecord, has_units: bool) -> None:
    """A query fails on a table without a file."""
    tables = [] if has_units else ["documents", "signatures", "parties"]
    if not has_units or run.settings.evidence != output:
        tables.append("evidence")
    for table in tables:
        write_rows(output, table, run.business_date, run.run_id, [])


def _file_row(record: FileRecord) -> Row:
    survey = record.file.survey
    return {
        "file_id": record.file.file_id,
        "source": survey.source.uri,
        "member": survey.source.member,
        "sha256": survey.sha256,
        "size": survey.size,
        "modified": record.file.modified,
        "format": survey.format,
        "status": record.status,
        "detail": record.detail,
        "documents": record.documents,
        "declared_items": survey.declared_count,
        "read_items": survey.read_count,
        "declared_amount": survey.declared_amount,
        "read_amount": survey.read_amount,
    }


def _run_row(run: RunRecord, totals: Totals) -> Row:
    settings, statuses = run.settings, Counter(record.status for record in run.files)
    return {
        "run_id": run.run_id,
        "started_at": run.started_at,
        "rejudged": settings.rejudge,
        "files": len(run.files),
        "files_resent": statuses["resent"],
        "files_out_of_balance": sum(statuses[status] for status in OUT_OF_BALANCE),
        "documents": totals.documents,
        "accepted": totals.decided("accept"),
        "referred": totals.decided("review"),
        "rejected": totals.decided("reject"),
        "signatures": totals.signatures,
        "amount": sum(totals.amounts.values(), Decimal(0)),
        "accept_threshold": settings.policy.thresholds.accept,
        "reject_threshold": settings.policy.thresholds.reject,
        "code_version": settings.code_version,
        "code_hash": settings.code_hash,
        "model_version": settings.model_version,
        "model_hash": settings.model_hash,
        "model_folder": settings.model,
        "policy": settings.policy.model_dump_json(),
        "policy_hash": settings.policy.digest,
        "reference_store": settings.references,
        "references_version": settings.references and str(settings.references_version),
        "references_hash": settings.references_hash,
        "evidence_location": settings.evidence,
    }
