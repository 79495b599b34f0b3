"""Turn a labelled CSV into scored trials: each writer's first genuine samples against everything else."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from ...models.bundle import Models, load_models
from ...models.features import FEATURE_NAMES, differences
from ...schemas.errors import UnreadableError, UsageError
from ...schemas.manifest import LabelEntry
from ...schemas.records import Ink, Methods
from ...transforms.read.labels import read_labels
from ...transforms.verify import Template, compare_templates, describe
from ..describing import read_file, sole_ink
from ..workers import Progress, map_on_cores, no_progress

TrialKind = Literal["genuine", "skilled", "random"]

# Writers are scored in panels, whose members are each other's random forgers: time grows linearly, memory not at all.
_PANEL_SIZE = 12
_LENT_BY_EACH_WRITER = 2


class Trial(NamedTuple):
    """One questioned file against the first `specimens` genuine samples of `writer`."""

    dataset: str
    writer: str
    specimens: int
    kind: TrialKind
    path: str
    score: float


@dataclass
class Trials:
    """The scores, and a sentence for each file or writer that was left out."""

    scored: list[Trial] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    absolute_shap: np.ndarray = field(default_factory=lambda: np.zeros(len(FEATURE_NAMES)))

    @property
    def importances(self) -> dict[str, float]:
        """Each feature's share of the absolute SHAP values on genuine and skilled scans, the largest first."""
        shares = self.absolute_shap / (self.absolute_shap.sum() or 1)
        return {FEATURE_NAMES[index]: float(shares[index]) for index in np.argsort(-shares) if shares.any()}


@dataclass
class _Writer:
    dataset: str
    name: str
    specimens: list[Template]
    genuine: list[tuple[str, Template]]
    forged: list[tuple[str, Template]]


def score_trials(
    labels: str,
    specimens: Sequence[int] = (1,),
    *,
    split: str | None = None,
    model: str | None = None,
    methods: Methods = Methods(),  # noqa: B008 (immutable)
    workers: int | None = None,
    progress: Progress = no_progress,
) -> Trials:
    """Score the same questioned signatures with each number of specimens."""
    if min(specimens) < 1:
        raise UsageError("The number of specimens must be at least 1.")
    panels = list(_panels(_entries_of_split(labels, split)))
    score = partial(_score_panel, counts=sorted(set(specimens)), model=model, methods=methods)
    trials = Trials()
    for done, part in enumerate(map_on_cores(score, panels, workers), start=1):
        trials.scored += part.scored
        trials.left_out += part.left_out
        trials.absolute_shap += part.absolute_shap
        progress(done, len(panels))
    kinds = {trial.kind for trial in trials.scored}
    if "genuine" not in kinds or len(kinds) < 2:
        needs = f"a writer with over {max(specimens)} genuine signatures, and forgeries or a second writer"
        raise UsageError(" ".join([f"Nothing can be measured: {labels} needs {needs}.", *trials.left_out[:3]]))
    return trials


def _entries_of_split(labels: str, split: str | None) -> list[LabelEntry]:
    entries = read_labels(labels)
    chosen = [entry for entry in entries if split is None or entry.split == split.lower()]
    if entries and not chosen:
        splits = ", ".join(sorted({entry.split for entry in entries if entry.split})) or "none"
        raise UsageError(f"No row of {labels} is in the split {split!r}. Its splits: {splits}.")
    return list(dict.fromkeys(chosen))


def _panels(entries: Sequence[LabelEntry]) -> Iterator[list[list[LabelEntry]]]:
    datasets: dict[str | None, dict[str, list[LabelEntry]]] = defaultdict(lambda: defaultdict(list))
    for entry in entries:
        datasets[entry.dataset][entry.writer].append(entry)
    for by_writer in datasets.values():
        writers = list(by_writer.values())
        count = -(-len(writers) // _PANEL_SIZE)
        yield from (writers[start::count] for start in range(count))


def _score_panel(panel: list[list[LabelEntry]], counts: list[int], model: str | None, methods: Methods) -> Trials:
    models, trials = load_models(model), Trials()
    writers = [writer for entries in panel if (writer := _load_writer(entries, counts[-1], models, trials.left_out))]
    for place, writer in enumerate(writers):
        for kind, samples in _questioned(writers, place):
            for path, questioned in samples:
                comparisons = compare_templates(
                    [(questioned, writer.specimens[:n]) for n in counts], models, methods=methods
                )
                if comparisons[-1].copied:
                    trials.left_out.append(f"{path} is a copy of a specimen of {writer.name}.")
                    continue
                scores = zip(counts, comparisons, strict=True)
                trials.scored += [Trial(writer.dataset, writer.name, n, kind, path, each.score) for n, each in scores]
                if kind != "random" and comparisons[0].method == "scan":
                    trials.absolute_shap += _absolute_shap(questioned, writer.specimens[0], models, methods)
    return trials


def _absolute_shap(questioned: Template, specimen: Template, models: Models, methods: Methods) -> np.ndarray:
    classifier = models.verifier.classifier(methods.feature_classifier)
    return np.abs(classifier.explain(differences(questioned.features, specimen.features))[1])


def _questioned(panel: Sequence[_Writer], place: int) -> Iterator[tuple[TrialKind, list[tuple[str, Template]]]]:
    yield "genuine", panel[place].genuine
    yield "skilled", panel[place].forged
    for other in [*panel[:place], *panel[place + 1 :]]:
        # Each writer borrows different samples, so that one odd sample does not count a dozen times.
        lent = np.roll(np.arange(len(other.genuine)), -_LENT_BY_EACH_WRITER * place)[:_LENT_BY_EACH_WRITER]
        yield "random", [other.genuine[index] for index in lent]


def _load_writer(entries: Sequence[LabelEntry], count: int, models: Models, left_out: list[str]) -> _Writer | None:
    inks: dict[str, list[tuple[str, Ink]]] = {"genuine": [], "forged": []}
    for entry in entries:
        try:
            inks[entry.label].append((entry.path, sole_ink(read_file(entry.path), models)))
        except UnreadableError as error:
            left_out.append(f"{entry.path}: {error}")
    name, genuine = entries[0].writer, inks["genuine"]
    if len(genuine) < count:
        left_out.append(f"Writer {name} has {len(genuine)} readable genuine signatures, and needs {count}.")
        return None
    specimens = describe([ink for _, ink in genuine[:count]], models, reference=True)
    questioned = [_described(samples, models) for samples in (genuine[count:], inks["forged"])]
    return _Writer(entries[0].dataset or "", name, specimens, *questioned)


def _described(samples: Sequence[tuple[str, Ink]], models: Models) -> list[tuple[str, Template]]:
    return list(zip((path for path, _ in samples), describe([ink for _, ink in samples], models), strict=True))
