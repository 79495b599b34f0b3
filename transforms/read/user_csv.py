"""Read the CSV files that users supply, however a spreadsheet saved them, and write ones that are safe to open."""

import csv
import difflib
import io
import logging
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Generic, TypeVar

from pydantic import BaseModel, ValidationError

from ...schemas.cells import Habits, day_first_in, decimal_mark_of
from ...schemas.errors import UsageError
from .. import storage
from .limits import MAX_CSV_BYTES
from .opening import NOT_THERE
from .text import decode_text

Entry = TypeVar("Entry", bound=BaseModel)

# A tab comes first, so that a file of one column keeps the commas in its cells.
DELIMITERS = "\t,;|"
DECIMAL_MARK_BY_DELIMITER = {",": ".", ";": ","}
TITLE_ROWS = 30
PROBLEMS_SHOWN = 10
AMOUNT_COLUMNS = ("amount", "limit")
DATE_COLUMNS = ("date", "valid_from", "valid_to")

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Row(Generic[Entry]):
    """One row: its `cells` as given, and either its `value` or the `problem` that kept it from having one."""

    line: int
    cells: dict[str, str]
    value: Entry | None
    problem: str | None


@dataclass(frozen=True, slots=True)
class UserCsv(Generic[Entry]):
    uri: str
    columns: list[str]
    rows: list[Row[Entry]]

    def values(self) -> list[Entry]:
        """Every row's value, for callers that cannot do without any."""
        problems = [f"  line {row.line}: {row.problem}" for row in self.rows if row.problem]
        if problems:
            more = [f"  and {len(problems) - PROBLEMS_SHOWN:,} more"] * (len(problems) > PROBLEMS_SHOWN)
            raise UsageError(
                "\n".join([f"{self.uri} has rows that cannot be used:", *problems[:PROBLEMS_SHOWN], *more])
            )
        return [row.value for row in self.rows if row.value is not None]


def read_csv(uri: str, model: type[Entry]) -> UserCsv[Entry]:
    """Read a CSV whose columns are the fields of `model`. A bad row has a problem; a bad file is a UsageError."""
    text = _text_of(uri)
    try:
        delimiter, header_line, columns = _find_header(text, model, uri)
        body = [
            (line, cells)
            for line, cells in _lines(text, delimiter, strict=True)
            if line > header_line and cells != columns
        ]
    except csv.Error as error:
        raise UsageError(f"{uri} is not a well-formed CSV file ({error}); look for a stray quotation mark.") from error
    while not columns[-1].strip():
        columns.pop()
    names = [_field_name(column) for column in columns]
    _check_columns(names, model, uri)
    habits = _habits(uri, delimiter, names, [cells for _, cells in body])
    rows = [
        Row(line, dict(zip(columns, cells + [""] * len(columns), strict=False)), *_parse(names, cells, model, habits))
        for line, cells in body
    ]
    return UserCsv(uri, columns, rows)


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """A CSV in UTF-8. Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    out = io.StringIO()
    csv.writer(out).writerows([_defused(cell) for cell in row] for row in (header, *rows))
    return out.getvalue().encode()


def _defused(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell


def _text_of(uri: str) -> str:
    try:
        if (size := storage.size_of(uri)) > MAX_CSV_BYTES:
            raise UsageError(f"{uri} has {size:,} bytes; the limit for a CSV file is {MAX_CSV_BYTES:,}. Split it.")
        data = storage.read_bytes(uri)
    except NOT_THERE as error:
        raise UsageError(f"Cannot read {uri}: {error.strerror}.") from error
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) or (text := decode_text(data)) is None:
        raise UsageError(f"{uri} is not a text file. In a spreadsheet, save it as CSV.")
    return text


def _lines(text: str, delimiter: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, each with the line it ends on."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)
    return ((reader.line_num, cells) for cells in reader if any(cell.strip() for cell in cells))


def _field_name(column: str) -> str:
    return re.sub(r"[\s\-]+", "_", column.strip("\ufeff#").strip().casefold())


def _find_header(text: str, model: type[BaseModel], uri: str) -> tuple[str, int, list[str]]:
    """The delimiter, line and cells of the first row that names the most columns, which may be below a title."""
    candidates = [
        (delimiter, line, cells)
        for delimiter in DELIMITERS
        for line, cells in islice(_lines(text[: 2**16], delimiter), TITLE_ROWS)
    ]
    header = max(
        candidates, key=lambda found: len(model.model_fields.keys() & map(_field_name, found[2])), default=(",", 0, [])
    )
    required = [name for name, field in model.model_fields.items() if field.is_required()]
    if missing := [name for name in required if name not in map(_field_name, header[2])]:
        raise UsageError(f"{uri} has no column {', '.join(missing)}. Its header must name {', '.join(required)}.")
    return header


def _check_columns(names: list[str], model: type[BaseModel], uri: str) -> None:
    """A misspelt `limit` or `parties` would loosen a rule, so it must not pass for a column of the user's own."""
    absent = [name for name in model.model_fields if name not in names]
    for name in filter(None, names):
        if name in model.model_fields:
            if names.count(name) > 1:
                raise UsageError(f"{uri} has the column {name} twice.")
        elif close := difflib.get_close_matches(name, absent, 1, cutoff=0.76):
            raise UsageError(f"{uri} has a column {name}. Call it {close[0]} if that is meant, else something unlike.")
        elif absent:
            log.warning(
                "%s: the column %r is not used; known columns are %s.", uri, name, ", ".join(model.model_fields)
            )


def _habits(uri: str, delimiter: str, names: list[str], body: list[list[str]]) -> Habits:
    def cells_of(wanted: Sequence[str]) -> Iterator[str]:
        indices = [index for index, name in enumerate(names) if name in wanted]
        return (cells[index].strip() for index in indices for cells in body if index < len(cells))

    return Habits(
        decimal_mark=decimal_mark_of(cells_of(AMOUNT_COLUMNS), DECIMAL_MARK_BY_DELIMITER.get(delimiter)),
        day_first=day_first_in(cells_of(DATE_COLUMNS)),
        resolve=partial(_resolve, storage.parent(storage.absolute(uri))),
    )


def _resolve(folder: str, path: str) -> str:
    """Paths are relative to the CSV, and may have been typed on Windows."""
    path = path.replace("\\", "/")
    if storage.is_remote(path):
        return path
    if storage.is_remote(folder) and not path.startswith("/"):
        return "gs://" + posixpath.normpath(f"{folder.removeprefix('gs://')}/{path}")
    return storage.absolute(path if path.startswith(("/", "~/")) else storage.join(folder, path))


def _parse(names: list[str], cells: list[str], model: type[Entry], habits: Habits) -> tuple[Entry | None, str | None]:
    if any(cell.strip() for cell in cells[len(names) :]):
        return None, f"{len(cells)} cells under {len(names)} columns; put quotes around a cell that holds the separator"
    given = {name: text for name, cell in zip(names, cells, strict=False) if (text := _unwrapped(cell))}
    try:
        return model.model_validate(given, context=habits), None
    except ValidationError as error:
        return None, "; ".join(_describe(each["loc"], each["msg"], given) for each in error.errors())


def _unwrapped(cell: str) -> str:
    """Exports write ="007" to keep Excel from dropping the zeros."""
    text = cell.strip()
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text


def _describe(location: tuple[int | str, ...], message: str, given: dict[str, str]) -> str:
    message = message.removeprefix("Value error, ").removeprefix("Input ").removeprefix("Decimal input ")
    if not location:
        return message
    column = str(location[0])
    return f"{column} {given[column]!r}: {message}" if column in given else f"{column} is empty"
