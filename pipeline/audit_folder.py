"""Read a folder of audit tables: which files it has, and everything about one document without scanning the rest."""

import datetime as dt
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..schemas.errors import UsageError
from ..schemas.reviews import ALL_TABLES
from ..schemas.tables import FORMAT_VERSION, PARTITION
from ..transforms import storage

Row = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Case:
    """One judgement of one document. Each signature has a `thumbnail`, None if withheld or erased."""

    document: Row
    signatures: list[Row]
    parties: list[Row]
    run: Row | None


def unit_of(uri: str) -> str:
    """`business_date=…/name.parquet`: a document's rows are under that one name in every table."""
    return "/".join(uri.split("/")[-2:])


def read_rows(uri: str, table: str, document_id: str | None = None) -> list[Row]:
    """A file's rows with their business date. Columns that were added since it was written are null."""
    try:
        stored = pq.ParquetFile(pa.BufferReader(storage.read_bytes(uri))).read(use_threads=False)
    except pa.ArrowInvalid as error:
        raise UsageError(f"{uri} is not a Parquet file: {error}") from error
    version = (stored.schema.metadata or {}).get(b"format_version", b"1").decode()
    if version != FORMAT_VERSION:
        raise UsageError(
            f"{uri} has table format {version}, and this release reads {FORMAT_VERSION}. Upgrade inkaudit."
        )
    if document_id:
        stored = stored.filter(pc.call_function("equal", [stored["document_id"], pa.scalar(document_id)]))
    day = dt.date.fromisoformat(unit_of(uri).split("/")[0].removeprefix(f"{PARTITION}="))
    return [dict.fromkeys(ALL_TABLES[table].names) | row | {PARTITION: day} for row in stored.to_pylist()]


def table_files(folder: str, table: str) -> list[str]:
    listed = (file.uri for file in storage.list_files(storage.join(folder, table)))
    # macOS leaves `._name.parquet` beside each file on a shared disk.
    return [
        uri
        for uri in listed
        if uri.endswith(".parquet") and unit_of(uri).startswith(f"{PARTITION}=") and "/." not in unit_of(uri)
    ]


class AuditFolder:
    """The `--output` of one or many runs. `references` stands in for the store that the runs name, if it has moved."""

    def __init__(self, directory: str, references: str | None = None) -> None:
        self.directory = storage.absolute(str(directory))
        self.references = references
        if not any(storage.exists(storage.join(self.directory, table)) for table in ("documents", "runs")):
            raise UsageError(f"{directory} holds no audit tables. Give the folder that was the --output of a run.")
        self._runs: dict[str, list[Row]] = {}
        self.reload_runs()

    def reload_runs(self) -> None:
        self._runs = {uri: self._runs.get(uri) or read_rows(uri, "runs") for uri in self.files("runs")}

    @property
    def runs(self) -> dict[str, Row]:
        """The finished runs by identifier, oldest first."""
        return dict(sorted({row["run_id"]: row for rows in self._runs.values() for row in rows}.items()))

    def files(self, table: str) -> list[str]:
        if table != "evidence":
            return table_files(self.directory, table)
        folders = dict.fromkeys([*(run["evidence_location"] for run in self.runs.values()), self.directory])
        found = {unit_of(uri): uri for folder in folders if folder for uri in _permitted_evidence(folder)}
        return list(found.values())

    def case(self, unit: str, document_id: str) -> Case:
        def rows(table: str) -> list[Row]:
            return read_rows(storage.join(self.directory, table, unit), table, document_id)

        [document] = rows("documents")
        run = self.runs.get(document["run_id"])
        thumbnails = self._thumbnails(unit, document_id, run)
        signatures = [row | {"thumbnail": thumbnails.get(row["signature_id"])} for row in rows("signatures")]
        return Case(document, signatures, rows("parties"), run)

    def store_location(self, run: Row | None = None) -> str | None:
        """The store that a run used. Without a run, or until it has finished, the one that was used last."""
        runs = [run] if run else reversed(self.runs.values())
        return self.references or next((each["reference_store"] for each in runs if each["reference_store"]), None)

    def _thumbnails(self, unit: str, document_id: str, run: Row | None) -> dict[str, bytes]:
        for folder in filter(None, (self.directory, run["evidence_location"] if run else None)):
            try:
                rows = read_rows(storage.join(folder, "evidence", unit), "evidence", document_id)
            except (FileNotFoundError, PermissionError):
                continue
            return {row["signature_id"]: row["thumbnail"] for row in rows}
        return {}


def _permitted_evidence(folder: str) -> list[str]:
    """Evidence is for its owner only, and somebody who may not see it may still read the decisions."""
    try:
        return table_files(folder, "evidence")
    except PermissionError:
        return []
