import numpy as np
import pytest
from PIL import Image

from inkaudit.models.bundle import Models
from inkaudit.models.synthetic.scanner import specimen_scan
from inkaudit.models.synthetic.writers import Writer
from inkaudit.pipeline import compare, train
from inkaudit.schemas.errors import UsageError


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    folder, rng, lines = tmp_path_factory.mktemp("labels"), np.random.default_rng(0), ["path,writer,label"]
    for seed in range(12):
        writer = Writer(seed)
        for number, label in enumerate(["genuine"] * 3 + ["forged"] * 2):
            trace = writer.sign(rng) if label == "genuine" else writer.forge(rng)
            Image.fromarray(specimen_scan(trace, number)).save(folder / f"{seed}-{number}.png")
            lines.append(f"{seed}-{number}.png,{seed},{label}")
    (folder / "labels.csv").write_text("\n".join([*lines, "gone.png,0,genuine"]))
    (folder / "few.csv").write_text("\n".join(lines[:21]))
    return folder / "labels.csv"


def test_an_interrupted_training_resumes_into_a_usable_model(labels, tmp_path, models, monkeypatch):
    monkeypatch.setattr("inkaudit.models.training.verifier.CHECKPOINT_STEPS", 1)
    monkeypatch.setattr("inkaudit.models.training.lifting.DESIGNS", 3)
    output, steps = tmp_path / "model", []

    def interrupt(step, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(labels, output, steps=2, progress=interrupt)
    with pytest.raises(UsageError, match="not a model folder"):
        Models(output)
    with pytest.raises(UsageError, match="other data or settings"):
        train(labels, output, steps=3)
    made = train(labels, output, steps=2, progress=lambda step, total: steps.append(step))

    assert steps == [2]
    assert (made.trained_writers, made.held_out_writers) == (8, 4)
    assert "gone.png" in made.left_out[0]
    assert Models(output).version.startswith(f"{models.version}+")
    assert (output / "verifier.safetensors").read_bytes() != (models.folder / "verifier.safetensors").read_bytes()
    own, other = (
        compare(labels.parent / "1-0.png", labels.parent / name, model=str(output)) for name in ("1-1.png", "2-1.png")
    )
    assert own.score > other.score
    with pytest.raises(UsageError, match="finished model"):
        train(labels, output, steps=2)


def test_too_few_writers_and_a_used_folder_are_refused(labels, tmp_path):
    with pytest.raises(UsageError, match="needs 12 writers"):
        train(labels.with_name("few.csv"), tmp_path / "model")
    with pytest.raises(UsageError, match="not empty"):
        train(labels, labels.parent)
