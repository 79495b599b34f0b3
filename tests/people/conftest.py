import json
import shutil
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from support.audit import image_file, put, write_csv
from support.clerks import MONDAY, PASSWORD, TUESDAY, USERS, WEDNESDAY, Visitor, document, write_night
from support.gcs import gcs_bucket, gcs_emulator  # noqa: F401
from typer.testing import CliRunner

from inkaudit.models.synthetic.checks import draw_check
from inkaudit.models.synthetic.contracts import draw_contract
from inkaudit.models.synthetic.writers import Writer
from inkaudit.pipeline import connect, enroll, run
from inkaudit.pipeline.cli import build_app
from inkaudit.pipeline.demo_batch import demo_files
from inkaudit.pipeline.review.app import create_app
from inkaudit.pipeline.review.office import Office
from inkaudit.pipeline.review.staff import Staff

IN_PROCESS = "apache_beam.runners.portability.fn_api_runner.FnApiRunner"
# Nothing is accepted or rejected on its score, so what waits for a clerk is the same under any weights.
UNDECIDED = "[thresholds]\naccept = 1\nreject = 0\n"


@pytest.fixture
def tables(tmp_path):
    """Two nights, by hand."""
    output = tmp_path / "audit"
    monday = [document("m1", "matched", "10.00", 0.9), document("m2", "inconclusive", "20.00", 0.5)]
    write_night(output, "run-1", MONDAY, monday)
    tuesday = [
        document("accepted", "matched", "70000.00", 0.99),
        document("large", "inconclusive", "9000.00", 0.7),
        document("forged", "mismatch", "5000.00", 0.01, account="0099999", serial="0042"),
        document("unsigned", "unsigned", "300.00"),
        document("broken", "unreadable", None, kind=None, account=None),
    ]
    write_night(output, "run-2", TUESDAY, tuesday)
    return output


def pad_file(trace):
    points = np.column_stack([trace.x, trace.y, trace.time_ms]).tolist()
    strokes = [[points[n] for n in np.flatnonzero(trace.stroke == stroke)] for stroke in np.unique(trace.stroke)]
    return json.dumps([{"points": [dict(zip(("x", "y", "time"), each, strict=True)) for each in s]} for s in strokes])


@pytest.fixture(scope="session")
def real_runs(tmp_path_factory):
    """The demo's batch, judged for presence and then again with references; and a night with a pen signature."""
    home, rng = tmp_path_factory.mktemp("real"), np.random.default_rng(1)
    for name, data in demo_files():
        put(home / name, data)
    for name in ("pad-specimen.json", "pad.json"):
        put(home / name, pad_file(Writer(21).sign(rng)).encode())
    put(home / "lease.tif", image_file(draw_contract([None], design=1)[0].pixels))
    put(home / "stranger.tif", image_file(draw_check([Writer(22).sign(rng)], design=1).pixels))
    write_csv(home / "pad.csv", ("account", "signer", "path"), ("777", "<b>Signer P</b>", "pad-specimen.json"))
    rows = [("lease.tif", "777", "", "pad.json"), ("stranger.tif", "888", "5", "")]
    write_csv(home / "later.csv", ("path", "account", "amount", "pen"), *rows)
    for specimens in ("specimens.csv", "pad.csv"):
        assert not enroll(home / specimens, home / "store", workers=1).refused
    judge = partial(run, output=home / "audit", runner=IN_PROCESS, workers=1)
    compared = {"references": home / "store", "policy": put(home / "undecided.toml", UNDECIDED.encode())}
    judge(home / "cash-letter.x937", date=MONDAY)
    judge(manifest=home / "manifest.csv", date=MONDAY, rejudge=True, **compared)
    judge(manifest=home / "later.csv", date=WEDNESDAY, **compared)
    return home


@pytest.fixture
def real(real_runs, tmp_path):
    """A copy of those tables to work on, with the identifiers of documents by file name or check number."""
    output = shutil.copytree(real_runs / "audit", tmp_path / "audit")
    named = "SELECT if(item IS NULL, parse_filename(source), 'check ' || position), document_id FROM outcomes"
    return SimpleNamespace(home=real_runs, output=output, ids=dict(connect(output).sql(named).fetchall()))


@pytest.fixture(scope="session")
def staff_file(tmp_path_factory):
    """Hashing a password is slow on purpose, so the users are made once."""
    state = tmp_path_factory.mktemp("staff")
    for name, role in USERS.items():
        Staff(state).add(name, PASSWORD, role, "test")
    return state / "staff.sqlite"


@pytest.fixture
def open_office(staff_file):
    def opened(output, **options):
        office = Office(str(output), **options)
        shutil.copy(staff_file, office.state)
        office.index.sync()
        return office

    return opened


@pytest.fixture
def office(tables, open_office):
    return open_office(tables)


@pytest.fixture
def visit(office):
    return partial(Visitor, create_app(office))


@pytest.fixture
def real_office(real, open_office):
    return open_office(real.output)


@pytest.fixture
def visit_real(real_office):
    return partial(Visitor, create_app(real_office))


@pytest.fixture
def cli():
    def invoke(*arguments, stdin=None):
        words = list(map(str, arguments))
        return CliRunner().invoke(build_app(words[:1]), words, input=stdin, catch_exceptions=False)

    return invoke


@pytest.fixture(scope="module")
def chromium():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        pytest.skip("there is no Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    # No name resolves, so nothing can leave the machine.
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*quiet, offline, "--disable-gpu"])
