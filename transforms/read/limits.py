"""What is refused as too large. Each limit is checked against a header, before the memory would be spent."""

from ...schemas.errors import UnreadableError

MAX_PIXELS = 150_000_000  # A4 at 1200 dpi is 139 million
MAX_PAGES = 10_000
MAX_DOCUMENT_BYTES = 4 * 2**30
MAX_CASH_LETTER_BYTES = 64 * 2**30
MAX_RECORD_BYTES = 16 * 2**20  # X9's own length fields end at about 10 MB
MAX_PEN_BYTES = 16 * 2**20
MAX_CSV_BYTES = 256 * 2**20
MAX_ARCHIVE_BYTES = 64 * 2**30
MAX_ARCHIVE_MEMBERS = 100_000
# Blank uncompressed scans shrink a thousandfold, so the ratio counts only for archives that grow past FREE_EXPANSION.
MAX_EXPANSION_RATIO = 100
FREE_EXPANSION_BYTES = 2**30


def require_within(found: int, limit: int, unit: str, subject: str = "The file") -> None:
    if found > limit:
        raise UnreadableError(f"{subject} has {found:,} {unit}; the limit is {limit:,}.")
