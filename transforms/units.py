"""Cut surveyed files into units of work."""

import datetime as dt
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, pairwise

from ..schemas.documents import Batch, InputFile, Piece, Unit

# Costs are counted in checks.
PAGE_COST = 5
SMALLEST_UNIT = 50
LARGEST_UNIT = 1000
# Each unit takes this share of what a worker has left, so the last ones are short and all workers end together.
TAPER = 1 / 3


def plan_units(
    files: Iterable[InputFile],
    run_id: str,
    business_date: Callable[[Piece], dt.date],
    *,
    workers: int = 1,
    largest: int = LARGEST_UNIT,
    prefix: str | None = None,
    sections: bool = True,
) -> list[Unit]:
    """Put every document of `files` in exactly one batch, by business date and then in the order given.

    Batches are numbered after `prefix`, by default the run. With `sections`, a long document is shared among units.
    """
    pieces = sorted((piece for file in files for piece in pieces_of(file)), key=business_date)
    remaining = sum(map(cost, pieces))
    units: list[Unit] = []

    def allowance() -> int:
        return min(max(int(remaining * TAPER / workers), SMALLEST_UNIT), largest)

    for day, of_day in groupby(pieces, business_date):
        for group in _fill(of_day, allowance):
            name, documents = f"{prefix or run_id}-{len(units):06}", sum(piece.documents for piece in group)
            whole = Unit(batch=Batch(run_id=run_id, name=name, business_date=day, documents=documents), pieces=group)
            units += _sections_of(whole, allowance()) if sections else [whole]
            remaining -= sum(map(cost, group))
    return units


def cost(piece: Piece) -> int:
    return piece.images * (1 if piece.span else PAGE_COST)


def pieces_of(file: InputFile) -> list[Piece]:
    survey = file.survey
    whole = Piece(file_id=file.file_id, source=survey.source, size=survey.size, modified=file.modified)
    if survey.status == "skipped":
        return []
    if survey.status == "unreadable":
        return [whole.model_copy(update={"unreadable": survey.detail})]
    if survey.format == "x9":
        return [whole.model_copy(update={"span": span}) for span in survey.spans]
    pages = max(survey.pages, 1)
    return [whole.model_copy(update={"pages": (1, pages), "page_count": pages})]


def _fill(pieces: Iterable[Piece], allowance: Callable[[], int]) -> Iterator[tuple[Piece, ...]]:
    """Group neighbours up to the allowance. A piece that exceeds it stands alone."""
    group: list[Piece] = []
    filled = 0
    for piece in pieces:
        if group and filled + cost(piece) > allowance():
            yield tuple(group)
            group, filled = [], 0
        group.append(piece)
        filled += cost(piece)
    if group:
        yield tuple(group)


def _sections_of(whole: Unit, allowance: int) -> list[Unit]:
    first = whole.pieces[0]
    sections = min(-(-cost(first) // allowance), first.page_count)
    if sections == 1 or len(whole.pieces) > 1:
        return [whole]
    # An even number of sections is shared evenly by two, and most machines have an even number of cores.
    sections = min(sections + sections % 2, first.page_count)
    edges = [first.page_count * number // sections for number in range(sections + 1)]
    return [
        Unit(
            batch=whole.batch,
            pieces=(first.model_copy(update={"pages": (before + 1, last)}),),
            section=section,
            sections=sections,
        )
        for section, (before, last) in enumerate(pairwise(edges))
    ]
