"""Verification of signatures captured on a pad."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .matcher import PenMatcher

__all__ = ["MATCHER_NAMES", "PenMatcher"]

MATCHER_NAMES = (
    "fusion",
    "stability",
    "stability_pair",
    "dtw",
    "dtw_strokes",
    "hmm",
    "euclidean",
    "weighted",
    "mahalanobis",
    "mixture",
    "parzen",
)


def __getattr__(name: str) -> Any:
    if name == "PenMatcher":
        from .matcher import PenMatcher

        return PenMatcher
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
