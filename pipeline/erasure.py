"""Erase an account's specimens, templates and thumbnails. Decisions stay."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from os import PathLike, fspath
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..schemas.errors import UsageError
from ..schemas.manifest import normalise_account
from ..transforms import storage
from ..transforms.write import parquet_bytes
from .job.ledger import Ledger
from .store import ReferenceStore
from .store.purge import purge_account

PARALLEL_FILES = 8


@dataclass(frozen=True, slots=True)
class Erasure:
    """What was erased. `images_shared` are still in the store, as the same person's specimens on other accounts."""

    specimens: int = 0
    images_shared: int = 0
    thumbnails: int = 0


def erase(
    account: str,
    references: str | PathLike[str] | None = None,
    outputs: str | PathLike[str] | Iterable[str | PathLike[str]] = (),
    *,
    routing: str | None = None,
) -> Erasure:
    """Erase an account from every version of a store, and its thumbnails from the output folders of runs.

        erase("000123", "references", ["audit"])

    If it is interrupted, calling it again finishes the work.
    """
    account = normalise_account(account)
    named = [outputs] if isinstance(outputs, str | PathLike) else outputs
    folders = [storage.absolute(fspath(output)) for output in named]
    if not references and not folders:
        raise UsageError("Say where to erase: --references, --output or both.")
    for folder in folders:
        if not any(Ledger(folder).runs()):
            raise UsageError(f"{folder} is not the output of a run.")
    specimens, shared = purge_account(ReferenceStore(references).uri, account, routing) if references else (0, 0)
    return Erasure(specimens, shared, sum(_erase_thumbnails(folder, account, routing) for folder in folders))


def _erase_thumbnails(output: str, account: str, routing: str | None) -> int:
    def erase_from(names: tuple[str, str]) -> int:
        evidence, unit = names
        return _drop_thumbnails(evidence, _signatures_of(output, unit, account, routing))

    _drop_work_in_progress(Ledger(output))
    with ThreadPoolExecutor(PARALLEL_FILES) as pool:
        return sum(pool.map(erase_from, _evidence_files(output)))


def _drop_work_in_progress(ledger: Ledger) -> None:
    """An interrupted run keeps the thumbnails of half-read documents aside. When it resumes, it reads those again."""
    for _, run in ledger.runs():
        for file in storage.list_files(ledger.sections_folder(run)):
            storage.delete(file.uri)


def _evidence_files(output: str) -> Iterator[tuple[str, str]]:
    """Each evidence file, with the partition and name that its rows' files have in the other tables."""
    for location in {output, *Ledger(output).evidence_locations()}:
        folder = storage.join(location, "evidence")
        storage.delete_unfinished(folder)
        for file in storage.list_files(folder):
            if file.uri.endswith(".parquet"):
                yield file.uri, file.uri[len(folder) + 1 :]


def _signatures_of(output: str, unit: str, account: str, routing: str | None) -> set[str]:
    """All signatures on the account's documents, but for those that are known to be another party's."""
    documents = _rows(output, "documents", unit, "document_id", "account", "routing")
    parties = _rows(output, "parties", unit, "document_id", "account", "status", "signature_id")
    signatures = _rows(output, "signatures", unit, "document_id", "account", "signature_id")
    involved = {row["document_id"] for row in (*documents, *parties, *signatures) if row["account"] == account}
    involved -= {row["document_id"] for row in documents if routing and row["routing"] not in (None, routing)}
    others = {row["signature_id"] for row in parties if row["account"] != account and row["status"] == "matched"}
    return {row["signature_id"] for row in signatures if row["document_id"] in involved} - others


def _rows(output: str, table: str, unit: str, *columns: str) -> list[dict[str, Any]]:
    try:
        return _parquet(storage.join(output, table, unit)).read(list(columns)).to_pylist()
    except FileNotFoundError:
        return []  # an unfinished unit, or one of another output that shares the evidence folder


def _parquet(uri: str) -> pq.ParquetFile:
    return pq.ParquetFile(pa.BufferReader(storage.read_bytes(uri)))


def _drop_thumbnails(uri: str, signature_ids: set[str]) -> int:
    if not signature_ids:
        return 0
    table = _parquet(uri).read()
    keep = [each not in signature_ids for each in table["signature_id"].to_pylist()]
    if not all(keep):
        storage.write_bytes(uri, parquet_bytes(table.filter(keep)), private=True)
    return keep.count(False)
