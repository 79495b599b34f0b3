"""Draw training batches: pairs of writers from one data set, each with genuine samples and forgeries."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ...schemas.records import Floats
from ..synthetic.sheet import pick
from .augment import Hand
from .corpus import Sample, WriterSamples, some
from .lifting import CheckSorter
from .pair_loss import FORGED, GENUINE, WRITERS

DRAWN_WEIGHT = 0.2  # ink drawn from pen traces or a motor model is plentiful, but lacks a real pen's texture


class Batches:
    def __init__(self, writers: Sequence[WriterSamples], sorter: CheckSorter) -> None:
        by_dataset = defaultdict(list)
        for writer in writers:
            by_dataset[writer.dataset].append(writer)
        self._sets: list[list[WriterSamples]] = list(by_dataset.values())
        self._everybody, self._sorter = writers, sorter
        # Square roots keep one large set from crowding out the other scripts.
        weights = np.array([math.sqrt(len(each)) * (DRAWN_WEIGHT if each[0].drawn else 1) for each in self._sets])
        self._shares = weights / weights.sum()

    def draw(self, rng: np.random.Generator) -> Floats:
        """Return canvases by writer and sample, genuine ones first. Writers 0 and 1 are peers, 2 and 3, and so on."""
        rows = []
        for _ in range(WRITERS // 2):
            peers, hand = self._sets[rng.choice(len(self._sets), p=self._shares)], Hand(rng)
            peers = peers if len(peers) > 1 else self._everybody
            first, second = (peers[index] for index in rng.choice(len(peers), 2, replace=False))
            for writer, other in ((first, second), (second, first)):
                samples = _draw(writer.genuine, GENUINE, rng) + _draw(writer.forged or other.genuine, FORGED, rng)
                rows.append([hand.canvas(self._sorter.scanned(sample, rng), rng) for sample in samples])
        return np.array(rows, np.float32) / np.float32(255)


def _draw(samples: Sequence[Sample], count: int, rng: np.random.Generator) -> list[Sample]:
    chosen = some(samples, count, rng)
    return chosen + [pick(rng, samples) for _ in range(count - len(chosen))]
