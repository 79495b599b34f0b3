"""What the job asks the sandbox about checks. Kept apart, because the sandbox must load what it runs."""

import hashlib
from collections.abc import Iterator, Sequence
from decimal import Decimal

from ..schemas.documents import Piece
from ..schemas.errors import UnreadableError
from ..schemas.policy import Policy
from ..schemas.records import Page
from ..schemas.sources import Check
from .read.x9 import read_checks

KEY_BYTES = 16


def account_and_serial(check: Check, policy: Policy) -> tuple[str | None, str | None]:
    return check.account_and_serial(policy.on_us_pattern(check.routing))


def front_of(check: Check) -> Page:
    from .read.raster import decode_front  # Planning needs no image library.

    if check.problem or check.front is None:
        raise UnreadableError(check.problem)
    return decode_front(check.front)


def presentment_keys(pieces: Sequence[Piece], policy: Policy) -> Iterator[list[tuple[bytes, int]]]:
    """For each piece, the (key, position) of its checks whose routing, account, serial and amount are all known."""
    for piece in pieces:
        yield [(key, position) for key, position in _keys(piece, policy) if key]


def _keys(piece: Piece, policy: Policy) -> Iterator[tuple[bytes | None, int]]:
    if piece.span:
        for check in read_checks(piece.source, piece.span):
            yield _key(check.routing, *account_and_serial(check, policy), check.amount), check.position
    elif (entry := piece.source.entry) and piece.pages[0] == 1:
        yield _key(entry.routing, entry.account, entry.serial, entry.amount), 1


def _key(routing: str | None, account: str | None, serial: str | None, amount: Decimal | None) -> bytes | None:
    if not (routing and account and serial) or amount is None:
        return None
    # Two capture systems pad the same serial to different widths.
    fields = (routing, account, serial.lstrip("0"), f"{amount:.2f}")
    return hashlib.blake2b("\0".join(fields).encode(), digest_size=KEY_BYTES).digest()
