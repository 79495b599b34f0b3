"""Read a unit of work, a page at a time. Every document yields a last sheet, whatever happens to it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..schemas.documents import Document, Piece, Unit
from ..schemas.errors import InkauditError, UnreadableError
from ..schemas.manifest import ManifestEntry
from ..schemas.policy import Policy
from ..schemas.records import Kind, Page, PenTrace
from ..schemas.sources import Check, UnreadPage
from ..schemas.verdicts import Claim
from .checks import account_and_serial, front_of
from .identify import Reading, stamp_of
from .quality import page_kind
from .read.parts import read_source
from .read.x9 import read_checks
from .sandbox import isolated
from .sheets import Sheet

Part = Page | PenTrace | UnreadPage


def read_pages(unit: Unit, policy: Policy, reading: Reading) -> Iterator[Sheet]:
    for piece in unit.pieces:
        if piece.unreadable:
            yield from _unread_sheets(unit, piece, piece.unreadable)
            continue
        if piece.span:
            checks = list(read_checks(piece.source, piece.span))
            _require_unchanged(piece)
            yield from _check_sheets(unit, piece, checks, policy, reading)
        else:
            yield from _document_sheets(unit, piece, reading)


def _require_unchanged(piece: Piece) -> None:
    """Asked after reading, it also keeps a storage outage from being recorded as a fault of the file."""
    if stamp_of(piece.source.uri) != piece.modified:
        raise InkauditError("An input file changed or disappeared during the run. Run the same command again.")


def _unread_sheets(unit: Unit, piece: Piece, cause: str) -> Iterator[Sheet]:
    for position in piece.positions:
        yield Sheet(_listed_document(unit, piece, position), last=True, problems={"unreadable": cause})


def _listed_document(unit: Unit, piece: Piece, position: int = 1) -> Document:
    """A document as the manifest describes it."""
    entry = piece.source.entry or ManifestEntry.model_construct(path=piece.source.uri)
    accounts = tuple(dict.fromkeys(account for account in (entry.account, *entry.parties) if account))
    return Document(
        unit.batch,
        piece.file_id,
        piece.source,
        position,
        Claim(accounts, entry.date or unit.batch.business_date, entry.routing, entry.amount, entry.kind),
        account=entry.account,
        serial=entry.serial,
        duplicate_of=piece.duplicate_of.get(position),
        section=unit.section,
        sections=unit.sections,
    )


def _check_sheets(
    unit: Unit, piece: Piece, checks: Sequence[Check], policy: Policy, reading: Reading
) -> Iterator[Sheet]:
    day = _listed_document(unit, piece).claim.date
    for check, front in zip(checks, _fronts(checks, reading.time_limit), strict=True):
        account, serial = account_and_serial(check, policy)
        document = Document(
            unit.batch,
            piece.file_id,
            piece.source,
            check.position,
            Claim((account,) if account else (), day, check.routing, check.amount, "check"),
            account=account,
            item=check.item,
            serial=serial,
            byte_offset=check.offset,
            duplicate_of=piece.duplicate_of.get(check.position),
        )
        if isinstance(front, UnreadPage):
            yield Sheet(document, last=True, problems={"unreadable": front.cause})
        else:
            yield Sheet(document, last=True, pages=1, part=front)


def _fronts(checks: Sequence[Check], seconds: float) -> Iterator[Page | UnreadPage]:
    """Decode ahead of the caller, and carry on after a front that fails."""
    done = 0
    while done < len(checks):
        try:
            for front in isolated(map, front_of, checks[done:], seconds=seconds):
                done += 1
                yield front
        except UnreadableError as error:
            done += 1
            yield UnreadPage(1, str(error))


def _document_sheets(unit: Unit, piece: Piece, reading: Reading) -> Iterator[Sheet]:
    document = _listed_document(unit, piece)
    first, last = piece.pages
    if first > 1 and document.claim.kind is None:
        [front, *_] = _parts(piece, range(1, 2), reading)
        document = _of_kind(document, front)
    for part in _parts(piece, range(first, last + 1), reading):
        if document.claim.kind is None and getattr(part, "number", 1) == 1:
            document = _of_kind(document, part)
        yield _sheet_of(document, part, piece.page_count)
    _require_unchanged(piece)
    yield Sheet(document, last=True)


def _parts(piece: Piece, pages: range, reading: Reading) -> Iterator[Part]:
    """After a crash or a hang the other pages are not tried: the document cannot be accepted any more."""
    number = pages.start
    try:
        for part in isolated(
            read_source, piece.source, pages, reading.passwords, seconds=reading.seconds_for(piece.size)
        ):
            number += 1
            yield part
    except UnreadableError as error:
        yield UnreadPage(number, str(error))


def _of_kind(document: Document, first: Part) -> Document:
    if isinstance(first, UnreadPage):
        return document
    kind: Kind = page_kind(first) if isinstance(first, Page) else "contract"
    return replace(document, claim=replace(document.claim, kind=kind))


def _sheet_of(document: Document, part: Part, page_count: int) -> Sheet:
    if isinstance(part, UnreadPage):
        where = f"Page {part.number}: " if page_count > 1 and part.number <= page_count else ""
        return Sheet(document, problems={"unreadable": where + part.cause})
    if isinstance(part, PenTrace):
        return Sheet(document, part=part)
    if document.claim.kind != "check" or part.number == 1:
        return Sheet(document, pages=1, part=part)
    # Behind the front come the payee's endorsement and attachments. Neither holds the drawer's signature.
    if part.number > 2 and page_kind(part) == "check":
        cause = f"Page {part.number} looks like another check. Save each check as a file of its own."
        return Sheet(document, pages=1, problems={"unreadable": cause})
    return Sheet(document, pages=1)
