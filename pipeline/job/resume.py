"""What is left to do of a run."""

from collections.abc import Sequence
from functools import cache

from ...schemas.documents import InputFile, Piece, Unit
from ...schemas.sources import Source
from ...transforms import storage
from ...transforms.gather import section_path
from ...transforms.identify import Reading, identify
from ...transforms.write import partition_folder, table_path

GONE = "The file was changed or removed between the planning of the run and its reading."


def pending_units(units: Sequence[Unit], output: str, sections: str) -> list[Unit]:
    """The units whose batch has no file in `documents`, less the sections that are already waiting."""
    folders = {partition_folder(output, "documents", unit.batch.business_date) for unit in units}
    folders |= {sections for unit in units if unit.sections > 1}
    present = {file.uri for folder in folders for file in storage.list_files(folder)}
    undone = [
        unit
        for unit in units
        if table_path(output, "documents", unit.batch.business_date, unit.batch.name) not in present
    ]
    unread = [unit for unit in undone if section_path(sections, unit.batch, unit.section) not in present]
    # Where every section waits and their gatherer died, reading one again gathers them.
    reading = {unit.batch.name for unit in unread}
    return unread + list({unit.batch.name: unit for unit in undone if unit.batch.name not in reading}.values())


def relocate(units: Sequence[Unit], files: Sequence[InputFile], reading: Reading) -> list[Unit]:
    """Point an interrupted run's units at where their bytes are now. What is gone still gets its rows."""
    known = {file.file_id: file for file in reversed(files)}
    look_again = cache(lambda source: identify(source, reading))

    def current(file_id: str, source: Source) -> InputFile | None:
        return known.get(file_id) or next((file for file in look_again(source) if file.file_id == file_id), None)

    def relocated(piece: Piece) -> Piece:
        if piece.unreadable:
            return piece
        file = current(piece.file_id, piece.source)
        update = {"source": file.survey.source, "modified": file.modified} if file else {"unreadable": GONE}
        return piece.model_copy(update=update)

    return [unit.model_copy(update={"pieces": tuple(map(relocated, unit.pieces))}) for unit in units]
