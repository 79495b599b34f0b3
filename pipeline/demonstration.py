"""The whole product on a small synthetic batch."""

from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import PurePath
from typing import NamedTuple

from ..schemas.errors import InkauditError, UsageError
from ..transforms import storage
from .demo_batch import BUSINESS_DATE, CASH_LETTER, demo_files, truth_of
from .enrollment import enroll
from .job.driver import RunSummary, run
from .query import connect
from .report.run_report import write_report
from .workers import Progress, no_progress


class DemoRow(NamedTuple):
    """What a document really is, beside what the models made of it."""

    document: str
    truth: str
    decision: str
    reason: str
    score: float | None


@dataclass(frozen=True, slots=True)
class Demo:
    inputs: str
    references: str
    output: str
    report: str
    summary: RunSummary
    rows: list[DemoRow]


def demo(
    directory: str | PathLike[str] = "inkaudit-demo", *, workers: int | None = None, progress: Progress = no_progress
) -> Demo:
    """Make a batch in `directory`, enroll its signers, judge it and write the report. A second call finds it made."""
    names = ("demo-input", "references", "audit", "report.html")
    inputs, references, output, report = (storage.join(fspath(directory), name) for name in names)
    specimens, manifest, policy = (storage.join(inputs, n) for n in ("specimens.csv", "manifest.csv", "policy.toml"))
    if not storage.exists(specimens):
        if taken := [path for path in (references, output, report) if storage.exists(path)]:
            raise UsageError(f"{taken[0]} exists and is not the demo's. Name another folder.")
        for name, data in demo_files():
            storage.write_bytes(storage.join(inputs, name), data)
    if refused := enroll(specimens, references, workers=workers).refused:
        raise InkauditError(f"A demo specimen was refused: {refused[0].cause}")
    summary = run(
        manifest=manifest,
        references=references,
        policy=policy,
        output=output,
        date=BUSINESS_DATE,
        workers=workers,
        progress=progress,
    )
    write_report(output, report)
    return Demo(inputs, references, output, report, summary, _rows(output))


def _rows(output: str) -> list[DemoRow]:
    sql = "SELECT source, position, decision, reason, score FROM outcomes ORDER BY item IS NULL, pages IS NULL, 1, 2"
    rows = []
    with connect(output) as tables:
        for source, position, *outcome in tables.sql(sql).fetchall():
            name = PurePath(source).name
            rows.append(
                DemoRow(f"check {position}" if name == CASH_LETTER else name, truth_of(name, position), *outcome)
            )
    return rows
