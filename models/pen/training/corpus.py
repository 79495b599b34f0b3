"""Labelled pen signatures, by writer, and the trials that are drawn from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from ....schemas.records import PenTrace


@dataclass
class PenWriter:
    """One signer's signatures, in the order they were made, and skilled forgeries of them."""

    dataset: str
    genuine: list[PenTrace] = field(default_factory=list)
    forged: list[PenTrace] = field(default_factory=list)
    sessions: list[int | None] = field(default_factory=list)  # of each genuine signature


def load_writers(folder: Path, splits: Sequence[str], pattern: str = "*") -> list[PenWriter]:
    """Read the Parquet files of the public pen sets."""
    writers: dict[tuple[str, str], PenWriter] = {}
    for file in sorted(folder.glob(f"{pattern}.parquet")):
        for row in pq.read_table(file, filters=[("split", "in", list(splits))]).to_pylist():
            writer = writers.setdefault((row["dataset"], row["writer"]), PenWriter(row["dataset"]))
            (writer.genuine if row["genuine"] else writer.forged).append(_trace(row))
            writer.sessions += [row["session"]] if row["genuine"] else []
    return [writer for writer in writers.values() if writer.forged and len(writer.genuine) > 1]


def _trace(row: dict[str, Any]) -> PenTrace:
    x, y, time_ms, pressure = (np.array(row[name] or [], np.float32) for name in ("x", "y", "time_ms", "pressure"))
    upwards = row["dataset"].startswith("svc")
    return PenTrace(
        x, -y if upwards else y, np.array(row["stroke"], np.int32), time_ms, pressure if len(pressure) else None
    )


def strangers(writer: PenWriter, writers: Sequence[PenWriter], rng: np.random.Generator) -> Iterator[PenTrace]:
    """Random forgeries without end: genuine signatures of other writers, from the same set if it has any."""
    others = [other for other in writers if other is not writer]
    others = [other for other in others if other.dataset == writer.dataset] or others
    while True:
        signatures = others[rng.integers(len(others))].genuine
        yield signatures[rng.integers(len(signatures))]
