"""`inkaudit demo`."""

from typing import Annotated

import typer

from .common import WorkersOption, console, print_table, progress_bar
from .run import print_summary


def demo(
    directory: Annotated[str, typer.Argument(metavar="DIR", help="Where to put everything.")] = "inkaudit-demo",
    workers: WorkersOption = None,
) -> None:
    """Try everything on a small synthetic batch.

    It enrolls the signers, judges the documents and writes a report.
    The batch has genuine, forged, unsigned and twice-presented checks, contracts and a broken file. Its specimens.csv,
    manifest.csv and policy.toml are examples to start from.
    """
    from .. import demonstration

    with progress_bar("Making and judging the batch") as progress:
        result = demonstration.demo(directory, workers=workers, progress=progress)
    rows = (
        (row.document, row.truth, row.decision, row.reason, None if row.score is None else f"{row.score:.3f}")
        for row in result.rows
    )
    print_table(None, ("document", "what it really is", "decision", "reason", "score"), rows)
    console.print()
    print_summary(result.summary)
    console.print(f"\nInput:   {result.inputs}\nTables:  {result.output}")
    console.print(f"Report:  {result.report}", style="bold")
    console.print(f'Next:    inkaudit query {result.output} "SELECT reason, count(*) FROM documents GROUP BY 1"')
