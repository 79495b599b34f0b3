"""Turn judgements into rows, and rows into Parquet files."""

import datetime as dt
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..schemas.documents import Batch, Judgement
from ..schemas.tables import PARTITION, TABLES
from ..schemas.verdicts import Match
from . import storage

Row = dict[str, Any]


def partition_folder(output: str, table: str, business_date: dt.date) -> str:
    return storage.join(output, table, f"{PARTITION}={business_date}")


def table_path(output: str, table: str, business_date: dt.date, name: str) -> str:
    return storage.join(partition_folder(output, table, business_date), f"{name}.parquet")


def parquet_bytes(table: pa.Table) -> bytes:
    # Statistics on pictures would repeat two of them in the footer, and nobody searches by them.
    searchable: Any = [name for name in table.column_names if name not in ("thumbnail", "contributions", "policy")]
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd", use_dictionary=searchable, write_statistics=searchable)
    return sink.getvalue().to_pybytes()


def write_rows(output: str, table: str, business_date: dt.date, name: str, rows: Iterable[Row]) -> None:
    data = parquet_bytes(pa.Table.from_pylist(list(rows), TABLES[table]))
    storage.write_bytes(table_path(output, table, business_date, name), data, private=table == "evidence")


def write_batch(batch: Batch, judgements: Sequence[Judgement], output: str, evidence: str | None) -> None:
    """Write a batch's file in each table. `documents` comes last: its presence says that the batch is done."""
    for table, folder, rows_of in (
        ("evidence", evidence, _evidence_rows),
        ("signatures", output, _signature_rows),
        ("parties", output, _party_rows),
        ("documents", output, _document_rows),
    ):
        if folder:
            rows = (row | _keys(judgement) for judgement in judgements for row in rows_of(judgement))
            write_rows(folder, table, batch.business_date, batch.name, rows)


def _keys(judgement: Judgement) -> Row:
    return {"document_id": judgement.document.document_id, "run_id": judgement.document.batch.run_id}


def _signature_id(judgement: Judgement, index: int) -> str:
    return f"{judgement.document.document_id}-{index + 1}@{judgement.document.batch.run_id}"


def _document_rows(judgement: Judgement) -> Iterator[Row]:
    document, verdict = judgement.document, judgement.verdict
    claim, entry = document.claim, document.source.entry
    yield {
        "file_id": document.file_id,
        "source": document.source.uri,
        "member": document.source.member,
        "position": document.position,
        "byte_offset": document.byte_offset,
        "pen_source": ";".join(entry.pen) if entry and entry.pen else None,
        "item": document.item,
        "kind": claim.kind,
        "routing": claim.routing,
        "account": document.account,
        "serial": document.serial,
        "amount": claim.amount,
        "document_date": claim.date,
        "decision": verdict.decision,
        "reason": verdict.reason,
        "detail": verdict.detail,
        "return_code": verdict.return_code,
        "score": verdict.score,
        "pages": judgement.pages,
        "signatures_found": len(judgement.findings),
        "duplicate_of": document.duplicate_of,
        "processed_at": judgement.processed_at,
    }


def _signature_rows(judgement: Judgement) -> Iterator[Row]:
    for index, (finding, match) in enumerate(zip(judgement.findings, judgement.verdict.matches, strict=True)):
        place = {"page": finding.page, "confidence": finding.confidence, **finding.box._asdict()}
        yield {"signature_id": _signature_id(judgement, index), **place, **(_match_columns(match) if match else {})}


def _match_columns(match: Match) -> Row:
    comparison = match.comparison
    return {
        "account": match.signer.account,
        "signer": match.signer.name,
        "reference_id": match.reference_id,
        "score": comparison.score,
        "method": comparison.method,
        "copied": comparison.copied,
        "cnn_score": comparison.cnn_score,
        "feature_score": comparison.feature_score,
        "pen_score": comparison.pen_score,
        "blocks": comparison.blocks,
        "blocks_agreeing": comparison.blocks_agreeing,
        "contributions": [each._asdict() for each in comparison.contributions],
    }


def _evidence_rows(judgement: Judgement) -> Iterator[Row]:
    for index, finding in enumerate(judgement.findings):
        yield {"signature_id": _signature_id(judgement, index), "thumbnail": finding.thumbnail}


def _party_rows(judgement: Judgement) -> Iterator[Row]:
    for party in judgement.verdict.parties:
        yield {
            "account": party.account,
            "status": party.status,
            "signature_id": None if party.signature is None else _signature_id(judgement, party.signature),
            "signer": party.signer,
            "score": party.score,
        }
