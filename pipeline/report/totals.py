"""What a report counts. Each function reads `covered`, the table of the judgements that the report is about."""

import datetime as dt
from dataclasses import dataclass
from decimal import Decimal

from ...schemas.verdicts import PRECEDENCE
from ..audit_folder import Row
from ..query import AMOUNT_AT_RISK, RISK, Connection, fetch
from .words import DECISIONS

BINS = 20
EARLIER_NIGHTS = 30
COLUMNS = "document_id, run_id, file_id, business_date, amount, decision, reason, score"


@dataclass(frozen=True, slots=True)
class Scope:
    """One run, or else a range of business dates, in which each document counts by its latest judgement."""

    run: str | None = None
    start: dt.date = dt.date.min
    end: dt.date = dt.date.max

    def condition(self) -> tuple[str, tuple[object, ...]]:
        return ("run_id = ?", (self.run,)) if self.run else ("business_date BETWEEN ? AND ?", (self.start, self.end))


def cover(connection: Connection, scope: Scope) -> None:
    condition, values = scope.condition()
    source = "documents" if scope.run else "outcomes"
    connection.execute(f"CREATE TEMP TABLE covered AS SELECT {COLUMNS} FROM {source} WHERE {condition}", values)


def overall(connection: Connection) -> Row:
    sql = """SELECT count(*) AS documents, sum(amount) AS amount, count(*) - count(amount) AS without_amount,
        min(business_date) AS first_day, max(business_date) AS last_day, list(DISTINCT run_id) AS runs FROM covered"""
    return fetch(connection, sql)[0]


def by_decision(connection: Connection) -> dict[str, Row]:
    rows = fetch(connection, "SELECT decision, count(*) AS documents, sum(amount) AS amount FROM covered GROUP BY ALL")
    return {name: {"documents": 0, "amount": Decimal(0)} for name in DECISIONS} | {row["decision"]: row for row in rows}


def by_reason(connection: Connection) -> list[Row]:
    sql = """SELECT decision, reason, count(*) AS documents, sum(amount) AS amount FROM covered GROUP BY 1, 2
        ORDER BY list_position(?, decision), documents DESC, list_position(?, reason)"""
    return fetch(connection, sql, list(DECISIONS), list(PRECEDENCE))


def by_outcome(connection: Connection) -> list[Row]:
    """What has become of the documents that needed a clerk, or had one."""
    sql = """SELECT outcome, count(*) AS documents, sum(amount) AS amount FROM outcomes
        WHERE business_date >= (SELECT min(business_date) FROM covered) AND decided_by IS DISTINCT FROM 'machine'
        AND document_id IN (SELECT document_id FROM covered) GROUP BY ALL ORDER BY documents DESC, outcome"""
    return fetch(connection, sql)


def riskiest(connection: Connection, most: int) -> list[Row]:
    sql = f"""WITH chosen AS (
            SELECT DISTINCT document_id, run_id, {AMOUNT_AT_RISK} AS at_risk, {RISK} AS risk FROM covered
            WHERE decision <> 'accept' ORDER BY at_risk DESC NULLS LAST, risk DESC, document_id LIMIT ?
        ) SELECT document_id, min(filename) AS filename FROM chosen JOIN stored.documents USING (document_id, run_id)
        WHERE business_date >= (SELECT min(business_date) FROM covered)
        GROUP BY document_id, at_risk, risk ORDER BY at_risk DESC NULLS LAST, risk DESC, document_id"""
    return fetch(connection, sql, most)


def cover_earlier(connection: Connection, before: dt.date | None) -> None:
    """Make the table `earlier`, of the nights that precede the report's."""
    sql = "SELECT DISTINCT business_date FROM documents WHERE business_date < ? ORDER BY 1 DESC LIMIT ?"
    nights = [row["business_date"] for row in fetch(connection, sql, before, EARLIER_NIGHTS)]
    connection.execute(
        "CREATE TEMP TABLE earlier AS SELECT business_date, decision, score FROM outcomes "
        "WHERE business_date >= ? AND business_date < ?",
        (min(nights, default=before), before),
    )


def score_counts(connection: Connection, table: str) -> list[int]:
    sql = f"""SELECT least(floor(score * {BINS}), {BINS - 1})::INT, count(*) FROM {table}
        WHERE score IS NOT NULL GROUP BY 1"""
    counts = dict(connection.execute(sql).fetchall())
    return [counts.get(index, 0) for index in range(BINS)]


def nights(connection: Connection, table: str) -> list[Row]:
    sql = f"""SELECT business_date, count(*) AS documents, median(score) AS median,
        count(*) FILTER (decision = 'accept') AS accepted, count(*) FILTER (decision = 'reject') AS rejected
        FROM {table} GROUP BY ALL ORDER BY business_date DESC"""
    return fetch(connection, sql)
