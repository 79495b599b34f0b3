import csv
import io
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import inkaudit.pipeline
from inkaudit.pipeline import ReferenceStore, demo
from inkaudit.pipeline.cli import COMMANDS
from inkaudit.pipeline.cli.sketch import sketch
from inkaudit.schemas.errors import UsageError


def call(*arguments, flags=()):
    command = [sys.executable, *flags, "-m", "inkaudit.pipeline.cli", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def imported_by(*arguments):
    result = call(*arguments, flags=("-X", "importtime"))
    assert result.returncode == 0, result.stderr
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


def test_help_and_compare_import_nothing_slow(scans):
    assert not imported_by("--help") & {"numpy", "pydantic", "pyarrow", "duckdb", "flask", "cv2"}
    slow = {"apache_beam", "tensorflow", "pyarrow", "sklearn", "scipy", "joblib", "google.cloud.storage"}
    assert not imported_by("compare", scans("a1"), scans("a2")) & slow


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_and_is_in_the_manual(name, command):
    assert f"Usage: inkaudit {name}" in command(name, "--help").output
    assert f"| `{name}" in (Path(__file__).parents[2] / "docs" / "commands.md").read_text()


def test_every_python_export_resolves():
    assert all(callable(getattr(inkaudit.pipeline, name)) for name in inkaudit.pipeline.__all__)


def test_exit_statuses_tell_a_wrong_call_from_a_failure(store, specimens_csv):
    wrong = call("enroll", "absent.csv", "--references", store)
    failed = call("enroll", specimens_csv(("1", "A", "absent.png")), "--references", store)
    assert (wrong.returncode, failed.returncode) == (2, 1)
    assert "Cannot read absent.csv" in wrong.stderr
    assert "Refused line 2: A, absent.png" in failed.stderr
    assert "Traceback" not in wrong.stderr + failed.stderr


def test_references_lists_shows_and_revokes(store, scans, specimens_csv, command, tmp_path):
    def references(*arguments):
        return command("references", *arguments, "--references", store).output

    rows = ("007", "[red]A", scans("a1")), ("008", "=1+1", scans("b1")), ("009", "C", "absent.png")
    assert "Enrolled 2 specimens, 1 refused" in command("enroll", specimens_csv(*rows), "--references", store).output
    assert "Revoked 1 specimen" in references("revoke", "--account", "008", "--from", "2020-01-01")
    listed = list(csv.DictReader(io.StringIO(references("list", "--csv"))))
    assert [(row["account"], row["signer"], row["status"]) for row in listed] == [
        ("007", "[red]A", "valid"),
        ("008", "'=1+1", "revoked"),
    ]
    assert "[red]A" in references("list", "--account", "0-07")
    assert "[red]A" in references("show", listed[0]["reference_id"], "--png", tmp_path / "ink.png")
    assert Image.open(tmp_path / "ink.png").width > 50
    assert len(set(sketch(ReferenceStore(store).ink(listed[0]["reference_id"]), 60))) > 10
    assert "Reinstated 1" in references("reinstate", "--account", "008")
    assert [line.split()[3] for line in references("history").splitlines()[2:]] == ["enroll", "revoke", "reinstate"]


def test_the_demo_shows_each_outcome_and_can_be_run_twice(tmp_path, command):
    result = demo(tmp_path, workers=1)
    outcomes = {(row.truth, row.reason) for row in result.rows}
    assert outcomes >= {
        ("genuine", "matched"),
        ("unsigned", "unsigned"),
        ("one of two required signers", "mandate_not_met"),
        ("check 1, presented again", "duplicate"),
        ("one party did not sign", "mandate_not_met"),
        ("cut short in transfer", "unreadable"),
    }
    assert "mismatch" in {row.reason for row in result.rows if "forged" in row.truth}
    assert not [row for row in result.rows if "forge" in row.truth and row.decision == "accept"]
    assert "data:image/png" in Path(result.report).read_text()
    printed = command("demo", tmp_path).output
    assert result.report in printed
    assert "cut short in transfer" in printed


def test_the_demo_keeps_out_of_a_real_store(tmp_path):
    (tmp_path / "references").mkdir()
    with pytest.raises(UsageError, match="not the demo's"):
        demo(tmp_path)
