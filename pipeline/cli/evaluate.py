from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from .common import ModelOption, PolicyOption, WorkersOption, console, counted, errors, print_table, progress_bar

if TYPE_CHECKING:
    from ..evaluation.figures import Figures
    from ..evaluation.intervals import Rate

LabelsArgument = Annotated[
    str,
    typer.Argument(
        metavar="LABELS.csv", help="Columns path,writer,label (genuine or forged); optionally dataset and split."
    ),
]
SplitOption = Annotated[str | None, typer.Option(metavar="NAME", help="Use only the rows of this split.")]


def evaluate(
    labels: LabelsArgument,
    specimens: Annotated[
        list[int] | None,
        typer.Option(min=1, metavar="N", help="Specimens on file for each writer; repeat it to compare. Default: 1."),
    ] = None,
    output: Annotated[str, typer.Option(metavar="DIR", help="Where the figures, scores and plots go.")] = "evaluation",
    split: SplitOption = None,
    policy: PolicyOption = None,
    model: ModelOption = None,
    workers: WorkersOption = None,
) -> None:
    """Measure the error rates on your own labelled signatures.

    Each writer's first genuine rows are the specimens. Skilled forgeries and random ones (other writers' signatures)
    are reported apart, with confidence intervals over writers.
    """
    from ..evaluation import figures

    with progress_bar("Comparing") as progress:
        evaluation = figures.evaluate(
            labels, specimens or [1], split=split, policy=policy, model=model, workers=workers, progress=progress
        )
    print_figures(evaluation.figures, evaluation.thresholds.accept, evaluation.trials.left_out)
    evaluation.write(output)
    console.print(f"Figures, scores, feature importances, and the DET and calibration plots are in {output}")


def print_figures(figures: "Sequence[Figures]", accept: float, left_out: Sequence[str]) -> None:
    for cause in left_out:
        errors.print(f"Left out: {cause}")
    rows = [
        (
            "all" if row.dataset is None else row.dataset,
            row.specimens,
            f"{row.forged_trials:,} {row.forgeries}",
            *map(_percent, (row.eer, row.far, row.frr)),
        )
        for row in figures
    ]
    print_table(None, ("Data set", "Specimens", "Forgeries", "EER", "FAR", "FRR"), rows)
    console.print(f"In percent, with 95% intervals. FAR and FRR are at the accept threshold, {accept:g}.")
    if figures:
        first = figures[0]
        console.print(
            f"Of {counted(first.genuine_trials, 'genuine signature')} by {counted(first.writers, 'writer')}, "
            f"{first.genuine_rejected.value:.1%} are rejected outright. Left out: {len(left_out):,}."
        )


def _percent(rate: "Rate") -> str:
    return f"{100 * rate.value:.1f} ({100 * rate.low:.1f}-{100 * rate.high:.1f})"
