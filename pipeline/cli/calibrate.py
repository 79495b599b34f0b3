from typing import Annotated

import typer

from .common import ModelOption, PolicyOption, WorkersOption, console, progress_bar
from .evaluate import LabelsArgument, SplitOption, print_figures


def percentage(text: str) -> float:
    """A bare 0.5 could be half a percent or one half, and the wrong guess would let forgeries through."""
    if not text.endswith("%"):
        raise typer.BadParameter("write it with a percent sign, such as 1% or 0.5%")
    return float(text[:-1]) / 100


def calibrate(
    labels: LabelsArgument,
    far: Annotated[
        float, typer.Option(parser=percentage, metavar="1%", help="The most skilled forgeries to let through.")
    ],
    output: Annotated[str, typer.Option(metavar="P.toml", help="The policy to write.")],
    frr: Annotated[
        float | None,
        typer.Option(
            parser=percentage, metavar="1%", help="The most genuine signatures to reject. Default: `reject` stays."
        ),
    ] = None,
    from_amount: Annotated[
        float | None, typer.Option(min=0, max=1e15, metavar="AMOUNT", help="Set only the band from this amount up.")
    ] = None,
    specimens: Annotated[int, typer.Option(min=1, metavar="N", help="Specimens on file for each signer.")] = 1,
    split: SplitOption = None,
    policy: PolicyOption = None,
    model: ModelOption = None,
    workers: WorkersOption = None,
) -> None:
    """Set a policy's thresholds for a chosen false-accept rate.

    The rate's whole 95% interval must lie under the target, so data too few to show that are refused. Everything
    else in --policy is kept.
    """
    from decimal import Decimal

    from ...schemas.errors import UsageError
    from ...transforms import storage
    from ..evaluation import thresholds

    if policy is None and storage.exists(output):
        raise UsageError(f"{output} exists. To change its thresholds and keep its rules, add --policy {output}.")
    with progress_bar("Comparing") as progress:
        result = thresholds.calibrate(
            labels,
            far,
            frr=frr,
            from_amount=None if from_amount is None else Decimal(f"{from_amount:.2f}"),
            specimens=specimens,
            split=split,
            policy=policy,
            model=model,
            workers=workers,
            progress=progress,
        )
    print_figures(result.figures, result.thresholds.accept, result.trials.left_out)
    storage.write_bytes(output, result.policy.encode())
    console.print(f"Wrote {output}: accept = {result.thresholds.accept:g}, reject = {result.thresholds.reject:g}")
