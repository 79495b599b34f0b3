"""Audit tables written by hand, so that every figure is known; and clerks who work on them."""

import datetime as dt
import re
from decimal import Decimal

from inkaudit.pipeline.review.decisions import Decision, record
from inkaudit.pipeline.review.queue import open_item
from inkaudit.pipeline.review.staff import User
from inkaudit.schemas.policy import Policy
from inkaudit.schemas.verdicts import RETURN_CODES, decision_for
from inkaudit.transforms.write import write_rows

MONDAY, TUESDAY, WEDNESDAY = (dt.date(2027, 1, day) for day in (4, 5, 6))
PASSWORD = "a long enough password"
USERS = {"admin": "administrator", "clerk-a": "reviewer", "clerk-b": "reviewer"}
NOON = dt.datetime(2027, 1, 4, 12, tzinfo=dt.UTC)


def document(name, reason="inconclusive", amount="100.00", score=None, **columns):
    return {
        "document_id": name,
        "position": 1,
        "kind": "check",
        "account": "0012345",
        "amount": amount and Decimal(amount),
        "decision": decision_for(reason),
        "reason": reason,
        "detail": f"The detail of {name}.",
        "return_code": RETURN_CODES.get(reason),
        "score": score,
        "pages": 1,
        "signatures_found": 0,
        "processed_at": NOON,
    } | columns


def write_night(output, run_id, day, documents, *, file=None, finished=True):
    """One run over one cash letter. `file` overrides columns of its row in `files`."""
    output, total = str(output), sum(row["amount"] or 0 for row in documents)
    keys = {"run_id": run_id, "file_id": f"letter-{day}", "source": f"/incoming/{day}.x937"} | (file or {})
    for table, rows in {"signatures": [], "parties": [], "documents": [keys | row for row in documents]}.items():
        write_rows(output, table, day, f"{run_id}-000000", rows)
    if finished:
        letter = {"format": "x9", "status": "complete", "documents": len(documents)}
        write_rows(output, "files", day, run_id, [letter | {"declared_amount": total, "read_amount": total} | keys])
        write_rows(output, "runs", day, run_id, [_run(run_id, len(documents))])


def _run(run_id, documents):
    hashes = dict.fromkeys(("code_hash", "model_hash", "policy_hash"), "0" * 64)
    counts = dict.fromkeys(("accepted", "referred", "rejected", "files_out_of_balance"), 0)
    return {"run_id": run_id, "documents": documents, "finished_at": NOON, "seconds": 1.0, **hashes, **counts} | {
        "policy": Policy().model_dump_json(),
        "accept_threshold": 0.8,
        "reject_threshold": 0.03,
        "code_version": "1",
        "model_version": "1",
    }


def decide(office, document_id, action, clerk="clerk-a", crop=None, **fields):
    item = open_item(office.index, clerk, document_id)
    decision = Decision(action=action, run_id=item.case.document["run_id"], revision=item.revision, **fields)
    return record(office.index, User(clerk, USERS[clerk]), document_id, decision, crop)


class Visitor:
    """A browser without scripts: it keeps its cookie, and sends the token of the last page that it loaded."""

    def __init__(self, app, name=None, password=PASSWORD):
        self.client = app.test_client()
        self.get("/sign-in")
        self.signing_in = name and self.submit("/sign-in", name=name, password=password)

    def get(self, path):
        return self._noting_token(self.client.get(path, follow_redirects=True))

    def submit(self, path, **form):
        return self._noting_token(self.client.post(path, data=form | {"csrf_token": self.token}, follow_redirects=True))

    def call(self, path, **body):
        return self.client.post(path, json=body, headers={"X-CSRFToken": self.token})

    def _noting_token(self, response):
        if token := re.search(rb'name="csrf-token" content="([^"]+)"', response.data):
            self.token = token[1].decode()
        return response
