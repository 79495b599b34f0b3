from typing import Annotated

import typer

from .common import ModelOption, console, counted, errors, progress_bar


def train(
    data: Annotated[
        str,
        typer.Argument(metavar="DATA", help="A CSV with path,writer,label to fine-tune on, or a corpus folder."),
    ],
    output: Annotated[str, typer.Option(metavar="DIR", help="The new model folder, for --model.")],
    model: ModelOption = None,
    steps: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Of 36 signatures each. Default: 300, or 4000 for a corpus.")
    ] = None,
    locator: Annotated[bool, typer.Option("--locator", help="Retrain the locator too, from a corpus.")] = False,
    version: Annotated[str | None, typer.Option(metavar="NAME", help="The version that runs will record.")] = None,
) -> None:
    """Fine-tune the verifier on your own signatures, or retrain it.

    Some writers are held out to calibrate the score. An interrupted training resumes when you run it again.
    """
    from .. import training

    with progress_bar("Training") as progress:
        made = training.train(
            data, output, model=model, steps=steps, locator=locator, version=version, progress=progress
        )
    for cause in made.left_out:
        errors.print(f"Left out: {cause}")
    console.print(f"Model {made.version} is in {made.folder}, trained on {counted(made.trained_writers, 'writer')}.")
    console.print(
        f"Equal error rate on {counted(made.held_out_writers, 'held-out writer')}: "
        f"{made.eer_before:.1%} before, {made.eer_after:.1%} after. They also set its calibration, so confirm with "
        "`inkaudit evaluate` on other writers before you use it."
    )
