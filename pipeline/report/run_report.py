"""The report on a run or a range of business dates."""

import datetime as dt
import math
from typing import Any

from ...schemas.errors import UsageError
from ..audit_folder import AuditFolder, unit_of
from ..query import Connection, connect, fetch, plain_errors
from . import totals
from .dossier import dossier_of
from .pages import render, save
from .reconciliation import reconcile
from .totals import Scope

RISKIEST = 20
SIGNATURES_SHOWN = 2


@plain_errors()
def write_report(
    directory: str,
    html: str,
    *,
    run: str | None = None,
    start: dt.date | None = None,
    end: dt.date | None = None,
    references: str | None = None,
    most: int = RISKIEST,
) -> list[str]:
    """Write the report on a run, on a range of dates (both included) or, with neither, on the latest run.

    `most` limits the items pictured. Returns what does not reconcile, in sentences.
    """
    folder = AuditFolder(directory, references)
    with connect(folder) as connection:
        scope = _scope(connection, folder, run, start, end)
        totals.cover(connection, scope)
        contents = _contents(connection, folder, scope)
        cases = [folder.case(unit_of(row["filename"]), row["document_id"]) for row in totals.riskiest(connection, most)]
    riskiest = [dossier_of(folder, case, SIGNATURES_SHOWN) for case in cases]
    save(html, render("report.html", scope=scope, riskiest=riskiest, **contents))
    return contents["reconciliation"].faults


def _scope(
    connection: Connection, folder: AuditFolder, run: str | None, start: dt.date | None, end: dt.date | None
) -> Scope:
    if start or end:
        if run:
            raise UsageError("Give a run or a range of dates, not both.")
        if start and end and end < start:
            raise UsageError(f"The range ends on {end}, before it begins on {start}.")
        return Scope(start=start or dt.date.min, end=end or dt.date.max)
    # A run that was interrupted has documents but no row in `runs`, and must not be passed over for last night's.
    known = {*folder.runs, *(row["run_id"] for row in fetch(connection, "SELECT DISTINCT run_id FROM documents"))}
    if not known or (run and run not in known):
        latest = f" The latest are {', '.join(sorted(known)[-3:])}." if known else ""
        raise UsageError(f"{folder.directory} has no run{f' {run}' if run else ''}.{latest}")
    return Scope(run=run or max(known))


def _contents(connection: Connection, folder: AuditFolder, scope: Scope) -> dict[str, Any]:
    overall = totals.overall(connection)
    run_ids = sorted([scope.run] if scope.run else overall["runs"] or [])
    reconciliation = reconcile(connection, scope, unfinished=[run for run in run_ids if run not in folder.runs])
    if not scope.run and not overall["documents"] and not reconciliation.files:
        raise UsageError(f"{folder.directory} has nothing with a business date in that range.")
    totals.cover_earlier(connection, overall["first_day"])
    return {
        "overall": overall,
        "decisions": totals.by_decision(connection),
        "reasons": totals.by_reason(connection),
        "outcomes": totals.by_outcome(connection),
        "scores": _distribution(connection),
        "nights": totals.nights(connection, "covered"),
        "earlier_nights": totals.nights(connection, "earlier"),
        "reconciliation": reconciliation,
        "runs": [folder.runs[run] for run in run_ids if run in folder.runs],
    }


def _distribution(connection: Connection) -> dict[str, Any]:
    """Each bin's share of the scored documents, now and earlier, and a round top for the axis."""
    now, earlier = (totals.score_counts(connection, table) for table in ("covered", "earlier"))
    shares = [[count / sum(counts) for count in counts] if any(counts) else [] for counts in (now, earlier)]
    top = math.ceil(max([0.01, *shares[0], *shares[1]]) * 10) / 10
    return {"counts": now, "now": shares[0], "earlier": shares[1], "top": top}
