"""Stability regions under their paper's protocol: SUSIG Visual, session 1, five genuine and five forged to train."""

import functools
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from inkaudit.models.pen.motion import Series, motion_of
from inkaudit.models.pen.stability import Partners, StabilityRegions, genuine_margin, similar_runs
from inkaudit.models.pen.strokes import cut_strokes
from inkaudit.models.pen.training.corpus import PenWriter, load_writers

FORMS = ("shape", "shape_and_duration")
PAPER_ACCURACY = (87.44, 95.00)
SPLITS = 6
TRAINING = 5


class Signatures:
    """One writer's signatures as strokes, numbered with the genuine ones first."""

    def __init__(self, writer: PenWriter) -> None:
        genuine = [trace for trace, session in zip(writer.genuine, writer.sessions, strict=True) if session != 2]
        self.strokes = [cut_strokes(motion_of(trace)) for trace in genuine + writer.forged]
        self.genuine, self.forged = np.split(np.arange(len(self.strokes)), [len(genuine)])
        self.partners = functools.cache(self._partners)

    def _partners(self, reference: int, questioned: int) -> Partners:
        return similar_runs(self.strokes[reference], self.strokes[questioned])

    def points(self, pair: Sequence[int], questioned: Sequence[int]) -> Series:
        """(r1, r2) by form and questioned signature."""
        first, second = pair
        regions = StabilityRegions.between(self.strokes[first], self.strokes[second], self.partners(first, second))
        ratios = [regions.ratios(self.strokes[q], [self.partners(r, q) for r in pair]) for q in questioned]
        return np.array(ratios).swapaxes(0, 1)


def judge(signatures: Signatures, rng: np.random.Generator) -> Series:
    """For one random split and each form: forgeries accepted, forgeries, genuine rejected, genuine."""
    genuine, forged = rng.permutation(signatures.genuine).tolist(), rng.permutation(signatures.forged).tolist()
    training = {
        pair: (
            signatures.points(pair, [index for index in genuine[:TRAINING] if index not in pair]),
            signatures.points(pair, forged[:TRAINING]),
        )
        for pair in combinations(genuine[:TRAINING], 2)
    }
    counts = []
    for form in range(len(FORMS)):
        pair = max(training, key=lambda pair: separation(*(points[form] for points in training[pair])))
        known = [points[form] for points in training[pair]]
        accepted_forged, accepted_genuine = (
            genuine_margin(signatures.points(pair, group[TRAINING:])[form], *known) > 0 for group in (forged, genuine)
        )
        counts.append([accepted_forged.sum(), len(accepted_forged), (~accepted_genuine).sum(), len(accepted_genuine)])
    return np.array(counts)


def separation(genuine: Series, forged: Series) -> float:
    """The references are the two that put the training signatures furthest from the training forgeries."""
    return float(genuine.mean() - forged.mean())


def rates(counts: Series) -> dict[str, float]:
    let_through, forged, turned_away, genuine = counts
    shares = {
        "accuracy": 1 - (let_through + turned_away) / (forged + genuine),
        "far": let_through / forged,
        "frr": turned_away / genuine,
    }
    return {name: round(100 * float(share), 2) for name, share in shares.items()}


def run_protocol(writers: Sequence[PenWriter]) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    counts = np.sum([[judge(each, rng) for _ in range(SPLITS)] for each in map(Signatures, writers)], axis=0)
    return {
        name: max(map(rates, counts[:, form]), key=lambda split: split["accuracy"])
        | {"mean": rates(counts[:, form].sum(axis=0))}
        for form, name in enumerate(FORMS)
    }


def reproduce(data: Path) -> dict[str, Any]:
    """The best of six splits, as the paper reports it, with the mean over the splits beside it."""
    everyone = load_writers(data / "pen", ("train", "validation", "test"), "susig_visual")
    writers = [writer for writer in everyone if 2 in writer.sessions]  # the paper's 94 came to both sessions
    if not writers:
        raise SystemExit(f"There is no SUSIG Visual in {data / 'pen'}.")
    figures = run_protocol(writers)
    print(f"{len(writers)} writers; accuracy / FAR / FRR in percent")
    for name, paper in zip(FORMS, PAPER_ACCURACY, strict=True):
        best, mean = ("{accuracy} / {far} / {frr}".format(**split) for split in (figures[name], figures[name]["mean"]))
        print(f"{name}: best split {best}; mean of {SPLITS} splits {mean}; the paper's accuracy {paper:.2f}")
    return figures | {"writers": len(writers)}
