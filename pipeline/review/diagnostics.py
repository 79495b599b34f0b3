"""How the runs, the clerks and the server are doing."""

import shutil
from importlib.metadata import version
from typing import Any

from ...schemas.errors import UsageError
from ..report import words
from ..report.dossier import open_store
from .office import Office

RUNS_SHOWN, EVENTS_SHOWN = 14, 50

CLERKS = """SELECT reviewer, count(*) AS decisions, sum(action = 'pay') AS paid, sum(action = 'return') AS returned,
    sum(action = 'escalate') AS escalated, sum(action = 'reopen') AS reopened, max(reviewed_at) AS last
    FROM reviews GROUP BY reviewer ORDER BY decisions DESC"""
AGREEMENT = """SELECT reason, count(*) AS decided, sum(status = 'pay') AS paid, sum(status = 'return') AS returned
    FROM items INDEXED BY by_risk WHERE status IN ('pay', 'return') GROUP BY reason ORDER BY decided DESC"""


def diagnose(office: Office) -> dict[str, Any]:
    with office.index.reading() as connection:
        clerks, agreement = (connection.execute(sql).fetchall() for sql in (CLERKS, AGREEMENT))
        [documents] = connection.execute("SELECT count(*) FROM items").fetchone()
    facts = {
        "Release": version("inkaudit"),
        "Tables": office.folder.directory,
        "Documents indexed": f"{documents:,}" + (f", from {office.index.start} on" if office.index.start else ""),
        "Tables last read": words.moment(office.index.synced_at),
        "Reference store": _store_words(office),
        "Users and index": f"{office.state}, with {shutil.disk_usage(office.state).free / 2**30:,.1f} GB free",
    }
    runs = list(reversed(office.folder.runs.values()))[:RUNS_SHOWN]
    events = office.staff.events(EVENTS_SHOWN)
    return {"facts": facts, "runs": runs, "clerks": clerks, "agreement": agreement, "events": events}


def _store_words(office: Office) -> str:
    try:
        store = open_store(office.folder)
    except (UsageError, OSError) as error:
        return str(error)
    return f"{store.uri}, version {store.version}" if store else "None: the runs checked presence only"
