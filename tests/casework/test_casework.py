import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from safetensors.numpy import load_file
from support.handwriting import save_samples
from typer.testing import CliRunner

from inkaudit.models.casework import tuning
from inkaudit.models.casework.network import WriterNetwork
from inkaudit.models.casework.recipe import RECIPES
from inkaudit.pipeline.casework import examine, jet_over, verdict_of
from inkaudit.pipeline.cli import build_app
from inkaudit.schemas.errors import UsageError

TINY = replace(RECIPES["fast"], window=32, spread=30, blocks=32, voters=16, epochs=2)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    return save_samples(tmp_path_factory.mktemp("signatures"), 1, 3, 5)


def test_the_command_tells_genuine_from_forged_and_refers_a_copy(samples, tmp_path):
    genuine, forged = samples
    known = [word for path in forged[:4] for word in ("--forgery", path)]
    arguments = [genuine[0], genuine[1], forged[4], genuine[0], *known, "--blocks", "320", "--epochs", "1"]
    result = CliRunner().invoke(build_app(["casework"]), ["casework", *arguments, "--output", str(tmp_path)])
    assert result.exit_code == 0, result.output
    real, fake, copy = json.loads((tmp_path / "findings.json").read_text())["findings"]
    assert real["vote"] > fake["vote"] + 0.1
    assert copy["verdict"] == "copied"
    page = (tmp_path / "case.html").read_text()
    assert page.count("data:image/png") >= 9
    assert real["sha256"] in page


def test_an_interrupted_run_resumes_to_the_same_network_which_then_serves_again(samples, tmp_path, monkeypatch):
    (specimen, *questioned), _ = samples
    monkeypatch.setattr(tuning, "SECONDS_BETWEEN_SAVES", 0)

    def run(folder, stop_at=None, threshold=0.5):
        steps = []

        def progress(done, total):
            steps.append(done)
            if done == stop_at:
                raise KeyboardInterrupt

        output = str(tmp_path / folder)
        return steps, examine(specimen, questioned, output, recipe=TINY, threshold=threshold, progress=progress)

    whole, findings = run("whole")
    with pytest.raises(KeyboardInterrupt):
        run("broken", stop_at=4)
    assert (whole, run("broken")) == ([1, 2, 3, 4, 5, 6], ([5, 6], findings))
    first, second = (load_file(next((tmp_path / name).glob("network-*"))) for name in ("whole", "broken"))
    assert all(np.array_equal(first[name], second[name]) for name in first)
    steps, strict = run("broken", threshold=1)
    assert steps == []
    assert [each.verdict == "genuine" for each in strict] == [each.vote == 1 for each in findings]
    assert "generated from the specimen" in (tmp_path / "whole/case.html").read_text()


def test_saliency_is_strongest_where_the_ink_is(tmp_path):
    image = np.zeros((40, 240), np.uint8)
    image[10:30:4, 20:60] = 255
    network = WriterNetwork(replace(TINY, epochs=0))
    tuning.tune(network, image, [np.roll(image, 1, 0) | image], tmp_path)
    saliency = network.saliency(image)
    assert (saliency.shape, saliency.max()) == (image.shape, 1)
    assert saliency[:, 20:60].mean() > 1.5 * saliency[:, 150:].mean()


def test_jet_runs_from_blue_through_green_to_red():
    colours = jet_over(np.zeros((1, 3), np.uint8), np.array([[0.1, 0.5, 0.9]], np.float32))
    assert colours[0].argmax(axis=1).tolist() == [2, 1, 0]


def test_wrong_calls_are_refused_before_any_training(samples, tmp_path):
    (specimen, questioned, _), output = samples[0], str(tmp_path / "case")
    (tmp_path / "notes.png").write_text("not a picture")
    for cause, paths, options in [
        ("No file matches", [str(tmp_path / "absent.png")], {}),
        (r"Cannot use .*notes\.png", [str(tmp_path / "notes.png")], {}),
        ("same image as the specimen", [questioned], {"forgeries": [specimen]}),
        ("share of the blocks", [questioned], {"threshold": 90}),
    ]:
        with pytest.raises(UsageError, match=cause):
            examine(specimen, paths, output, **options)
    assert not Path(output).exists()


@pytest.mark.parametrize(
    ("voted_genuine", "score", "verdict"),
    [(True, 0.9, "genuine"), (True, 0.2, "open"), (False, 0.9, "open"), (False, 0.2, "forged")],
)
def test_a_verdict_needs_the_pipeline_to_agree(voted_genuine, score, verdict):
    assert verdict_of(voted_genuine, SimpleNamespace(score=score, copied=False)) == verdict
