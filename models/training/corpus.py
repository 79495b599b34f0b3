"""Read labelled signatures from a folder of Parquet files, laid out as docs/training.md describes."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import pyarrow.parquet as pq

from ...schemas.records import Grey
from ..strokes import binarise, cropped


@dataclass(frozen=True, slots=True)
class Sample:
    """One labelled signature as clean, cropped strokes. A forgery carries the name of the writer it imitates."""

    dataset: str
    writer: str
    genuine: bool
    strokes: Grey
    dpi: float = 300


class WriterSamples(NamedTuple):
    dataset: str
    genuine: list[Sample]
    forged: list[Sample]
    drawn: bool = False

    @property
    def can_calibrate(self) -> bool:
        return len(self.genuine) > 2 and bool(self.forged)


def by_writer(samples: Iterable[Sample]) -> list[WriterSamples]:
    """Group samples, in the order of their data sets' and writers' names."""
    writers: dict[tuple[str, str], WriterSamples] = {}
    for sample in samples:
        writer = writers.setdefault((sample.dataset, sample.writer), WriterSamples(sample.dataset, [], []))
        (writer.genuine if sample.genuine else writer.forged).append(sample)
    return [writers[key] for key in sorted(writers)]


def some(samples: Sequence[Sample], count: int, rng: np.random.Generator) -> list[Sample]:
    """Return up to `count` samples, at random."""
    return [samples[index] for index in rng.permutation(len(samples))[:count]]


def read_rows(folder: Path, splits: Collection[str], pattern: str = "*") -> Iterator[dict[str, Any]]:
    for file in sorted(folder.glob(f"{pattern}.parquet")):
        yield from pq.read_table(file, filters=[("split", "in", list(splits))]).to_pylist()


def decode_grey(image: bytes) -> Grey:
    return np.asarray(cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_GRAYSCALE), np.uint8)


def read_signatures(data: Path, splits: Collection[str], pattern: str = "*") -> Iterator[Sample]:
    for row in read_rows(data / "signatures", splits, pattern):
        strokes = cropped(binarise(decode_grey(row["image"]))).copy()
        yield Sample(row["dataset"], row["writer"], row["genuine"], strokes, row["dpi"])
