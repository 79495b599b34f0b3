import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from PIL import Image
from support.audit import WRITERS, contents, letter, signature, write_csv
from support.gcs import gcs_bucket, gcs_emulator  # noqa: F401

from inkaudit.models.synthetic.scanner import specimen_scan
from inkaudit.pipeline import enroll, run
from inkaudit.pipeline.job import driver
from inkaudit.transforms.sandbox import stop_sandboxes

IN_PROCESS = "apache_beam.runners.portability.fn_api_runner.FnApiRunner"


@pytest.fixture(scope="session")
def specimens(tmp_path_factory):
    folder = tmp_path_factory.mktemp("specimens")
    for account in WRITERS:
        Image.fromarray(specimen_scan(signature(account, 0))).save(folder / f"{account}.png")
    lines = [(account, f"Signer {name}", f"{account}.png") for account, name in zip(WRITERS, "AB", strict=True)]
    return write_csv(folder / "specimens.csv", ("account", "signer", "path"), *lines)


@pytest.fixture(scope="session")
def store(specimens):
    enroll(specimens, specimens.parent / "store", workers=1)
    return specimens.parent / "store"


@pytest.fixture(scope="module")
def warm_sandboxes():
    """Starting a decoding process for each call would take most of these tests' time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(driver, "stop_sandboxes", lambda: None)
        yield
    stop_sandboxes()


@pytest.fixture
def audit(tmp_path):
    return tmp_path / "audit"


@pytest.fixture
def judge(audit, store, warm_sandboxes):
    """`run`, with the whole graph in this process."""
    return partial(run, output=audit, references=store, runner=IN_PROCESS, workers=1)


@pytest.fixture(scope="session")
def night(tmp_path_factory, store):
    """Three units of checks, the last check a duplicate; with the tables that an undisturbed local run gives."""
    folder = tmp_path_factory.mktemp("night")
    path = letter(folder / "night.x937", [*range(1, 104), 1])
    run(path, output=folder / "audit", references=store, workers=2)
    return path, contents(folder / "audit")


def faulty_environment(**fault):
    paths = filter(None, (str(Path(__file__).parent / "faults"), os.environ.get("PYTHONPATH")))
    return os.environ | {"PYTHONPATH": os.pathsep.join(paths), "INKAUDIT_TEST_FAULT": json.dumps(fault)}


@pytest.fixture
def with_fault():
    return faulty_environment


@pytest.fixture
def start(audit, store):
    """Start `inkaudit run` as a user would."""

    def started(*arguments, env=None):
        command = [sys.executable, "-m", "inkaudit.pipeline.cli", "run", "--references", store, "--output", audit]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen([*command, *map(str, arguments)], env=env, **pipes)

    return started


@pytest.fixture
def command(start):
    """Exit status and output. The pipe closes only when the command's every process has ended."""

    def finished(*arguments, env=None):
        process = start(*arguments, env=env)
        said, _ = process.communicate(timeout=600)
        return process.returncode, said

    return finished
