"""Time every command and the Python interface, on small and large inputs, beside two baselines.

    python benchmarks/speed.py [--size tiny|default|huge] [--training] [--only PATTERN]

Prints a line for each case, and everything as JSON on the last line. Memory is the peak sum over all of a command's
processes. `default` takes a few minutes on two cores; `huge` takes about an hour and 20 GB of disk.
"""

import argparse
import contextlib
import json
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import speed_profile
from speed_inputs import CONTRACT_PAGES, Inputs, account_of

from inkaudit import pipeline
from inkaudit.pipeline.workers import usable_cores

COMMAND = (sys.executable, "-m", "inkaudit.pipeline.cli")
SAMPLE_SECONDS = 0.25


class Size(NamedTuple):
    writers: int
    checks: int
    pages: int
    accounts: int
    profiled: int


SIZES = {
    "tiny": Size(writers=4, checks=40, pages=8, accounts=200, profiled=8),
    "default": Size(writers=320, checks=4_000, pages=400, accounts=50_000, profiled=200),
    "huge": Size(writers=3_000, checks=200_000, pages=2_000, accounts=1_000_000, profiled=200),
}


def memory_mb(root: psutil.Process) -> int:
    held = 0
    with contextlib.suppress(psutil.Error):
        for process in (root, *root.children(recursive=True)):
            held += process.memory_info().rss
    return held >> 20


class Bench:
    def __init__(self, folder: Path, only: str) -> None:
        self.folder, self.only = folder, only
        self.figures: dict[str, Any] = {}

    def wants(self, name: str) -> bool:
        return bool(re.search(self.only, name))

    def note(self, name: str, figures: Any) -> None:
        self.figures[name] = figures
        print(f"{name:<48} {figures}", flush=True)

    def command(self, name: str, *arguments: object, items: int = 0, needed: bool = False) -> None:
        """Time a command from outside. One that is `needed` by later cases runs whatever was selected."""
        if not (needed or self.wants(name)):
            return
        started, peak = time.perf_counter(), 0
        process = subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL, cwd=self.folder)
        watched = psutil.Process(process.pid)
        while process.returncode is None:
            peak = max(peak, memory_mb(watched))
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(SAMPLE_SECONDS)
        if process.returncode:
            sys.exit(f"{name} ended with status {process.returncode}")
        self.note(name, timing(time.perf_counter() - started, items) | {"peak_mb": peak})

    def call(self, name: str, work: Callable[[], object], items: int = 0) -> None:
        if self.wants(name):
            started = time.perf_counter()
            work()
            self.note(name, timing(time.perf_counter() - started, items))

    def run(self, name: str, items: int, *arguments: object, store: str = "store", needed: bool = False) -> Path:
        output = Path(tempfile.mkdtemp(prefix="audit-", dir=self.folder))
        self.command(name, "run", *arguments, "--references", store, "--output", output, items=items, needed=needed)
        return output


def timing(seconds: float, items: int) -> dict[str, float]:
    return {"seconds": round(seconds, 2)} | ({"per_second": round(items / seconds, 1)} if items else {})


def time_enrollment(bench: Bench, inputs: Inputs, size: Size) -> None:
    bench.command("--help", "--help")
    bench.command("demo", "demo", "demo")
    bench.command("enroll, 1 specimen", "enroll", inputs.specimens(1), "--references", "small-store")
    specimens = ("enroll", inputs.specimens(size.writers), "--references", "store")
    bench.command(f"enroll, {size.writers:,} specimens", *specimens, items=size.writers, needed=True)


def time_runs(bench: Bench, inputs: Inputs, size: Size) -> None:
    checks, pages = size.checks, size.pages
    time_reading_tables(bench, "10 checks", bench.run("run, 10 checks", 10, inputs.letters(10), needed=True))
    if bench.wants(name := f"run, {checks:,} checks in one file"):
        letter = inputs.letters(checks)
        audit = bench.run(name, checks, letter)
        bench.note("output bytes a check", sum(file.stat().st_size for file in audit.rglob("*.*")) // checks)
        bench.command("the same again, nothing to judge", "run", letter, "--output", audit, needed=True)
        time_reading_tables(bench, f"{checks:,} checks", audit)
        shutil.rmtree(letter)
    if bench.wants(name := f"run, {checks:,} checks in 40 files"):
        bench.run(name, checks, letters := inputs.letters(checks, files=40))
        shutil.rmtree(letters)
    if bench.wants(name := f"run, {checks:,} checks, {size.accounts:,} accounts"):
        many = ("enroll", inputs.specimens(size.accounts), "--references", "large-store")
        bench.command(f"enroll, {size.accounts:,} accounts, images repeated", *many, items=size.accounts, needed=True)
        bench.run(name, checks, letter := inputs.letters(checks, accounts=size.accounts), store="large-store")
        shutil.rmtree(letter)
    for suffix, files in product(("pdf", "tif"), (1, pages // CONTRACT_PAGES)):
        if bench.wants(name := f"run, {pages:,} pages in {files:,} {suffix}"):
            bench.run(name, pages, "--manifest", inputs.contracts(pages, files, suffix))


def time_reading_tables(bench: Bench, size: str, audit: Path) -> None:
    bench.command(f"report, {size}", "report", audit, "--html", audit.with_suffix(".html"))
    bench.command(f"query, {size}", "query", audit, "SELECT reason, count(*) FROM documents GROUP BY 1")
    bench.command(f"export returns, {size}", "export", "returns", audit, "--output", audit.with_suffix(".csv"))
    bench.command(f"erase thumbnails, {size}", "erase", "--account", account_of(0), "--output", audit)


def time_comparisons(bench: Bench, inputs: Inputs, training: bool) -> None:
    labels, pairs = inputs.labelled()
    count = len(pairs.read_text().splitlines()) - 1
    bench.command("compare, 1 pair", "compare", inputs.specimen(0), inputs.specimen(1))
    bench.command(f"compare, {count} pairs", "compare", "--pairs", pairs, "--output", "scores.csv", items=count)
    bench.command(f"evaluate, {count} signatures", "evaluate", labels, items=count)
    bench.command(f"calibrate, {count} signatures", "calibrate", labels, "--far", "20%", "--output", "policy.toml")
    bench.command("references list", "references", "list", "--references", "store")
    if training:
        bench.command("casework", "casework", inputs.specimen(0), inputs.specimen(1))
        bench.command(f"train, {count} signatures", "train", labels, "--output", "trained")


def time_python_interface(bench: Bench, inputs: Inputs, size: Size) -> None:
    folder, few = bench.folder, max(size.checks // 4, 10)
    for name in ("first call", "second call"):
        bench.call(f"Python compare, {name}", lambda: pipeline.compare(inputs.specimen(0), inputs.specimen(1)))
    for count in (1, size.writers):
        enroll = partial(pipeline.enroll, inputs.specimens(count), folder / f"python-store-{count}")
        bench.call(f"Python enroll, {count:,}", enroll, count)
    for count in sorted({10, few}):
        if bench.wants(name := f"Python run, {count:,} checks"):
            places = {"references": folder / "store", "output": folder / f"python-audit-{count}"}
            bench.call(name, partial(pipeline.run, inputs.letters(count), **places), count)


def time_one_core(bench: Bench, inputs: Inputs, size: Size) -> None:
    if bench.wants(name := "profile, ms a check"):
        letter = inputs.letters(size.profiled) / "0.x937"
        bench.note(name, speed_profile.stage_profile(letter, bench.folder / "store", bench.folder / "profile"))
    if bench.wants(name := "baseline: decode floor, ms a check"):
        bench.note(name, speed_profile.decode_floor(inputs.fronts))
    if bench.wants(name := "baseline: straightforward build, ms a check"):
        missing = not (find_spec("tensorflow") and find_spec("pdf2image") and shutil.which("pdftoppm"))
        why_not = "not run: it needs the train and test extras, and Poppler"
        bench.note(name, why_not if missing else speed_profile.straightforward_build(inputs.fronts[:20]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--size", choices=SIZES, default="default")
    parser.add_argument("--training", action="store_true", help="also casework and train, which take minutes each")
    parser.add_argument("--only", default="", metavar="PATTERN", help="only the cases whose names match")
    options = parser.parse_args()
    size = SIZES[options.size]
    with tempfile.TemporaryDirectory() as folder:
        bench, inputs = Bench(Path(folder), options.only), Inputs(Path(folder), size.writers)
        bench.note("machine", {"cores": usable_cores(), "platform": platform.platform(), "size": options.size})
        time_enrollment(bench, inputs, size)
        time_runs(bench, inputs, size)
        time_comparisons(bench, inputs, options.training)
        time_python_interface(bench, inputs, size)
        time_one_core(bench, inputs, size)
    print(json.dumps(bench.figures))


if __name__ == "__main__":
    main()
