"""Labelled pairs for the fusion, varied so that it meets more writers and pads than the data hold."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ....schemas.records import PenTrace
from ..alignment import align
from ..evidence import Evidence, evidence_of
from ..motion import Motion, motion_of
from .corpus import PenWriter, strangers
from .devices import on_random_pad

GENUINE, FORGED, OTHER = range(3)  # in the order of the fusion's classes

_SPECIMENS, _GENUINE, _FORGED, _STRANGERS = 3, 5, 6, 3  # signatures in a round


@dataclass(frozen=True)
class Trials:
    evidence: Evidence
    label: NDArray[np.int64]
    writer: NDArray[np.int64]

    def where(self, chosen: NDArray[np.bool_]) -> "Trials":
        return Trials(Evidence(*(part[chosen] for part in self.evidence)), self.label[chosen], self.writer[chosen])


def draw_trials(writers: Sequence[PenWriter], timed: bool, rounds: int, seed: int = 0) -> Trials:
    """Each data set gets about this many rounds of 45 pairs, however many writers it has."""
    rng = np.random.default_rng(seed)
    sizes = Counter(writer.dataset for writer in writers)
    rows = [
        (*evidence, label, number)
        for number, writer in enumerate(writers)
        for _ in range(math.ceil(rounds / sizes[writer.dataset]))
        for evidence, label in _round(writer, strangers(writer, writers, rng), timed, rng)
    ]
    summary, places, label, number = (np.array(column) for column in zip(*rows, strict=True))
    return Trials(Evidence(summary, places), label, number)


def _round(
    writer: PenWriter, others: Iterator[PenTrace], timed: bool, rng: np.random.Generator
) -> Iterator[tuple[Evidence, int]]:
    slant = np.eye(2) + rng.normal(0, 0.12, (2, 2))
    tempo, keeps_pressure = np.exp(rng.normal(0, 0.12)), rng.random() < 0.8

    def recorded(trace: PenTrace) -> Motion:
        x, y = (slant @ [trace.x, trace.y]).astype(np.float32)
        trace = replace(_slowed(trace, tempo), x=x, y=y, pressure=trace.pressure if keeps_pressure else None)
        return motion_of(on_random_pad(trace, rng), timed)

    genuine, forged = ([group[i] for i in rng.permutation(len(group))] for group in (writer.genuine, writer.forged))
    specimens, rest = genuine[: min(_SPECIMENS, len(genuine) - 1)], genuine[min(_SPECIMENS, len(genuine) - 1) :]
    groups = {GENUINE: rest[:_GENUINE], FORGED: forged[:_FORGED], OTHER: islice(others, _STRANGERS)}
    questions = [(recorded(trace), label) for label, group in groups.items() for trace in group]
    questions.append((recorded(_spoiled(rest[0], timed, rng)), OTHER))
    for specimen in map(recorded, specimens):
        for questioned, label in questions:
            yield evidence_of(align(specimen, questioned)), label


def _spoiled(trace: PenTrace, timed: bool, rng: np.random.Generator) -> PenTrace:
    """What no forger in the data tried: the right shape at quite another pace, or only a part of it."""
    if timed and rng.random() < 0.6:
        return _slowed(trace, rng.uniform(2.2, 5) ** rng.choice([-1, 1]))
    count = max(2, int(len(trace.x) * rng.uniform(0.1, 0.5)))
    start = rng.integers(len(trace.x) - count + 1)
    columns = (getattr(trace, field.name) for field in fields(trace))
    return PenTrace(*(column if column is None else column[start : start + count] for column in columns))  # pyright: ignore[reportArgumentType]


def _slowed(trace: PenTrace, factor: float) -> PenTrace:
    return trace if trace.time_ms is None else replace(trace, time_ms=trace.time_ms * np.float32(factor))
