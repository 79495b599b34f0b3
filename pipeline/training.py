"""Make a model folder from a user's labelled signatures, or from a corpus like the one behind the shipped models."""

import hashlib
from dataclasses import dataclass
from importlib.util import find_spec
from os import PathLike, fspath
from pathlib import Path

from ..models.bundle import MANIFEST, Models, load_models, seal
from ..models.metrics import equal_error_rate
from ..models.training.corpus import Sample, WriterSamples, by_writer
from ..schemas.errors import UnreadableError, UsageError
from ..schemas.records import Ink
from ..transforms.read.labels import read_labels
from ..transforms.verify import compare_templates, describe
from .describing import read_file, sole_ink
from .workers import Progress, no_progress

FINE_TUNING_STEPS, CORPUS_STEPS = 300, 6000
LEAST_WRITERS = 12
HELD_OUT_EVERY = 3
_RECIPE = Path("checkpoints", "recipe.txt")


@dataclass(frozen=True)
class Training:
    """The equal error rates are against skilled forgeries of the held-out writers, from 0 to 1."""

    folder: Path
    version: str
    trained_writers: int
    held_out_writers: int
    eer_before: float
    eer_after: float
    left_out: tuple[str, ...]


def train(
    data: str | PathLike[str],
    output: str | PathLike[str],
    *,
    model: str | None = None,
    steps: int | None = None,
    locator: bool = False,
    version: str | None = None,
    progress: Progress = no_progress,
) -> Training:
    """Fine-tune on a CSV of labels, or retrain from ImageNet on a corpus folder. Run it again to resume."""
    base, folder, corpus = load_models(model), Path(output), Path(data) if Path(data).is_dir() else None
    _require_trainable(fspath(output), corpus, locator)
    left_out: list[str] = []
    samples = [] if corpus else _labelled_samples(fspath(data), base, left_out)
    from ..models.training import recipe

    training, held = (
        recipe.corpus_writers(corpus, base.locator) if corpus else recipe.hold_out(by_writer(samples), HELD_OUT_EVERY)
    )
    training = [writer for writer in training if writer.genuine]
    if len(held) < LEAST_WRITERS // HELD_OUT_EVERY:
        raise UsageError(_too_few(fspath(data), left_out))
    steps = steps or (CORPUS_STEPS if corpus else FINE_TUNING_STEPS)
    fingerprint = _fingerprint([*training, *held], (base.digest, steps, locator))
    _claim(folder, fingerprint)
    recipe.copy_weights(base.folder, folder)
    if corpus and locator:
        from ..models.training.locator import train_locator

        train_locator(corpus, folder)
    recipe.train_verifier(training, held, None if corpus else base.folder, folder, steps, progress)
    seal(folder, version or f"{base.version.partition('+')[0]}+{fingerprint[:8]}")
    made = Models(folder)
    before, after = _error_rate(held, base), _error_rate(held, made)
    return Training(folder, made.version, len(training), len(held), before, after, tuple(left_out))


def _require_trainable(output: str, corpus: Path | None, locator: bool) -> None:
    if not find_spec("keras"):
        raise UsageError("Training needs the extra `train`: pip install '.[train]' in inkaudit's folder.")
    if "://" in output:
        raise UsageError("A model is trained into a local folder. Copy it to your workers afterwards.")
    if Path(output, MANIFEST).exists():
        raise UsageError(f"{output} already holds a finished model, and models never change. Name a new folder.")
    if locator and not corpus:
        raise UsageError("The locator learns from pages with boxes, so --locator needs a corpus folder.")
    if corpus and not any(corpus.glob("signatures/*.parquet")):
        raise UsageError(f"{corpus} is a folder without signatures/*.parquet. Give a corpus folder or a CSV of labels.")


def _labelled_samples(labels: str, models: Models, left_out: list[str]) -> list[Sample]:
    samples = []
    for entry in dict.fromkeys(entry for entry in read_labels(labels) if entry.split != "test"):
        try:
            strokes = sole_ink(read_file(entry.path), models).strokes
        except UnreadableError as error:
            left_out.append(f"{entry.path}: {error}")
        else:
            samples.append(Sample(entry.dataset or "", entry.writer, entry.label == "genuine", strokes))
    return samples


def _too_few(data: str, left_out: list[str]) -> str:
    needs = f"{LEAST_WRITERS} writers, each with three genuine signatures and a forgery"
    return " ".join([f"Too few to train on and calibrate: {data} needs {needs}.", *left_out[:3]])


def _fingerprint(writers: list[WriterSamples], settings: object) -> str:
    digest = hashlib.sha256(repr(settings).encode())
    for sample in (sample for writer in writers for sample in writer.genuine + writer.forged):
        digest.update(repr((sample.writer, sample.genuine, sample.strokes.shape)).encode())
    return digest.hexdigest()


def _claim(folder: Path, fingerprint: str) -> None:
    """Checkpoints may be resumed only by the training that made them."""
    mark = folder / _RECIPE
    if mark.exists() and mark.read_text() not in ("", fingerprint):
        raise UsageError(f"{folder} holds an unfinished training on other data or settings. Name a new folder.")
    if not mark.exists() and folder.exists() and any(entry != mark.parent for entry in folder.iterdir()):
        raise UsageError(f"{folder} is not empty. Name a new folder.")
    mark.parent.mkdir(parents=True, exist_ok=True)
    mark.write_text(fingerprint)


def _error_rate(writers: list[WriterSamples], models: Models) -> float:
    scores: dict[bool, list[float]] = {True: [], False: []}
    for writer in writers:
        specimen = describe([Ink(writer.genuine[0].strokes)], models, reference=True)
        samples = writer.genuine[1:9] + writer.forged[:8]
        questions = [(each, specimen) for each in describe([Ink(sample.strokes) for sample in samples], models)]
        for sample, comparison in zip(samples, compare_templates(questions, models, explain=False), strict=True):
            scores[sample.genuine].append(comparison.score)
    return equal_error_rate(scores[True], scores[False])
