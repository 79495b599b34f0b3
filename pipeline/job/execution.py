"""Execute a planned run until every batch is written."""

import logging
import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager, suppress

from ...models.bundle import load_models
from ...schemas.documents import Unit
from ...schemas.errors import InkauditError
from ...transforms.identify import Reading
from ..store import ReferenceStore
from ..workers import Progress
from .ledger import Ledger, RunRecord
from .resume import pending_units
from .spec import Job, Runner

log = logging.getLogger(__name__)

FRUITLESS_ROUNDS = 3
PROGRESS_SECONDS = 1.0


def job_of(run: RunRecord, ledger: Ledger, reading: Reading) -> Job:
    settings = run.settings
    store = ReferenceStore(settings.references, settings.references_version) if settings.references else None
    if load_models(settings.model).digest != settings.model_hash or (
        store and store.digest != settings.references_hash
    ):
        raise InkauditError(
            f"Run {run.run_id} is unfinished, and the models or the store it was planned with have been replaced. "
            "Put them back, or add --rejudge to judge its files afresh."
        )
    sections = ledger.sections_folder(run)
    return Job(
        ledger.output, settings.evidence, sections, store, settings.policy, settings.model, settings.model_hash, reading
    )


def execute(job: Job, pending: Sequence[Unit], runner: Runner, progress: Progress | None) -> None:
    """The tables say what is done, so a unit that was lost with its worker is simply found again."""
    fruitless = 0
    with _watching(lambda units=pending: _images_done(job, units), progress):
        while pending:
            runner.execute(job, pending)
            before, pending = len(pending), pending_units(pending, job.output, job.sections)
            fruitless = fruitless + 1 if len(pending) == before else 0
            if fruitless == FRUITLESS_ROUNDS:
                raise InkauditError(
                    "The job failed: its workers keep dying, perhaps for want of memory. "
                    "What was written is kept, and the same command resumes it."
                )
            if pending:
                log.warning("A worker was lost. Its work is being done again.")


def _images_done(job: Job, units: Sequence[Unit]) -> tuple[int, int]:
    total = sum(unit.images for unit in units)
    return total - sum(unit.images for unit in pending_units(units, job.output, job.sections)), total


@contextmanager
def _watching(measure: Callable[[], tuple[int, int]], progress: Progress | None) -> Generator[None]:
    """Progress is read off the output, which works on every runner."""
    if progress is None:
        yield
        return
    ended = threading.Event()

    def report() -> None:
        with suppress(OSError):  # the job itself reports failing storage
            progress(*measure())

    def watch() -> None:
        while not ended.wait(PROGRESS_SECONDS):
            report()

    watcher = threading.Thread(target=watch, daemon=True)
    report()
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()
    report()
