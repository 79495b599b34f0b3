"""Bytes to text, for files that people type or export."""

from chardet import EncodingEra, detect


def decode_text(data: bytes) -> str | None:
    """The text, or None if the bytes are not text."""
    found = detect(data, encoding_era=EncodingEra.MODERN_WEB, max_bytes=len(data) + 1, prefer_superset=True)
    return data.decode(found["encoding"], "replace") if found["encoding"] else None
