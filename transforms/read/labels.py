"""Labelled signatures, for evaluating, calibrating and training."""

from ...schemas.manifest import LabelEntry
from .user_csv import read_csv


def read_labels(uri: str) -> list[LabelEntry]:
    """Read `path,writer,label`. One bad row refuses the file, since figures from part of it would mislead."""
    return read_csv(uri, LabelEntry).values()
