"""What each part of the verifier contributes, on cropped signatures with paper tone and canvas removed.

    python benchmarks/verifying.py --data DATA [--split test] [--dataset cedar] [--model DIR]

Prints equal error rates in percent, against skilled forgeries by data set and against other writers, as JSON.
"""

import argparse
import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from public_data import SPLITS, percent

from inkaudit.models.bundle import Models, load_models
from inkaudit.models.metrics import equal_error_rate
from inkaudit.models.template import Template
from inkaudit.models.training.augment import with_another_pen
from inkaudit.models.training.calibrate import QUESTIONED, SPECIMENS, Panel, Trial, trials_of
from inkaudit.models.training.corpus import Sample, WriterSamples, by_writer, read_signatures, some
from inkaudit.models.verifier import measure_pair
from inkaudit.schemas.records import Ink, Page
from inkaudit.transforms.denoise import specimen_ink
from inkaudit.transforms.verify import describe

Scorer = Callable[[Template, Sequence[Template]], float]


def panel_of(writer: WriterSamples, models: Models, rng: np.random.Generator) -> Panel:
    def inks(samples: Sequence[Sample]) -> list[Ink]:
        return [specimen_ink([Page(1, 255 - np.pad(sample.strokes, 16))], models)[0] for sample in samples]

    specimens = describe(inks(writer.genuine[:SPECIMENS]), models, reference=True)
    groups = (some(group, QUESTIONED, rng) for group in (writer.genuine[SPECIMENS:], writer.forged))
    return Panel(writer.dataset, specimens, *(describe(inks(group), models) for group in groups))


def with_other_pens(panel: Panel, models: Models, rng: np.random.Generator) -> Panel:
    def rewritten(group: list[Template]) -> list[Template]:
        return describe(
            [Ink(with_another_pen(each.ink.strokes, rng, rng.uniform(0.15, 0.55))) for each in group], models
        )

    return panel._replace(genuine=rewritten(panel.genuine), forged=rewritten(panel.forged))


def level_only(specimen: Template) -> Template:
    blocks = specimen.blocks
    return replace(specimen, blocks=replace(blocks, shapes=blocks.shapes[:1], weights=blocks.weights[:1]))


def scorers(models: Models) -> dict[str, Scorer]:
    """A part is left out by dropping its terms from the shipped fusion, without fitting the rest again."""
    verifier = models.verifier
    weights = verifier.calibration.fused["forest"].skilled.weights

    def terms(*prefixes: str, classifier: str = "forest") -> Scorer:
        def score(questioned: Template, specimens: Sequence[Template]) -> float:
            measures = measure_pair(questioned, specimens[0], verifier.classifier(classifier), verifier.hand).measures
            return sum(weights[name] * value for name, value in measures.items() if name.startswith(prefixes))

        return score

    def shipped(count: int, prepare: Callable[[Template], Template] = lambda each: each) -> Scorer:
        return lambda questioned, given: (
            verifier.compare(questioned, [*map(prepare, given[:count])], explain=False).score
        )

    cnn = ("blocks", "style", "fluency", "reference_fluency")
    return {
        "shipped": shipped(1),
        "3 specimens": shipped(3),
        "5 specimens": shipped(5),
        "no rotations": shipped(1, level_only),
        "CNN alone": terms(*cnn),
        "line quality alone": terms("hand"),
        "forest alone": terms("features"),
        "SVM alone": terms("features", classifier="svm"),
        "CNN and forest": terms(*cnn, "features"),
    }


def error_rates(trials: Sequence[Trial], scorer: Scorer) -> dict[str, float]:
    """Each of a writer's first three specimens takes a turn at being the first."""
    rows = [
        (trial.dataset, trial.kind, scorer(trial.questioned, trial.specimens[turn:] + trial.specimens[:turn]))
        for trial in trials
        for turn in range(3)
    ]

    def rate(dataset: str | None, against: str) -> float:
        scores = ([s for d, k, s in rows if k == kind and dataset in (d, None)] for kind in ("genuine", against))
        return percent(equal_error_rate(*scores))

    by_dataset = {dataset: rate(dataset, "skilled") for dataset in sorted({trial.dataset for trial in trials})}
    return by_dataset | {"all": rate(None, "skilled"), "other writers": rate(None, "random")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--split", default="test", choices=SPLITS)
    parser.add_argument("--dataset", nargs="+", default=["cedar", "dutch", "hindi", "bengali", "utsig"])
    parser.add_argument("--model")
    options = parser.parse_args()
    models, rng = load_models(options.model), np.random.default_rng(0)
    samples = (sample for name in options.dataset for sample in read_signatures(options.data, [options.split], name))
    writers = [writer for writer in by_writer(samples) if writer.forged and len(writer.genuine) > SPECIMENS]
    panels, parts = [panel_of(writer, models, rng) for writer in writers], scorers(models)
    figures = {name: error_rates(list(trials_of(panels)), scorer) for name, scorer in parts.items()}
    repenned = [with_other_pens(panel, models, rng) for panel in panels]
    print(json.dumps(figures | {"other pens": error_rates(list(trials_of(repenned)), parts["shipped"])}))


if __name__ == "__main__":
    main()
