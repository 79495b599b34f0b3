"""SQL over the audit tables.

connect("audit").sql("SELECT reason, count(*) FROM outcomes GROUP BY ALL").show()
"""

import glob
import secrets
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import duckdb
import pyarrow as pa

from ..schemas.errors import InkauditError, UsageError
from ..schemas.reviews import ALL_TABLES, BUSINESS_DATE, OUTCOMES
from ..schemas.tables import DOCUMENTS, PARTITION, description
from ..transforms import storage
from .audit_folder import AuditFolder, Row

Connection = duckdb.DuckDBPyConnection

RISK = "CASE WHEN reason IN ('matched', 'inconclusive', 'mismatch') THEN coalesce(1 - score, 1) ELSE 1 END"
AMOUNT_AT_RISK = f"(amount::DECIMAL(30, 2) * ({RISK})::DECIMAL(7, 6))::DECIMAL(18, 2)"

# Anti-joins and not windows, so that a filter on the view skips files and memory follows the rows asked for.
OUTCOMES_SQL = f"""
WITH latest AS (
    FROM documents ANTI JOIN documents AS later
    ON later.document_id = documents.document_id AND later.run_id > documents.run_id
), last_reviews AS (
    FROM reviews QUALIFY row_number() OVER (PARTITION BY document_id ORDER BY revision DESC) = 1
)
SELECT
    latest.*,
    coalesce(clerk.action, CASE decision WHEN 'accept' THEN 'pay' ELSE 'pending' END) AS outcome,
    CASE WHEN clerk.action IS NOT NULL THEN 'clerk' WHEN decision = 'accept' THEN 'machine' END AS decided_by,
    clerk.return_code AS outcome_code, clerk.reviewer, clerk.reviewed_at, clerk.note,
    {RISK} AS risk, {AMOUNT_AT_RISK} AS amount_at_risk
FROM latest LEFT JOIN (FROM last_reviews WHERE action <> 'reopen') AS clerk USING (document_id)
"""


def connect(directory: str | AuditFolder) -> Connection:
    """Open DuckDB with a view for each table, and `outcomes`. The views show the files that exist at this moment."""
    folder = directory if isinstance(directory, AuditFolder) else AuditFolder(directory)
    connection = open_engine()
    connection.execute("CREATE SCHEMA stored")
    for name, schema in ALL_TABLES.items():
        connection.execute(f"CREATE VIEW stored.{name} AS {scan(connection, name, folder.files(name))}")
        _create_view(connection, name, f"SELECT * EXCLUDE (filename) FROM stored.{name}", schema, [BUSINESS_DATE])
    _create_view(connection, "outcomes", OUTCOMES_SQL, OUTCOMES, [*DOCUMENTS, BUSINESS_DATE])
    return connection


def open_engine() -> Connection:
    # DuckDB would otherwise download extensions, and spill account numbers into the working directory.
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": _spill_folder()})
    connection.execute("SET GLOBAL TimeZone = 'UTC'")
    return connection


def scan(connection: Connection, table: str, uris: Sequence[str]) -> str:
    """SQL for the rows of these files, with `business_date` and `filename`.

    Naming the columns lets files from before a column was added read as null, without opening every file first.
    """
    empty = connection.from_arrow(ALL_TABLES[table].empty_table())
    columns = list(zip(empty.columns, map(str, empty.types), strict=True))
    if not uris:
        nulls = (f'NULL::{kind} AS "{name}"' for name, kind in [*columns, ("filename", "TEXT"), (PARTITION, "DATE")])
        return f"SELECT {', '.join(nulls)} WHERE false"
    if any(map(storage.is_remote, uris)) and not connection.filesystem_is_registered("gs"):
        from .query_gcs import CloudStorage

        connection.register_filesystem(CloudStorage())
    paths = ", ".join(_text(uri if storage.is_remote(uri) else glob.escape(uri)) for uri in uris)
    schema = ", ".join(
        f"'{name}': {{name: '{name}', type: {_text(kind)}, default_value: NULL}}" for name, kind in columns
    )
    # Hive partitioning would also take any `key=value` above the table for a column.
    day = f"regexp_extract(filename, '{PARTITION}=([^/]*)/[^/]*$', 1)::DATE AS {PARTITION}"
    options = f"schema = MAP {{{schema}}}, filename = true, hive_partitioning = false"
    return f"SELECT *, {day} FROM read_parquet([{paths}], {options})"


@contextmanager
def plain_errors() -> Iterator[None]:
    """DuckDB's messages name the faulty word or file, and need no traceback."""
    try:
        yield
    except duckdb.Error as error:
        mistyped = duckdb.ParserException | duckdb.BinderException | duckdb.CatalogException
        raise (UsageError if isinstance(error, mistyped) else InkauditError)(str(error)) from error


@plain_errors()
def fetch(connection: Connection, sql: str, *parameters: Any) -> list[Row]:
    return connection.sql(sql, params=parameters).to_arrow_table().to_pylist()


def _create_view(connection: Connection, name: str, sql: str, schema: pa.Schema, others: Sequence[pa.Field]) -> None:
    connection.execute(f"CREATE VIEW {name} AS {sql}")
    connection.execute(f"COMMENT ON VIEW {name} IS {_text(description(schema))}")
    for column in (*schema, *others):
        connection.execute(f'COMMENT ON COLUMN {name}."{column.name}" IS {_text(description(column))}')


def _text(value: str) -> str:
    """A string literal, for the statements in which DuckDB takes no parameters."""
    return "'" + value.replace("'", "''") + "'"


@cache
def _private_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="inkaudit-sql-")


def _spill_folder() -> str:
    return storage.join(_private_folder().name, secrets.token_hex(8))
