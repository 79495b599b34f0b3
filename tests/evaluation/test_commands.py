import csv
import json
import shutil
from collections import Counter

import pytest
from PIL import Image
from support.handwriting import save_samples
from typer.testing import CliRunner

from inkaudit.pipeline.cli import build_app
from inkaudit.pipeline.evaluation.figures import evaluate
from inkaudit.schemas.errors import UsageError
from inkaudit.transforms.read.policy import read_policy


def write_labels(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("path", "writer", "label", "dataset", "split"), *rows])
    return str(path)


def call(*arguments):
    return CliRunner().invoke(build_app(["evaluate", "calibrate"]), [*map(str, arguments), "--workers", "1"])


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("signatures"), []
    for seed in range(10):
        for label, paths in zip(("genuine", "forged"), save_samples(folder, seed, 4, 2), strict=True):
            rows += [(path, f"Signer {seed}", label, "ab"[seed % 2], "test" if seed < 3 else "train") for path in paths]
    return rows


@pytest.fixture
def labels(rows, tmp_path):
    return write_labels(tmp_path / "labels.csv", rows)


def test_evaluate_writes_figures_scores_importances_and_plots(labels, tmp_path):
    result = call("evaluate", labels, "--specimens", 1, "--specimens", 3, "--output", tmp_path / "out")
    assert result.exit_code == 0, result.output
    figures = json.loads((tmp_path / "out/figures.json").read_text())["figures"]
    assert len(figures) == 3 * 2 * 2
    skilled, random = figures[:2]
    assert (skilled["dataset"], skilled["genuine_trials"], skilled["forged_trials"]) == (None, 10, 20)
    assert random["eer"]["low"] <= random["eer"]["value"] <= 0.1
    scores = list(csv.DictReader((tmp_path / "out/scores.csv").read_text("utf-8-sig").splitlines()))
    assert Counter(row["specimens"] for row in scores) == {"1": 70, "3": 70}
    importances = list(csv.DictReader((tmp_path / "out/importances.csv").read_text("utf-8-sig").splitlines()))
    assert len(importances) == 23
    assert sum(float(row["share"]) for row in importances) == pytest.approx(1)
    for name in ("det.png", "calibration.png"):
        assert len(Image.open(tmp_path / "out" / name).getcolors(10**6)) > 20


def test_specimens_are_never_questioned_and_random_forgeries_are_other_writers(rows, labels):
    trials = evaluate(labels, split="Test", workers=1).trials.scored
    author = {path: writer for path, writer, *_ in rows}
    assert {trial.writer for trial in trials} == {"Signer 0", "Signer 1", "Signer 2"}
    assert not any(trial.path.endswith("genuine-0.png") for trial in trials)
    assert all((author[trial.path] != trial.writer) == (trial.kind == "random") for trial in trials)


def test_what_cannot_be_used_is_listed_and_the_rest_is_measured(rows, tmp_path):
    (tmp_path / "broken.png").write_bytes(b"not a picture")
    shutil.copy(rows[0][0], tmp_path / "again.png")
    extra = [(name, "Signer 0", "genuine", "a", "") for name in ("broken.png", "absent.png", "again.png")]
    orphan = (rows[-1][0], "Signer Z", "forged", "a", "")
    evaluation = evaluate(write_labels(tmp_path / "labels.csv", [*rows[:6], *extra, orphan]), workers=1)
    for name in ("broken.png", "absent.png", "again.png is a copy", "Signer Z has 0"):
        assert sum(name in cause for cause in evaluation.trials.left_out) == 1
    [figures] = evaluation.figures
    assert (figures.genuine_trials, figures.forged_trials) == (3, 2)


def test_a_wrong_split_or_nothing_to_compare_names_the_cause(rows, labels, tmp_path):
    with pytest.raises(UsageError, match="Its splits: test, train"):
        evaluate(labels, split="validation")
    with pytest.raises(UsageError, match="forgeries or a second writer"):
        evaluate(write_labels(tmp_path / "one.csv", rows[:4]), workers=1)


def test_calibrate_writes_a_policy_that_holds_the_rate_and_keeps_the_mandates(labels, tmp_path):
    policy = tmp_path / "policy.toml"
    policy.write_text("[[mandates]]\nsigners = 2\n")
    result = call("calibrate", labels, "--far", "30%", "--frr", "30%", "--policy", policy, "--output", policy)
    assert result.exit_code == 0, result.output
    assert read_policy(policy).mandates[0].signers == 2
    assert read_policy(policy).thresholds != read_policy(None).thresholds
    figures = evaluate(labels, policy=str(policy), workers=1).figures[0]
    assert max(figures.far.high, figures.genuine_rejected.high) <= 0.3


def test_calibrate_writes_nothing_when_it_refuses(labels, tmp_path):
    policy = tmp_path / "policy.toml"
    assert "percent sign" in call("calibrate", labels, "--far", "0.5", "--output", policy).output
    assert "Too few data" in str(call("calibrate", labels, "--far", "1%", "--output", policy).exception)
    assert not policy.exists()
    policy.write_text("# ours")
    assert "exists" in str(call("calibrate", labels, "--far", "30%", "--output", policy).exception)
    assert policy.read_text() == "# ours"
