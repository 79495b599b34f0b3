"""Run `inkaudit train` on the clerks' decisions, in the background, and keep its model folders."""

import datetime as dt
import shutil
import subprocess
import sys
import threading
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, TextIO

from ...models.bundle import MANIFEST
from ...schemas.errors import InkauditError, UsageError
from ..audit_folder import AuditFolder
from .labels import export_labels

LOG_CHARACTERS = 3000


class Attempt(NamedTuple):
    """`state` is running, ready or failed."""

    folder: Path
    state: str
    log: str


class Retraining:
    """One training at a time. Its labelled signatures are deleted when it ends, so that erasure leaves none behind."""

    def __init__(self, folder: AuditFolder, state: Path, passwords: Sequence[str] = ()) -> None:
        self._folder, self._passwords = folder, passwords
        self._models, self._labels = state / "models", state / "training-data"
        self._lock = threading.Lock()
        self._running: Path | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._stopping = False
        shutil.rmtree(self._labels, ignore_errors=True)

    @property
    def is_running(self) -> bool:
        return self._running is not None

    def start(self, base_model: str | None) -> Path:
        if not find_spec("keras"):
            raise UsageError("Retraining needs the extra `train`: pip install '.[train]' in inkaudit's folder.")
        with self._lock:
            if self._running:
                raise UsageError("A training is running already.")
            self._models.mkdir(mode=0o700, exist_ok=True)
            target = self._models / f"{dt.datetime.now(dt.UTC):%Y%m%d-%H%M%S}"
            log = target.with_suffix(".log").open("a", buffering=1)
            self._running, self._stopping = target, False
        threading.Thread(target=self._train, args=(target, base_model, log), daemon=True).start()
        return target

    def stop(self) -> None:
        with self._lock:
            self._stopping = True
            if self._process:
                self._process.terminate()
                shutil.rmtree(self._labels, ignore_errors=True)  # The server may be about to exit.

    def attempts(self) -> list[Attempt]:
        """Newest first."""
        return [self._attempt(log) for log in sorted(self._models.glob("*.log"), reverse=True)]

    def _attempt(self, log: Path) -> Attempt:
        folder = log.with_suffix("")
        state = "running" if folder == self._running else "ready" if (folder / MANIFEST).exists() else "failed"
        return Attempt(folder, state, log.read_text(errors="replace")[-LOG_CHARACTERS:])

    def _train(self, target: Path, base_model: str | None, log: TextIO) -> None:
        try:
            export = export_labels(self._folder, str(self._labels), passwords=self._passwords)
            log.write(f"Exported {export.labels['genuine']:,} genuine and {export.labels['forged']:,} forged.\n")
            arguments = [export.csv, "--output", str(target), *(["--model", base_model] if base_model else [])]
            if status := self._run([sys.executable, "-m", "inkaudit.pipeline.cli", "train", *arguments], log):
                log.write("Stopped.\n" if self._stopping else f"Training ended with status {status}.\n")
        except (InkauditError, OSError) as error:
            log.write(f"{error}\n")
        finally:
            log.close()
            shutil.rmtree(self._labels, ignore_errors=True)
            self._running = self._process = None

    def _run(self, command: list[str], log: TextIO) -> int:
        with self._lock:
            if self._stopping:
                return 1
            self._process = process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        return process.wait()
