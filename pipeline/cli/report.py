"""`inkaudit report`."""

from typing import Annotated

import typer

from ...schemas.errors import UsageError
from .common import console, errors
from .folder_options import Directory, End, MovedStore, PdfPasswords, Start


def report(
    directory: Directory,
    html: Annotated[str, typer.Option(metavar="FILE", help="The page to write.")],
    run: Annotated[str | None, typer.Option(metavar="RUN_ID", help="Report on this run.")] = None,
    start: Start = None,
    end: End = None,
    document: Annotated[str | None, typer.Option(metavar="ID", help="Write this document's case file.")] = None,
    items: Annotated[int, typer.Option(min=0, max=1000, metavar="N", help="How many of the riskiest to show.")] = 20,
    references: MovedStore = None,
    pdf_password: PdfPasswords = None,
) -> None:
    """Write a printable page on a run, a range of dates or one document.

    By default it is about the latest run. The page holds its own pictures and needs no network.

    \b
    Examples:
      inkaudit report audit --html last-night.html
      inkaudit report audit --from 2027-01-01 --to 2027-01-31 --html january.html
    """
    if document is None:
        from ..report.run_report import write_report

        for fault in write_report(directory, html, run=run, start=start, end=end, references=references, most=items):
            errors.print(f"Does not reconcile. {fault}")
    elif run or start or end:
        raise UsageError("A case file covers every run and date, so --document goes without --run, --from and --to.")
    else:
        from ..report.case_file import write_case_file

        write_case_file(directory, html, document.strip(), references=references, passwords=pdf_password or ())
    console.print(f"Wrote {html}.")
