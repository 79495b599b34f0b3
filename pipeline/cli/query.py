"""`inkaudit query`."""

import sys
from typing import Annotated, Literal

import typer

from .common import console
from .folder_options import Directory

VIEWS = "SELECT view_name AS view, comment AS holds FROM duckdb_views() WHERE NOT internal AND schema_name = 'main'"


def query(
    directory: Directory,
    sql: Annotated[
        str | None, typer.Argument(metavar="[SQL]", help="DuckDB's SQL; - reads it from standard input.")
    ] = None,
    form: Annotated[
        Literal["table", "csv", "json"],
        typer.Option("--format", help="csv and json (one object a line) give every row."),
    ] = "table",
    rows: Annotated[int, typer.Option(min=1, metavar="N", help="How many rows a table shows.")] = 50,
) -> None:
    """Ask the audit tables a question in SQL.

    There is a view for each table, and `outcomes` has each document's latest judgement with the clerk's decision.
    Without SQL, lists the views.

    \b
    Examples:
      inkaudit query audit "SELECT reason, count(*) FROM outcomes GROUP BY ALL"
      inkaudit query audit "FROM outcomes WHERE outcome = 'pending'" --format csv > waiting.csv
    """
    from ..query import connect
    from ..query_output import print_result

    with connect(directory) as connection:
        if sql is None:
            for name, words in sorted(connection.sql(VIEWS).fetchall()):
                console.print(f"{name:<12}{words}")
        else:
            print_result(connection, sys.stdin.read() if sql == "-" else sql, form, rows)
