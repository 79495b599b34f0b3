"""What the reference store knows about a specimen."""

import datetime as dt
import unicodedata
from dataclasses import dataclass
from decimal import Decimal

ALWAYS = dt.date.min


@dataclass(frozen=True, slots=True)
class Specimen:
    """One signer's specimen on one account. Both validity dates are inclusive, and None is unbounded."""

    reference_id: str
    account: str
    signer: str
    image_id: str
    routing: str | None = None
    group: str | None = None
    limit: Decimal | None = None
    facsimile: bool = False
    valid_from: dt.date | None = None
    valid_to: dt.date | None = None
    revoked_from: dt.date | None = None

    def status(self, day: dt.date) -> str:
        """`valid`, `revoked`, `expired` or `not yet valid`, for a document of that day."""
        if self.revoked_from and day >= self.revoked_from:
            return "revoked"
        if self.valid_to and day > self.valid_to:
            return "expired"
        return "not yet valid" if self.valid_from and day < self.valid_from else "valid"

    def serves(self, routing: str | None, day: dt.date) -> bool:
        return self.routing in (None, routing) and self.status(day) == "valid"


def name_key(name: str) -> str:
    """Signers and groups are told apart by name, whatever its letter case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
