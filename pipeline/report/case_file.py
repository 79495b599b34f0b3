"""The page for one document, and the page for signatures that are in no table."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...models.pen.draw import draw_trace
from ...schemas.errors import UnreadableError, UsageError
from ...schemas.records import Box, PenTrace
from ..audit_folder import AuditFolder, Case, Row, unit_of
from ..query import connect, fetch
from .dossier import dossier_of
from .exhibit import Exhibit
from .original import attached_traces, box_of, file_row, original_part
from .pages import render, save
from .pictures import ink_png, page_png

PAGES_SHOWN = 6


class Sheet(NamedTuple):
    """A page of the original with the signatures found on it, or the `problem` that keeps it from being shown."""

    number: int
    picture: bytes | None = None
    boxes: Sequence[Box] = ()
    can_crop: bool = False
    problem: str | None = None


def write_exhibits(
    html: str,
    title: str,
    exhibits: Sequence[Exhibit],
    facts: Mapping[str, str] | None = None,
    legend: str | None = None,
) -> None:
    """Write a page of exhibits. `legend` explains saliency pictures that are not in the usual colours."""
    save(html, render("exhibits.html", title=title, exhibits=exhibits, facts=facts or {}, legend=legend))


def write_case_file(
    directory: str, html: str, document_id: str, *, references: str | None = None, passwords: Sequence[str] = ()
) -> None:
    """Write one document's case file: its latest judgement, its pages and its history."""
    save(html, case_page(AuditFolder(directory, references), document_id, passwords))


def case_page(folder: AuditFolder, document_id: str, passwords: Sequence[str] = ()) -> str:
    judgements, reviews = _history(folder, document_id)
    case = folder.case(unit_of(judgements[0]["filename"]), judgements[0]["document_id"])
    numbers = sorted({row["page"] for row in _on_paper(case)}) or [case.document["pages"] or 1]
    return render(
        "case_file.html",
        dossier=dossier_of(folder, case),
        sheets=[sheet_of(folder, case, number, passwords) for number in numbers[:PAGES_SHOWN]],
        more_pages=numbers[PAGES_SHOWN:],
        judgements=judgements,
        reviews=reviews,
        file=file_row(folder, case.document),
    )


def sheet_of(folder: AuditFolder, case: Case, number: int, passwords: Sequence[str]) -> Sheet:
    try:
        part = original_part(folder, case.document, number, passwords)
    except UnreadableError as error:
        return Sheet(number, problem=str(error))
    if isinstance(part, PenTrace):
        return Sheet(number, ink_png(draw_trace(part)))
    boxes = [box_of(row) for row in _on_paper(case) if row["page"] == number]
    return Sheet(number, page_png(part.pixels), boxes, can_crop=True)


def _on_paper(case: Case) -> list[Row]:
    attached = attached_traces(case)
    return [row for row in case.signatures if row["signature_id"] not in attached]


def _history(folder: AuditFolder, document_id: str) -> tuple[list[Row], list[Row]]:
    """A document's judgements, newest first, and its reviews, oldest first."""
    with connect(folder) as connection:
        judgements = fetch(connection, "FROM stored.documents WHERE document_id = ? ORDER BY run_id DESC", document_id)
        if not judgements:
            raise UsageError(f"{folder.directory} has no document {document_id}. Give a value of `document_id`.")
        return judgements, fetch(connection, "FROM reviews WHERE document_id = ? ORDER BY revision", document_id)
