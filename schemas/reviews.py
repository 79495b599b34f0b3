"""What people decided, and the views that put it beside what the machine decided."""

from typing import Literal

import pyarrow as pa

from .tables import COUNT, DOCUMENT_ID, FRACTION, MOMENT, MONEY, SCORE, TABLES, TEXT, table

Action = Literal["pay", "return", "escalate", "reopen"]

RETURN_REASONS = {
    "L": "Signature irregular",
    "K": "Signature missing",
    "U": "Unusable image",
    "Y": "Duplicate presentment",
}

REVIEWS = table(
    "One row for each thing a clerk did to a document. Rows are only ever added: the highest `revision` holds.",
    DOCUMENT_ID,
    ("run_id", TEXT, "The judgement that the clerk was looking at."),
    ("revision", COUNT, "1 for the document's first review, then 2, and so on."),
    ("action", TEXT, "`pay`, `return`, `escalate`, or `reopen`, which takes an earlier decision back."),
    ("return_code", TEXT, "The X9 return reason code that the clerk chose (K, L, U or Y); null unless returned."),
    ("note", TEXT, "The clerk's note, else null."),
    ("reviewer", TEXT, "The clerk's user name."),
    ("reviewed_at", MOMENT, "When, in UTC."),
    ("crop_page", COUNT, "Page of the signature that the clerk cropped and had scored again, else null."),
    ("crop_x", FRACTION, "Left edge of that crop, as a fraction of the page's width."),
    ("crop_y", FRACTION, "Its top edge, as a fraction of the page's height."),
    ("crop_width", FRACTION, "Its width, as a fraction of the page's."),
    ("crop_height", FRACTION, "Its height, as a fraction of the page's."),
    ("crop_score", SCORE, "Its score; null if there was no specimen to compare with."),
    ("crop_reference_id", TEXT, "The specimen that it matched best."),
    ("crop_model_hash", TEXT, "Digest of the weights that scored it."),
)

ALL_TABLES = TABLES | {"reviews": REVIEWS}

OUTCOMES = table(
    "One row for each document: its latest judgement, with every column of `documents`, then the clerk's word on it.",
    ("outcome", TEXT, "`pay`, `return`, `escalate`, or `pending` while it waits for a clerk. Only clerks return."),
    ("decided_by", TEXT, "`machine` or `clerk`; null while pending."),
    ("outcome_code", TEXT, "The X9 return reason code of a confirmed return, else null."),
    ("reviewer", TEXT, "The clerk whose decision holds, else null."),
    ("reviewed_at", MOMENT, "When the clerk decided, in UTC."),
    ("note", TEXT, "That clerk's note."),
    ("risk", SCORE, "From 0 to 1: one less the score where the score decided, and 1 for every other reason."),
    ("amount_at_risk", MONEY, "`amount` times `risk`, by which the queue is ordered. A ranking, not a forecast."),
)

BUSINESS_DATE = table(
    "The partition key.", ("business_date", pa.date32(), "The business date, read from the file's path.")
).field(0)
