"""`inkaudit run`."""

import datetime as dt
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from ...schemas.errors import UsageError
from .common import ModelOption, PolicyOption, WorkersOption, console, counted, errors, print_table, progress_bar
from .folder_options import PdfPasswords

if TYPE_CHECKING:
    from ..job.driver import RunSummary


def run(
    output: Annotated[
        str, typer.Option(metavar="DIR", help="The folder of the audit tables. Nights accumulate in it.")
    ],
    inputs: Annotated[
        list[str] | None,
        typer.Argument(metavar="[INPUT]...", help="Files, folders or globs: X9, PDF, TIFF, PNG, JPEG, ZIP or pen."),
    ] = None,
    manifest: Annotated[
        str | None,
        typer.Option(metavar="M.csv", help="Documents by path, with any of account, amount, date, kind, parties, pen."),
    ] = None,
    references: Annotated[
        str | None, typer.Option(metavar="STORE", help="The reference store. Without it, only presence is audited.")
    ] = None,
    policy: PolicyOption = None,
    model: ModelOption = None,
    date: Annotated[
        dt.datetime | None,
        typer.Option(
            formats=["%Y-%m-%d", "%Y%m%d"],
            metavar="YYYY-MM-DD",
            help="The business date. Default: the cash letter's, else today.",
        ),
    ] = None,
    evidence: Annotated[
        str | None, typer.Option(metavar="DIR", help="Keep the thumbnails in this folder, apart from the decisions.")
    ] = None,
    no_evidence: Annotated[bool, typer.Option("--no-evidence", help="Keep no thumbnails.")] = False,
    rejudge: Annotated[
        bool,
        typer.Option("--rejudge", help="Judge again files that are in the tables, as under a new model or policy."),
    ] = False,
    pdf_password: PdfPasswords = None,
    time_limit: Annotated[
        float, typer.Option(metavar="SECONDS", max=86400, help="How long decoding one page may take.")
    ] = 30,
    workers: WorkersOption = None,
    runner: Annotated[
        str, typer.Option(metavar="NAME", help="local, dask, or a Beam runner such as DataflowRunner.")
    ] = "local",
) -> None:
    """Judge checks and contracts, and write the audit tables.

    Any path may be a gs:// URI, and other options go to Beam. If a run is interrupted, the same command resumes it.

    Exit status: 0, every document has its row; 1, the job failed; 2, a wrong call; 3, finished, but a file was cut
    short or its control totals disagree.
    """
    from ..job.local_worker import hiding_unused_modules, start_worker_early

    if evidence is not None and no_evidence:
        raise UsageError("Give --evidence or --no-evidence, not both.")
    inputs, beam_options = inputs or [], []
    if any(argument.startswith("-") for argument in inputs):
        from ..job.cluster_runner import split_beam_options

        inputs, beam_options = split_beam_options(inputs)
    with ExitStack() as stack:
        if runner == "local":
            start_worker_early()
            stack.enter_context(hiding_unused_modules())
        from ..job import driver

        progress = stack.enter_context(progress_bar("Judging pages"))
        summary = driver.run(
            inputs,
            output=output,
            manifest=manifest,
            references=references,
            policy=policy,
            model=model,
            date=date.date() if date else None,
            evidence=not no_evidence if evidence is None else evidence,
            rejudge=rejudge,
            passwords=pdf_password or (),
            time_limit=time_limit,
            workers=workers,
            runner=runner,
            beam_options=beam_options,
            progress=progress if errors.is_terminal else None,
        )
    print_summary(summary)
    raise typer.Exit(summary.exit_status)


def print_summary(summary: "RunSummary") -> None:
    if summary.documents:
        rows = [
            (decision, reason, f"{count:,}", f"{summary.amounts[decision, reason]:,.2f}")
            for (decision, reason), count in sorted(summary.reasons.items())
        ]
        print_table(None, ("Decision", "Reason", "Documents", "Amount"), rows)
    files = ", ".join(f"{count:,} {status}" for status, count in summary.files.most_common())
    console.print(
        f"Judged {counted(summary.documents, 'document')} in {summary.seconds:.1f} s. Files: {files or 'none new'}."
    )
    if summary.resumed:
        console.print("An interrupted run was resumed, with the settings it was planned with.")
    if summary.files["already judged"] and not summary.documents:
        console.print("Nothing is judged twice, unless --rejudge asks for it.")
    for name, detail in summary.out_of_balance.items():
        errors.print(f"Out of balance: {name}: {detail}")
    console.print(f"Tables: {summary.output}" + (f" (run {summary.run_id})" if summary.run_id else ""))
