"""A document with its exhibits: what the report, the case file and the review screen all show."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ...schemas.errors import UsageError
from ...schemas.policy import Policy, Thresholds
from ...schemas.specimens import Specimen
from ...schemas.verdicts import Claim
from ..audit_folder import AuditFolder, Case, Row
from ..store import ReferenceStore
from ..store.history import newest_number
from .exhibit import Exhibit, exhibit_of_row
from .original import attached_traces
from .pictures import frame

SPECIMENS_SHOWN = 8


@dataclass(frozen=True, slots=True)
class Dossier:
    """`exhibits` and `signatures` are in step, with those that decided first. `on_file` has the other specimens."""

    case: Case
    signatures: list[Row]
    exhibits: list[Exhibit]
    on_file: list[tuple[Specimen, bytes]]
    store_problem: str | None

    @property
    def document(self) -> Row:
        return self.case.document


def dossier_of(folder: AuditFolder, case: Case, most: int | None = None) -> Dossier:
    try:
        store, problem = open_store(folder, case.run), None
    except (UsageError, OSError) as error:
        store, problem = None, f"The specimens cannot be shown. {error} If the store has moved, give --references."
    signatures = _deciding_first(case)[:most]
    thresholds = policy_of(case.run).thresholds_for(case.document["amount"]) if case.run else None
    exhibits = [_exhibit(case, row, store, thresholds) for row in signatures]
    shown = {row["reference_id"] for row in signatures}
    return Dossier(case, signatures, exhibits, _other_specimens(case, store, shown) if store else [], problem)


def open_store(folder: AuditFolder, run: Row | None = None) -> ReferenceStore | None:
    """The newest version, which has every specimen that was not erased since. None if the run used no store."""
    location = folder.store_location(run)
    return _store(location, newest_number(location)) if location else None


def policy_of(run: Row | None) -> Policy:
    return _policy(run["policy"]) if run and run["policy"] else Policy()


def claim_of(case: Case) -> Claim:
    document = case.document
    accounts = dict.fromkeys(filter(None, [document["account"], *(party["account"] for party in case.parties)]))
    day = document["document_date"] or document["business_date"]
    return Claim(tuple(accounts), day, document["routing"], document["amount"], document["kind"])


def specimen_pictures(store: ReferenceStore, specimens: Sequence[Specimen]) -> list[tuple[Specimen, bytes]]:
    framed = ((specimen, frame(store.ink(specimen.reference_id), None).specimen) for specimen in specimens)
    return [(specimen, picture) for specimen, picture in framed if picture]


@lru_cache(maxsize=4)
def _store(location: str, version: int) -> ReferenceStore:
    return ReferenceStore(location, version)


@lru_cache(maxsize=8)
def _policy(text: str) -> Policy:
    return Policy.model_validate_json(text)


def _deciding_first(case: Case) -> list[Row]:
    """The signature of a party that failed, then those of the other parties, then the rest in reading order."""
    rank = {party["signature_id"]: int(party["status"] == "matched") for party in case.parties}
    return sorted(case.signatures, key=lambda row: rank.get(row["signature_id"], 2))


def _exhibit(case: Case, row: Row, store: ReferenceStore | None, thresholds: Thresholds | None) -> Exhibit:
    title = f"Compared with {row['signer']}" if row["signer"] else "Signature found, not compared"
    if row["signer"] and len(case.parties) > 1:
        title += f", account {row['account']}"
    if row["signature_id"] in attached_traces(case):
        title += ", from the attached pen file"
    elif (case.document["pages"] or 0) > 1:
        title += f", page {row['page']}"
    specimen = store.ink(row["reference_id"]) if store and row["reference_id"] else None
    return exhibit_of_row(title, specimen, row, thresholds)


def _other_specimens(case: Case, store: ReferenceStore, shown: set[str]) -> list[tuple[Specimen, bytes]]:
    claim = claim_of(case)
    valid = (each for account in claim.accounts for each in store.specimens(account, claim.routing, claim.date))
    return specimen_pictures(store, [each for each in valid if each.reference_id not in shown][:SPECIMENS_SHOWN])
