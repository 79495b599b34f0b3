"""The figures of an evaluation, for each data set, number of specimens and kind of forgery."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...models.bundle import load_models
from ...models.features import FEATURE_WORDS
from ...models.metrics import share_cleared
from ...schemas.policy import Thresholds
from ...transforms import storage
from ...transforms.read.policy import read_policy
from ...transforms.read.user_csv import csv_bytes
from ..workers import Progress, no_progress
from .intervals import Rate, Scores, equal_error_interval
from .trials import Trial, TrialKind, Trials, score_trials

FORGERY_KINDS: tuple[TrialKind, ...] = ("skilled", "random")


class Figures(NamedTuple):
    """Fractions, for one data set or (`None`) all together.

    `far` and `frr` are at the policy's accept threshold, `genuine_rejected` at its reject threshold.
    """

    dataset: str | None
    specimens: int
    forgeries: TrialKind
    writers: int
    genuine_trials: int
    forged_trials: int
    eer: Rate
    far: Rate
    frr: Rate
    genuine_rejected: Rate
    cleared_at_5_percent_far: float


@dataclass(frozen=True)
class Evaluation:
    figures: list[Figures]
    trials: Trials
    thresholds: Thresholds
    model_digest: str

    def write(self, folder: str) -> None:
        """Write figures.json, scores.csv, importances.csv, det.png and calibration.png."""
        from .plots import calibration_plot, det_plot

        summary = {
            "format": 1,
            "model": self.model_digest,
            "thresholds": self.thresholds.model_dump(),
            "figures": [_as_json(figures) for figures in self.figures],
            "left_out": self.trials.left_out,
        }
        importances = [(name, FEATURE_WORDS[name], share) for name, share in self.trials.importances.items()]
        files = {
            "figures.json": json.dumps(summary, indent=2).encode(),
            "scores.csv": csv_bytes(Trial._fields, self.trials.scored),
            "importances.csv": csv_bytes(("feature", "meaning", "share"), importances),
            "det.png": det_plot(self.trials.scored, self.thresholds.accept),
            "calibration.png": calibration_plot(self.trials.scored, self.thresholds),
        }
        for name, data in files.items():
            storage.write_bytes(storage.join(folder, name), data, private=True)


def evaluate(
    labels: str,
    specimens: Sequence[int] = (1,),
    *,
    split: str | None = None,
    policy: str | None = None,
    model: str | None = None,
    workers: int | None = None,
    progress: Progress = no_progress,
) -> Evaluation:
    """Measure the error rates on a CSV with the columns `path,writer,label`."""
    rules, digest = read_policy(policy), load_models(model).digest
    trials = score_trials(
        labels, specimens, split=split, model=model, methods=rules.methods, workers=workers, progress=progress
    )
    return Evaluation(measure(trials.scored, rules.thresholds), trials, rules.thresholds, digest)


def measure(trials: Sequence[Trial], thresholds: Thresholds) -> list[Figures]:
    """All data sets together come first, then each by itself if there are several."""
    several = len({trial.dataset for trial in trials}) > 1
    groups: dict[tuple[str | None, int], list[Trial]] = defaultdict(list)
    for trial in trials:
        for dataset in (None, trial.dataset) if several else (None,):
            groups[dataset, trial.specimens].append(trial)
    order = sorted(groups, key=lambda key: (key[0] is not None, key))
    return [figures for key in order for figures in _figures(*key, groups[key], thresholds)]


def _figures(dataset: str | None, specimens: int, trials: Sequence[Trial], thresholds: Thresholds) -> Iterator[Figures]:
    genuine = Scores(trials, "genuine")
    for kind in FORGERY_KINDS:
        forged = Scores(trials, kind)
        if genuine and forged:
            yield Figures(
                dataset,
                specimens,
                kind,
                writers=len({*genuine.by_writer, *forged.by_writer}),
                genuine_trials=len(genuine),
                forged_trials=len(forged),
                eer=equal_error_interval(genuine, forged),
                far=forged.error_rate(thresholds.accept),
                frr=genuine.error_rate(thresholds.accept),
                genuine_rejected=genuine.error_rate(thresholds.reject),
                cleared_at_5_percent_far=share_cleared(genuine.values, forged.values, 0.05),
            )


def _as_json(figures: Figures) -> dict[str, Any]:
    return {name: value._asdict() if isinstance(value, Rate) else value for name, value in figures._asdict().items()}
