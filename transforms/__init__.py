"""The stages of the job as plain functions, and as PTransforms for a pipeline of your own.

    from inkaudit.transforms import Denoise, LocateSignatures, PlanUnits, ReadPages

    sheets = paths | PlanUnits("my-run", today) | ReadPages() | LocateSignatures() | Denoise()

A PTransform is imported when first used, so that the plain functions do not wait for Beam.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .beam import (
        Denoise,
        EmbedBlocks,
        GatherDocuments,
        LocateSignatures,
        MatchSignatures,
        MeasureFeatures,
        PictureSignatures,
        PlanUnits,
        ReadPages,
        SliceBlocks,
        Vote,
        WriteTables,
    )

__all__ = [
    "Denoise",
    "EmbedBlocks",
    "GatherDocuments",
    "LocateSignatures",
    "MatchSignatures",
    "MeasureFeatures",
    "PictureSignatures",
    "PlanUnits",
    "ReadPages",
    "SliceBlocks",
    "Vote",
    "WriteTables",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".beam", __name__), name)
