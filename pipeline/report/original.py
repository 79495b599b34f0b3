"""Go back to the file that a document came from, but only if it is still the file that was judged."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from ...schemas.errors import UnreadableError
from ...schemas.manifest import ManifestEntry
from ...schemas.records import WHOLE_PAGE, Box, Page, PenTrace
from ...schemas.sources import Source, UnreadPage
from ...transforms import storage
from ...transforms.identify import Reading
from ...transforms.read.opening import NOT_THERE
from ...transforms.read.parts import read_page, read_source
from ...transforms.read.survey import survey_one
from ...transforms.sandbox import isolated
from ..audit_folder import AuditFolder, Case, Row
from ..query import fetch, open_engine, scan


def original_part(folder: AuditFolder, document: Row, number: int, passwords: Sequence[str] = ()) -> Page | PenTrace:
    """A page of the document, or the pen trace that stands for one. UnreadableError says why it cannot be had."""
    source, reading = _source_of(document), Reading(passwords)
    try:
        stored = storage.stat(source.uri)
    except NOT_THERE as error:
        raise UnreadableError(f"The original cannot be opened at {source.uri}: {error.strerror}.") from error
    seconds, judged = reading.seconds_for(stored.size), file_row(folder, document)
    if judged is None:
        raise UnreadableError("The original can be checked and shown once its run has finished.")
    if judged["modified"] != stored.modified and judged["sha256"] != _hash(source, stored.modified, seconds):
        raise UnreadableError(f"The file at {source.uri} is no longer the one that was judged.")
    [part] = isolated(_read, source, judged["format"], document, number, passwords, seconds=seconds)
    if isinstance(part, UnreadPage):
        raise UnreadableError(part.cause)
    return part


def attached_traces(case: Case) -> dict[str, int]:
    """The signatures that came in attached pen files, each with its number: these files follow the last page."""
    attached = len(case.document["pen_source"].split(";")) if case.document["pen_source"] else 0
    rows = [row for row in case.signatures if box_of(row) == WHOLE_PAGE][-attached:] if attached else []
    return {row["signature_id"]: number for number, row in enumerate(rows, _last_page(case.document) + 1)}


def box_of(row: Row, prefix: str = "") -> Box:
    return Box(*(row[prefix + name] for name in Box._fields))


def file_row(folder: AuditFolder, document: Row) -> Row | None:
    """The row of `files` that the document's run wrote for its file."""
    uris = [uri for uri in folder.files("files") if document["run_id"] in uri]
    with open_engine() as engine:
        sql = f"FROM ({scan(engine, 'files', uris)}) WHERE file_id = ? AND source = ?"
        return next(iter(fetch(engine, sql, document["file_id"], document["source"])), None)


def _source_of(document: Row) -> Source:
    uri, pen = document["source"], document["pen_source"]
    entry = ManifestEntry.model_construct(path=uri, pen=tuple(pen.split(";"))) if pen else None
    return Source(uri=uri, member=document["member"], entry=entry)


@lru_cache(maxsize=256)
def _hash(source: Source, modified: str, seconds: float) -> str:
    """Copying a file changes its stamp. `modified` is here so that each state of a file is hashed once."""
    [found] = isolated(map, survey_one, [source], seconds=seconds)
    return found.sha256


def _read(
    source: Source, file_format: str, document: Row, number: int, passwords: Sequence[str]
) -> Iterator[Page | PenTrace | UnreadPage]:
    if file_format == "x9":
        yield read_page(source.name, document["position"], 1, offset=document["byte_offset"])
        return
    first = min(number, _last_page(document))
    parts = list(read_source(source, range(first, first + 1), passwords))
    yield parts[number - first] if number - first < len(parts) else UnreadPage(number, "There is no such page.")


def _last_page(document: Row) -> int:
    return document["pages"] or 1
