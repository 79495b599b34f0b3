"""Set what came in against what was judged, by counting the tables again and not by trusting a run's own summary."""

from dataclasses import dataclass

from ..audit_folder import Row
from ..query import Connection, fetch
from .totals import Scope

FILES_SHOWN = 25

# A file belongs to the report if a document of it does. One that gave no documents belongs by its own date or run.
# A file that a later run judged again is left to that run, as its documents are.
INPUT_FILES = """
CREATE TEMP TABLE input_files AS
WITH in_report AS (SELECT file_id, run_id, count(*) AS covered, sum(amount) AS amount FROM covered GROUP BY ALL),
in_tables AS (
    SELECT file_id, run_id, count(*) AS judged, sum(amount) AS judged_amount FROM documents
    WHERE run_id IN (SELECT run_id FROM in_report) GROUP BY ALL
),
listed AS (
    FROM files WHERE {condition} OR (file_id, run_id) IN (SELECT (file_id, run_id) FROM in_report)
    QUALIFY documents = 0 OR run_id = max(run_id) FILTER (documents > 0) OVER (PARTITION BY file_id)
)
SELECT
    listed.*, coalesce(judged, 0) AS judged, judged_amount, coalesce(covered, 0) AS covered,
    status IN ('truncated', 'unbalanced') OR documents <> coalesce(judged, 0) AS faulty
FROM listed
LEFT JOIN in_tables ON (listed.file_id, listed.run_id) = (in_tables.file_id, in_tables.run_id) AND documents > 0
LEFT JOIN in_report ON (listed.file_id, listed.run_id) = (in_report.file_id, in_report.run_id) AND documents > 0
"""
SUMS = """count(*) AS files, sum(documents)::BIGINT AS documents, sum(judged)::BIGINT AS judged,
    sum(declared_amount) AS declared_amount, sum(read_amount) AS read_amount, sum(judged_amount) AS judged_amount"""


@dataclass(frozen=True, slots=True)
class Reconciliation:
    """`files` are listed one by one, and `rest` sums the others by status. No `faults` means that all agrees."""

    files: list[Row]
    rest: list[Row]
    total: Row
    elsewhere: int
    faults: list[str]


def reconcile(connection: Connection, scope: Scope, unfinished: list[str]) -> Reconciliation:
    condition, values = scope.condition()
    connection.execute(INPUT_FILES.format(condition=condition), values)
    ordered = """FROM input_files ORDER BY faulty DESC, status = 'complete', format IS DISTINCT FROM 'x9',
        source, member, run_id"""
    extras = "count(*) FILTER (faulty) AS faulty, coalesce(sum(judged - covered), 0)::BIGINT AS elsewhere"
    [total] = fetch(connection, f"SELECT {SUMS}, {extras} FROM input_files")
    return Reconciliation(
        files=fetch(connection, f"{ordered} LIMIT {FILES_SHOWN}"),
        rest=fetch(connection, f"SELECT status, {SUMS} FROM ({ordered} OFFSET {FILES_SHOWN}) GROUP BY 1 ORDER BY 1"),
        total=total,
        elsewhere=total["elsewhere"],
        faults=_faults(connection, total["faulty"], unfinished),
    )


def _faults(connection: Connection, faulty_files: int, unfinished: list[str]) -> list[str]:
    counts = """SELECT count(*) - count(DISTINCT document_id) AS repeated,
        count(*) FILTER ((file_id, run_id) NOT IN (SELECT (file_id, run_id) FROM input_files)) AS orphans
        FROM covered"""
    [rows] = fetch(connection, counts)
    faults = [f"Run {run} has not finished. Run the same command again." for run in unfinished]
    if faulty_files:
        faults.append(f"Files that are cut short, out of balance or missing rows: {faulty_files:,}.")
    if rows["orphans"] and not unfinished:
        faults.append(f"Documents whose file has no row in the files table: {rows['orphans']:,}.")
    if rows["repeated"]:
        faults.append(f"Documents that have more than one row: {rows['repeated']:,}.")
    return faults
