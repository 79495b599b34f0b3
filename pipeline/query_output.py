"""Print a query's result: as a table to read, or streamed as CSV or JSON lines."""

import base64
import json
import sys
from collections.abc import Iterator
from typing import Any

import duckdb

from ..transforms.read.user_csv import csv_bytes
from .query import Connection, plain_errors

ROWS_PER_WRITE = 10_000
UNBOUNDED_WIDTH = 10_000


@plain_errors()
def print_result(connection: Connection, sql: str, form: str, most_rows: int) -> None:
    result = connection.sql(sql)
    if result is None:  # A statement such as COPY has no rows.
        return
    if form == "table":
        result.show(max_rows=most_rows, max_width=None if sys.stdout.isatty() else UNBOUNDED_WIDTH)
    else:
        sys.stdout.buffer.writelines(_csv(result) if form == "csv" else _json_lines(result))


def _chunks(result: duckdb.DuckDBPyRelation) -> Iterator[list[tuple[Any, ...]]]:
    for batch in result.to_arrow_reader(ROWS_PER_WRITE):
        yield list(zip(*(column.to_pylist() for column in batch.columns), strict=True))


def _csv(result: duckdb.DuckDBPyRelation) -> Iterator[bytes]:
    header = csv_bytes(result.columns, ())
    yield header
    for chunk in _chunks(result):
        yield csv_bytes(result.columns, ([_cell(value) for value in row] for row in chunk))[len(header) :]


def _cell(value: object) -> object:
    if isinstance(value, list | dict):
        return json.dumps(value, default=_as_text)
    return _as_text(value) if isinstance(value, bytes) else value


def _json_lines(result: duckdb.DuckDBPyRelation) -> Iterator[bytes]:
    columns = result.select("*").columns  # Selecting again numbers the names that repeat.
    for chunk in _chunks(result):
        for row in chunk:
            yield json.dumps(dict(zip(columns, row, strict=True)), default=_as_text).encode() + b"\n"


def _as_text(value: object) -> str:
    """Amounts stay text, so that no reader rounds them. Pictures become Base64."""
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)
