"""Score on the spot, with the stages that a run uses: a clerk's own crop, or an uploaded document."""

import datetime as dt
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, NamedTuple, Self

from pydantic import BaseModel, Field, model_validator

from ...models.bundle import Models, load_models
from ...schemas.documents import Judgement, Unit
from ...schemas.errors import UnreadableError, UsageError
from ...schemas.manifest import ManifestEntry
from ...schemas.policy import Policy
from ...schemas.records import Box, Ink, Page
from ...schemas.sources import Source
from ...transforms import sheets
from ...transforms.denoise import ink_in_box
from ...transforms.gather import judge_document, merge_sheets
from ...transforms.identify import Reading, identify
from ...transforms.match import judge
from ...transforms.pages import read_pages
from ...transforms.units import plan_units
from ...transforms.write import table_path, write_batch
from ..audit_folder import AuditFolder, Case, Row, unit_of
from ..report.dossier import Dossier, claim_of, dossier_of, open_store, policy_of
from ..report.exhibit import Exhibit, exhibit_of
from ..report.original import original_part
from ..store import ReferenceStore

MOST_UPLOADED_PAGES = 100
Fraction = Annotated[float, Field(ge=0, le=1)]


class Crop(BaseModel, frozen=True):
    page: Annotated[int, Field(ge=1)]
    x: Fraction
    y: Fraction
    width: Annotated[Fraction, Field(gt=0)]
    height: Annotated[Fraction, Field(gt=0)]

    @model_validator(mode="after")
    def _on_the_page(self) -> Self:
        if max(self.x + self.width, self.y + self.height) > 1.001:
            raise ValueError("the crop reaches beyond the page")
        return self


class Rescored(NamedTuple):
    """What the clerk sees, and the `crop_` columns that go with the decision."""

    exhibit: Exhibit
    columns: Row


def models_for(run: Row | None, chosen: str | None) -> Models:
    """The administrator's choice, or else the model folder that the run used."""
    return load_models(chosen or (run["model_folder"] if run else None))


def ink_in_crop(
    folder: AuditFolder, case: Case, number: int, box: Box, models: Models, passwords: Sequence[str]
) -> Ink:
    if case.document["kind"] == "check" and number != 1:
        raise UnreadableError("Only the front of a check holds the drawer's signature.")
    page = original_part(folder, case.document, number, passwords)
    if not isinstance(page, Page):
        raise UnreadableError("A pen trace cannot be cropped.")
    return ink_in_box(page, box, models).ink


def rescore(folder: AuditFolder, case: Case, crop: Crop, models: Models, passwords: Sequence[str] = ()) -> Rescored:
    ink = ink_in_crop(folder, case, crop.page, Box(crop.x, crop.y, crop.width, crop.height), models, passwords)
    store, policy, claim = open_store(folder, case.run), policy_of(case.run), claim_of(case)
    match = judge(claim, [ink], store, policy, models).matches[0] if store else None
    columns = {f"crop_{name}": value for name, value in crop} | {"crop_model_hash": models.digest}
    if not (store and match):
        return Rescored(exhibit_of("Your crop, with no specimen to compare it with", None, ink, None), columns)
    title, thresholds = f"Your crop, compared with {match.signer.name}", policy.thresholds_for(claim.amount)
    exhibit = exhibit_of(title, store.ink(match.reference_id), ink, match.comparison, thresholds=thresholds)
    return Rescored(exhibit, columns | {"crop_score": match.score, "crop_reference_id": match.reference_id})


def verify_upload(
    folder: AuditFolder, upload: bytes, claimed: ManifestEntry, chosen_model: str | None, passwords: Sequence[str] = ()
) -> Dossier:
    """Judge one document by the latest run's policy and the newest specimens. Nothing of it is kept."""
    run = next((run for run in reversed(folder.runs.values()) if run["reference_store"]), None)
    store = open_store(folder, run)
    if store is None:
        raise UsageError("No run here used a reference store. Start `inkaudit review` with --references.")
    with tempfile.TemporaryDirectory(prefix="inkaudit-upload-") as scratch:
        path, reading = Path(scratch, "upload"), Reading(passwords)
        path.write_bytes(upload)
        unit = _sole_unit(Source(uri=str(path), entry=claimed), reading)
        judgement = _judge(unit, reading, store, policy_of(run), models_for(run, chosen_model))
        write_batch(unit.batch, [judgement], scratch, scratch)
        name = unit_of(table_path(scratch, "documents", unit.batch.business_date, unit.batch.name))
        case = AuditFolder(scratch).case(name, judgement.document.document_id)
    return dossier_of(folder, replace(case, run=run))


def _sole_unit(source: Source, reading: Reading) -> Unit:
    files = identify(source, reading)
    if any(file.survey.format == "x9" or file.survey.source.member for file in files):
        raise UsageError("That is a cash letter or an archive. Upload one document, or give it to `inkaudit run`.")
    if files[0].survey.pages > MOST_UPLOADED_PAGES:
        raise UsageError(f"An upload may have {MOST_UPLOADED_PAGES} pages. Give a longer document to `inkaudit run`.")
    [unit] = plan_units(files, "upload", lambda _: dt.date.today(), sections=False)
    return unit


def _judge(unit: Unit, reading: Reading, store: ReferenceStore, policy: Policy, models: Models) -> Judgement:
    def pictured() -> Iterator[sheets.Sheet]:
        for sheet in read_pages(unit, policy, reading):
            clean = sheets.denoise_sheet(sheets.locate_sheet(sheet, models), models)
            [embedded] = sheets.embed_sheets([sheets.slice_sheet(clean)], models)
            [matched] = sheets.match_sheets([sheets.measure_sheet(embedded)], store, models, policy.methods)
            yield sheets.picture_sheet(matched)

    return judge_document(merge_sheets(list(pictured())), policy)
