"""What goes into a document's vote, and what comes out."""

import datetime as dt
import math
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, get_args

from .records import Comparison, Kind

Decision = Literal["accept", "review", "reject"]
# In order of precedence: where several reasons apply, the first is given.
Reason = Literal[
    "unreadable",
    "poor_image",
    "duplicate",
    "unsigned",
    "copied",
    "mismatch",
    "no_reference",
    "mandate_not_met",
    "inconclusive",
    "signed",
    "matched",
]
PRECEDENCE: tuple[Reason, ...] = get_args(Reason)
RETURN_CODES: dict[Reason, str] = {
    "unreadable": "U",
    "poor_image": "U",
    "duplicate": "Y",
    "unsigned": "K",
    "copied": "L",
    "mismatch": "L",
    "mandate_not_met": "K",
}


def decision_for(reason: Reason) -> Decision:
    if reason == "matched":
        return "accept"
    return "reject" if reason in ("mismatch", "unsigned") else "review"


@dataclass(frozen=True, slots=True)
class Claim:
    """What a document says of itself. All of `accounts` must have signed; None and () mean unknown."""

    accounts: tuple[str, ...]
    date: dt.date
    routing: str | None = None
    amount: Decimal | None = None
    kind: Kind | None = None


@dataclass(frozen=True, slots=True)
class Signer:
    """A person who may sign on an account, on the terms that hold on the document's date."""

    account: str
    name: str
    group: str | None = None
    limit: Decimal | None = None
    facsimile: bool = False

    def may_sign(self, amount: Decimal | None) -> bool:
        """An unknown amount may be over any limit."""
        return self.limit is None or (amount is not None and amount <= self.limit)


@dataclass(frozen=True, slots=True)
class Match:
    """One signature against one signer. `reference_id` is the signer's specimen that came closest."""

    signer: Signer
    reference_id: str
    comparison: Comparison

    @property
    def score(self) -> float:
        """A comparison that gave no number must not be sorted among the good ones."""
        return self.comparison.score if math.isfinite(self.comparison.score) else 0.0


@dataclass(frozen=True, slots=True)
class Party:
    """The outcome for one required account. `signature` indexes the document's signatures."""

    account: str
    status: Reason
    detail: str
    signature: int | None = None
    signer: str | None = None
    score: float | None = None


@dataclass(frozen=True, slots=True)
class Verdict:
    """The outcome for a document. `matches` has each signature's best match, or None where none was compared."""

    reason: Reason
    detail: str
    return_code: str | None
    score: float | None
    parties: tuple[Party, ...]
    matches: tuple[Match | None, ...]

    @property
    def decision(self) -> Decision:
        return decision_for(self.reason)
