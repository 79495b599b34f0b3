"""The tables' terms and figures, as a page shows them."""

import datetime as dt
from decimal import Decimal

UNKNOWN = "–"

DECISIONS = {"accept": "Accepted", "review": "For review", "reject": "Recommended for return"}
REASONS = {
    "matched": "Signature matches",
    "inconclusive": "Inconclusive",
    "no_reference": "No specimen on file",
    "signed": "Signed, not compared",
    "mandate_not_met": "Mandate not met",
    "copied": "Copy of the specimen",
    "duplicate": "Presented before",
    "poor_image": "Poor image",
    "unreadable": "Unreadable",
    "mismatch": "Signature does not match",
    "unsigned": "Not signed",
}
OUTCOMES = {"pending": "Waiting", "escalate": "Escalated", "pay": "Paid", "return": "Returned", "reopen": "Reopened"}
METHODS = {"scan": "Scanned ink", "pen": "Pen trace, with timing", "pen_shape": "Pen trace, by shape alone"}


def money(amount: Decimal | None) -> str:
    return UNKNOWN if amount is None else f"{amount:,.2f}"


def number(count: int | None) -> str:
    return UNKNOWN if count is None else f"{count:,}"


def score(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:.3f}"


def share(part: float, whole: float) -> str:
    if not whole:
        return UNKNOWN
    text = f"{part / whole:.1%}"
    return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(text, text) if 0 < part < whole else text


def moment(time: dt.datetime | None) -> str:
    return UNKNOWN if time is None else f"{time.astimezone(dt.UTC):%Y-%m-%d %H:%M:%S} UTC"


def file_name(uri: str) -> str:
    return uri.rpartition("/")[2]
