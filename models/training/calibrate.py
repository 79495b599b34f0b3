"""Fit the fusion that turns a pair's measures into a calibrated score."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from ...schemas.records import Grey, Ink
from ..blocks import BlockNetwork
from ..canvas import REFERENCE_VIEWS, draw_views
from ..fusion import ALL_MEASURES, CNN_MEASURES, Calibration, Fusion, Linear, specimen_measures
from ..template import Template, make_template
from ..texture import HandMetric
from ..verifier import CALIBRATION_FILE, CLASSIFIERS, HAND_FILE, NETWORK_FILE, Pair, measure_pair
from .corpus import WriterSamples, some
from .lifting import CheckSorter

SPECIMENS, QUESTIONED, STRANGERS = 5, 8, 5  # for each writer

Kind = Literal["genuine", "skilled", "random"]
Example = tuple[dict[str, float], Kind]


class Panel(NamedTuple):
    """One writer's signatures, described."""

    dataset: str
    specimens: list[Template]
    genuine: list[Template]
    forged: list[Template]


class Trial(NamedTuple):
    """One questioned signature against each of a writer's specimens."""

    dataset: str
    kind: Kind
    questioned: Template
    specimens: list[Template]


def fit_calibration(
    writers: Sequence[WriterSamples], sorter: CheckSorter, folder: Path, rng: np.random.Generator
) -> None:
    """Fit the fused score on writers that neither the network nor the classifiers were trained on."""
    network, hand = BlockNetwork(folder / NETWORK_FILE), HandMetric.load(folder / HAND_FILE)
    trials = list(trials_of([_panel(writer, sorter, network, rng) for writer in writers]))
    measured: dict[str, list[tuple[list[Pair], Kind]]] = {}
    for name, kind in CLASSIFIERS.items():
        classifier = kind.load(folder / f"{name}.npz")
        measured[name] = [
            ([measure_pair(trial.questioned, each, classifier, hand) for each in trial.specimens], trial.kind)
            for trial in trials
        ]
    examples: dict[str, list[Example]] = {
        name: [(pair.measures, kind) for pairs, kind in rows for pair in pairs] for name, rows in measured.items()
    }
    fused = {
        name: Fusion(skilled=_logistic(rows, ALL_MEASURES), random=_logistic(rows, ALL_MEASURES, "random"))
        for name, rows in examples.items()
    }
    several = list(_several_specimens(measured["forest"], fused["forest"]))
    typical = [
        np.median([measures["blocks"] for measures, kind in examples["forest"] if kind == wanted])
        for wanted in ("genuine", "skilled")
    ]
    calibration = Calibration(
        cnn=_logistic(examples["forest"], CNN_MEASURES),
        fused=fused,
        several=_logistic(several, list(several[0][0])),
        agreeing_vote=float(np.mean(typical)),
    )
    (folder / CALIBRATION_FILE).write_text(calibration.model_dump_json(indent=2) + "\n")


def trials_of(panels: Sequence[Panel]) -> Iterator[Trial]:
    """Strangers are the writers next in the list, who are mostly of the same script."""
    for place, panel in enumerate(panels):
        others = [*panels[place + 1 :], *panels[:place]][:STRANGERS]
        strangers = [other.genuine[turn % len(other.genuine)] for turn, other in enumerate(others)]
        groups: dict[Kind, list[Template]] = {"genuine": panel.genuine, "skilled": panel.forged, "random": strangers}
        yield from (Trial(panel.dataset, kind, each, panel.specimens) for kind in groups for each in groups[kind])


def _panel(writer: WriterSamples, sorter: CheckSorter, network: BlockNetwork, rng: np.random.Generator) -> Panel:
    def described(strokes: Grey, views: int) -> Template:
        canvases = draw_views(strokes, REFERENCE_VIEWS[:views])
        return make_template(Ink(strokes), canvases, network.embed(canvases))

    genuine = some(writer.genuine, SPECIMENS + QUESTIONED, rng)
    count = min(SPECIMENS, (len(genuine) + 1) // 2)
    specimens = [described(sample.strokes, len(REFERENCE_VIEWS)) for sample in genuine[:count]]
    groups = genuine[count:], some(writer.forged, QUESTIONED, rng)
    questioned = ([described(sorter.scanned(sample, rng), 1) for sample in group] for group in groups)
    return Panel(writer.dataset, specimens, *questioned)


def _several_specimens(rows: Iterable[tuple[list[Pair], Kind]], fusion: Fusion) -> Iterator[Example]:
    for pairs, kind in rows:
        log_odds = [fusion.log_odds(pair.measures) for pair in pairs]
        for count in range(2, len(pairs) + 1):
            yield specimen_measures(log_odds[:count]), kind


def _logistic(examples: Sequence[Example], names: Sequence[str], against: Kind = "skilled") -> Linear:
    chosen = [(measures, kind == "genuine") for measures, kind in examples if kind in ("genuine", against)]
    table = np.array([[measures[name] for name in names] for measures, _ in chosen])
    mean, spread = table.mean(0), table.std(0) + 1e-9
    fit = LogisticRegression(C=0.1, class_weight="balanced")
    fit.fit((table - mean) / spread, [genuine for _, genuine in chosen])
    weights = fit.coef_[0] / spread
    bias = float(np.asarray(fit.intercept_)[0] - weights @ mean)
    return Linear(weights=dict(zip(names, weights.tolist(), strict=True)), bias=bias)
