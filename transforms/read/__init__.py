"""Stage 1: from files to pages, checks and pen traces."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .parts import read_parts

__all__ = ["read_parts"]


def __getattr__(name: str) -> Any:
    # Planning and reading a CSV need no image library, so it is imported on first use.
    if name != "read_parts":
        raise AttributeError(name)
    from .parts import read_parts

    return read_parts
