"""`run`: judge documents into the audit tables, each exactly once."""

import datetime as dt
import hashlib
import logging
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from importlib.metadata import version
from os import PathLike, fspath
from pathlib import Path

from ...models.bundle import load_models
from ...schemas.documents import InputFile
from ...schemas.errors import UsageError
from ...transforms import storage
from ...transforms.identify import TIME_LIMIT, Reading, identify
from ...transforms.read.inputs import find_sources
from ...transforms.read.policy import read_policy
from ...transforms.sandbox import stop_sandboxes
from ..store import ReferenceStore
from ..workers import Progress, usable_cores
from .closing import OUT_OF_BALANCE, Totals, close_run
from .execution import execute, job_of
from .ledger import Ledger, RunRecord, Settings
from .local_runner import LocalRunner
from .plan import Plan, Planner
from .resume import pending_units, relocate
from .spec import Runner

log = logging.getLogger(__name__)

Location = str | PathLike[str]
# Beam's DirectRunner would download a binary, so its name stands for the local runner too.
LOCAL = ("local", "direct", "directrunner")


@dataclass
class RunSummary(Totals):
    """What a call of `run` finished. `files` counts by status, and as `already judged` what needed no work."""

    output: str = ""
    run_ids: list[str] = field(default_factory=list)
    resumed: bool = False
    files: Counter[str] = field(default_factory=Counter)
    out_of_balance: dict[str, str] = field(default_factory=dict)
    seconds: float = 0.0

    @property
    def run_id(self) -> str | None:
        """None if there was nothing new to record."""
        return self.run_ids[-1] if self.run_ids else None

    @property
    def exit_status(self) -> int:
        return 3 if self.out_of_balance else 0


def run(
    inputs: Location | Iterable[Location] = (),
    *,
    output: Location,
    manifest: Location | None = None,
    references: Location | None = None,
    policy: Location | None = None,
    model: Location | None = None,
    date: dt.date | None = None,
    evidence: Location | bool = True,
    rejudge: bool = False,
    passwords: Sequence[str] = (),
    time_limit: float = TIME_LIMIT,
    workers: int | None = None,
    runner: str | Runner = "local",
    beam_options: Sequence[str] = (),
    progress: Progress | None = None,
) -> RunSummary:
    """Judge files, folders, globs or a manifest's documents, and write the tables under `output`.

        summary = run("letters/", references="references", output="audit")
        print(summary.decided("accept"), "of", summary.documents)

    `evidence` is True for thumbnails under `output`, a folder for elsewhere, False for none. A wrong call raises
    `UsageError` before any work. After any other error, the same call resumes.
    """
    started, cores = time.monotonic(), usable_cores() if workers is None else workers
    if cores < 1 or not time_limit > 0:
        raise UsageError("The number of workers and the time limit must be above zero.")
    ledger, reading = Ledger(_folder(output)), Reading(tuple(passwords), time_limit)
    kept_in = (ledger.output if evidence else None) if isinstance(evidence, bool) else _folder(evidence)
    with closing(_runner(runner, cores, beam_options, thrifty=workers is None)) as chosen:
        settings = _settings(_text(references), _text(policy), _text(model), kept_in, date, time_limit, rejudge)
        given = [fspath(each) for each in ([inputs] if isinstance(inputs, str | PathLike) else inputs)]
        own = [folder for folder in (ledger.output, kept_in, settings.references) if folder]
        sources = find_sources(given, _text(manifest), own)
        with ExitStack() as stack:
            stack.callback(stop_sandboxes)
            pool = ThreadPoolExecutor(cores)
            stack.callback(pool.shutdown, cancel_futures=True)
            files = [file for found in pool.map(lambda source: identify(source, reading), sources) for file in found]
            plan = Planner(ledger, settings, reading, pool, cores, chosen.largest_unit).plan(files)
        summary = _summary_of(plan, files, ledger.output)
        for record in [*plan.interrupted, *([plan.new] if plan.new else [])]:
            summary.add(_complete(record, record is not plan.new, files, ledger, reading, chosen, progress, started))
    summary.seconds = time.monotonic() - started
    return summary


def _complete(
    record: RunRecord,
    resumed: bool,
    files: Sequence[InputFile],
    ledger: Ledger,
    reading: Reading,
    runner: Runner,
    progress: Progress | None,
    started: float,
) -> Totals:
    units = ledger.units(record)
    if pending := pending_units(units, ledger.output, ledger.sections_folder(record)):
        job = job_of(record, ledger, reading)
        if resumed:
            pending = relocate(pending, files, reading)
            stop_sandboxes()
        execute(job, pending, runner, progress)
    return close_run(ledger, record, units, runner=runner.name, seconds=time.monotonic() - started, resumed=resumed)


def _summary_of(plan: Plan, files: Sequence[InputFile], output: str) -> RunSummary:
    for run_id in plan.others_unfinished:
        log.warning("Run %s, of other files, is unfinished. Unless it is still at work, repeat its command.", run_id)
    runs = [*plan.interrupted, *([plan.new] if plan.new else [])]
    records = [record for each in runs for record in each.files]
    statuses: Counter[str] = Counter(record.status for record in records)
    recorded = {record.file.file_id for record in records}
    statuses += Counter(
        "already judged" for file in files if file.file_id not in recorded and file.survey.status != "skipped"
    )
    surveys = [file.survey for file in (*files, *(record.file for record in records))]
    unbalanced = {each.source.name: each.detail or each.status for each in surveys if each.status in OUT_OF_BALANCE}
    run_ids = [each.run_id for each in runs]
    return RunSummary(
        output=output, run_ids=run_ids, resumed=bool(plan.interrupted), files=statuses, out_of_balance=unbalanced
    )


def _runner(name: str | Runner, workers: int, beam_options: Sequence[str], thrifty: bool) -> Runner:
    if not isinstance(name, str):
        return name
    if name.lower() in LOCAL:
        return LocalRunner(workers, beam_options, thrifty)
    from .cluster_runner import ClusterRunner

    return ClusterRunner(name, workers, beam_options)


def _settings(
    references: str | None,
    policy: str | None,
    model: str | None,
    evidence: str | None,
    date: dt.date | None,
    time_limit: float,
    rejudge: bool,
) -> Settings:
    model = model and storage.absolute(model)
    rules, models = read_policy(policy), load_models(model)
    store = None if references is None else ReferenceStore(references)
    if store and (stale := store.stale(models)):
        log.warning(
            "%d specimens were enrolled under other models and are embedded afresh in each run, which is slow. "
            "`inkaudit references reembed` does it once.",
            stale,
        )
    return Settings(
        references=store.uri if store else None,
        references_version=store.version if store else None,
        references_hash=store.digest if store else None,
        policy=rules,
        model=model,
        model_version=models.version,
        model_hash=models.digest,
        code_version=version("inkaudit"),
        code_hash=_code_hash(),
        evidence=evidence,
        date=date,
        time_limit=time_limit,
        rejudge=rejudge,
    )


def _code_hash() -> str:
    root, digest = Path(__file__).parents[2], hashlib.sha256()
    for package in ("schemas", "models", "transforms", "pipeline"):
        for file in sorted((root / package).rglob("*.py")):
            digest.update(file.read_bytes())
    return digest.hexdigest()


def _folder(location: Location) -> str:
    given = fspath(location)
    if not given or ("://" in given and not storage.is_remote(given)):
        raise UsageError(f"Tables go to a local folder or a gs:// URI, and {given!r} is neither.")
    folder = storage.absolute(given)
    if not storage.is_remote(folder) and any(path.is_file() for path in (Path(folder), *Path(folder).parents)):
        raise UsageError(f"{given} cannot be a folder for tables: a file is in the way.")
    return folder


def _text(location: Location | None) -> str | None:
    return None if location is None else fspath(location)
