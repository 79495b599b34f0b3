from pathlib import Path
from typing import Annotated

import typer

from .common import console, print_table, progress_bar


def casework(
    specimen: Annotated[str, typer.Argument(metavar="SPECIMEN", help="One genuine signature.")],
    questioned: Annotated[list[str], typer.Argument(metavar="QUESTIONED...", help="Files, folders or globs.")],
    forgery: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Known forgeries: a file, folder or glob; repeatable. Default: generated."),
    ] = None,
    output: Annotated[str, typer.Option(metavar="DIR", help="For the case file and the network.")] = "casework",
    network: Annotated[str, typer.Option(metavar="NAME", help="fast, inception_v3 or vgg19.")] = "fast",
    threshold: Annotated[
        float, typer.Option(metavar="SHARE", help="Share of blocks that must vote genuine; 0.9 is strict.")
    ] = 0.5,
    weights: Annotated[
        str | None,
        typer.Option(
            metavar="SOURCE",
            help="Starting weights: a Hugging Face name or a folder with timm's model.safetensors; "
            "for fast, a model folder.",
        ),
    ] = None,
    greys: Annotated[
        bool | None,
        typer.Option(
            help="Use the scans' grey levels: only if all came from one scanner. Default: off for fast, else on."
        ),
    ] = None,
    blocks: Annotated[int | None, typer.Option(min=16, metavar="N", help="Training blocks in each epoch.")] = None,
    epochs: Annotated[int | None, typer.Option(min=0, metavar="N", help="Epochs with every layer free.")] = None,
    paper: Annotated[bool, typer.Option("--paper", help="Train as published: every block, SGD. Slow.")] = False,
) -> None:
    """Train a network for one writer, and examine disputed signatures.

    Rotated blocks of each questioned signature vote, and a case file shows where the network looked. The same command
    resumes after an interruption, and reuses the network for other questioned files. Needs the `train` extra.
    """
    from ...models.casework.recipe import recipe_for
    from ..casework import CASE_FILE, examine

    recipe = recipe_for(network, paper=paper, weights=weights, blocks=blocks, epochs=epochs, greys=greys)
    with progress_bar("Training") as progress:
        findings = examine(
            specimen, questioned, output, forgeries=forgery or (), recipe=recipe, threshold=threshold, progress=progress
        )
    rows = [(each.path, each.verdict, f"{each.vote:.1%}", f"{each.pipeline_score:.2f}") for each in findings]
    print_table(None, ("Questioned", "Verdict", "Blocks for the writer", "Pipeline's score"), rows)
    console.print(f"The case file is {Path(output, CASE_FILE)}")
