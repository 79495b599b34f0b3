"""More writers to learn from: pen-tablet sets and the motor model's synthetic writers, drawn as ink."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...schemas.records import Grey, PenTrace
from ..pen.draw import render_trace
from ..pen.training.corpus import load_writers
from ..strokes import cropped
from ..synthetic.writers import Writer
from .corpus import Sample, WriterSamples

SAMPLES = 8  # of each kind, for each writer


def pen_writers(data: Path, rng: np.random.Generator) -> Iterator[WriterSamples]:
    for writer in load_writers(data / "pen", ["train"]):
        yield _drawn(writer.dataset.split("_")[0], writer.genuine[:SAMPLES], writer.forged[:SAMPLES], rng)


def synthetic_writers(count: int, rng: np.random.Generator) -> Iterator[WriterSamples]:
    for seed in rng.integers(2**20, 2**31, size=count).tolist():  # the demo and the tests use small seeds
        writer = Writer(seed)
        genuine, forged = ([make(rng) for _ in range(4)] for make in (writer.sign, writer.forge))
        yield _drawn("synthetic", genuine, forged, rng)


def _drawn(dataset: str, genuine: list[PenTrace], forged: list[PenTrace], rng: np.random.Generator) -> WriterSamples:
    def samples(traces: list[PenTrace], is_genuine: bool) -> list[Sample]:
        return [Sample(dataset, "", is_genuine, _strokes(trace, rng)) for trace in traces]

    return WriterSamples(dataset, samples(genuine, True), samples(forged, False), drawn=True)


def _strokes(trace: PenTrace, rng: np.random.Generator) -> Grey:
    height = int(np.clip(560 * np.ptp(trace.y) / (np.ptp(trace.x) + 1e-3), 24, 200))
    return cropped((render_trace(trace, height, rng.uniform(2.5, 5)) > 127) * np.uint8(255))
