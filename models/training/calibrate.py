"""Fit the fusion that turns a pair's measures into a calibrated score."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from ...schemas.records import Ink
from ..blocks import BlockNetwork
from ..canvas import REFERENCE_VIEWS, draw_views
from ..fusion import ALL_MEASURES, CNN_MEASURES, Calibration, Linear, specimen_measures
from ..template import Template, make_template
from ..texture import HandMetric
from ..verifier import CALIBRATION_FILE, CLASSIFIERS, HAND_FILE, NETWORK_FILE, Pair, measure_pair
from .corpus import WriterSamples, some
from .lifting import CheckSorter

SPECIMENS, QUESTIONED = 5, 8  # of each writer


class Trial(NamedTuple):
    """One questioned signature against several specimens, by each feature classifier."""

    genuine: bool
    pairs: dict[str, list[Pair]]


def fit_calibration(
    writers: Sequence[WriterSamples], sorter: CheckSorter, folder: Path, rng: np.random.Generator
) -> None:
    """Fit the fused score on writers that neither the network nor the classifiers were trained on."""
    trials = list(_trials(writers, sorter, folder, rng))

    def fitted(classifier: str, names: Sequence[str]) -> Linear:
        return _logistic(
            [(pair.measures, trial.genuine) for trial in trials for pair in trial.pairs[classifier]], names
        )

    fused = {name: fitted(name, ALL_MEASURES) for name in CLASSIFIERS}
    several = [
        (
            specimen_measures([fused["forest"].log_odds(pair.measures) for pair in trial.pairs["forest"][:count]]),
            trial.genuine,
        )
        for trial in trials
        for count in range(2, len(trial.pairs["forest"]) + 1)
    ]
    typical = [
        np.median([pair.match.likeness for trial in trials if trial.genuine == kind for pair in trial.pairs["forest"]])
        for kind in (True, False)
    ]
    calibration = Calibration(
        cnn=fitted("forest", CNN_MEASURES),
        fused=fused,
        several=_logistic(several, list(several[0][0])),
        agreeing_vote=float(np.mean(typical)),
    )
    (folder / CALIBRATION_FILE).write_text(calibration.model_dump_json(indent=2) + "\n")


def _trials(
    writers: Sequence[WriterSamples], sorter: CheckSorter, folder: Path, rng: np.random.Generator
) -> Iterator[Trial]:
    network, hand = BlockNetwork(folder / NETWORK_FILE), HandMetric.load(folder / HAND_FILE)
    classifiers = {name: kind.load(folder / f"{name}.npz") for name, kind in CLASSIFIERS.items()}

    def described(strokes: np.ndarray, views: int) -> Template:
        canvases = draw_views(strokes, REFERENCE_VIEWS[:views])
        return make_template(Ink(strokes), canvases, network.embed(canvases))

    for writer in writers:
        genuine = some(writer.genuine, SPECIMENS + QUESTIONED, rng)
        count = min(SPECIMENS, (len(genuine) + 1) // 2)
        specimens = [described(sample.strokes, len(REFERENCE_VIEWS)) for sample in genuine[:count]]
        for sample in genuine[count:] + some(writer.forged, QUESTIONED, rng):
            questioned = described(sorter.scanned(sample, rng), 1)
            pairs = {
                name: [measure_pair(questioned, specimen, classifier, hand) for specimen in specimens]
                for name, classifier in classifiers.items()
            }
            yield Trial(sample.genuine, pairs)


def _logistic(examples: Sequence[tuple[dict[str, float], bool]], names: Sequence[str]) -> Linear:
    table = np.array([[measures[name] for name in names] for measures, _ in examples])
    mean, spread = table.mean(0), table.std(0) + 1e-9
    fit = LogisticRegression(C=0.3, class_weight="balanced").fit(
        (table - mean) / spread, [kind for _, kind in examples]
    )
    weights = fit.coef_[0] / spread
    return Linear(
        weights=dict(zip(names, weights.tolist(), strict=True)), bias=float(fit.intercept_[0] - weights @ mean)
    )
