"""Train the denoiser and then the detector, and export both as int8."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import keras
import numpy as np
import onnx

from ..locator import Locator
from ..locator.networks import DENOISER_FILE, DETECTOR_FILE
from .export import export_int8
from .locator_crops import crop_batches
from .locator_graph import streamlined
from .locator_networks import Tensor, build_denoiser, build_detector
from .locator_pages import PageExamples
from .locator_stock import Stock, gather_stock
from .muon import Muon
from .precision import fastest_precision

ops: Any = keras.ops  # untyped, so its results would be taken to be optional

BATCH = 12
ROUND = 1000  # steps between checkpoints
PEAK_RATE = 0.02

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Course:
    """What one network learns, and from what. `batches` takes the step that a round starts at."""

    file: str
    build: Callable[[], keras.Model]
    losses: list[Callable[[Tensor, Tensor], Tensor]]
    batches: Callable[[int], Iterator[Any]]


def train_locator(
    data: Path,
    output: Path,
    *,
    denoiser_steps: int = 24_000,
    detector_steps: int = 18_000,
    fonts: Path = Path("/usr/share/fonts"),
    stock_size: float = 1.0,
) -> None:
    """Train from the `train` split under `data` into `output`. Called again, it resumes from its checkpoints."""
    stock = gather_stock(data, fonts, stock_size)
    train_denoiser(stock, output, denoiser_steps)
    train_detector(stock, output, detector_steps)


def train_denoiser(stock: Stock, output: Path, steps: int) -> None:
    def batches(step: int) -> Iterator[Any]:
        return crop_batches(stock, BATCH, np.random.default_rng(step))

    _train(Course(DENOISER_FILE, build_denoiser, [_mask_loss], batches), output, steps)


def train_detector(stock: Stock, output: Path, steps: int) -> None:
    """Needs the denoiser in `output`."""
    examples = PageExamples(stock, Locator(output), np.random.default_rng(0))

    def batches(step: int) -> Iterator[Any]:
        examples.rng = np.random.default_rng(step)
        if step:
            examples.find_mistakes(Locator(output))
        return examples.batches(BATCH)

    _train(Course(DETECTOR_FILE, build_detector, [_heat_loss, _box_loss, _turn_loss], batches), output, steps)


def _train(course: Course, output: Path, steps: int) -> None:
    checkpoint = output / "checkpoints" / Path(course.file).with_suffix(".npz")
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    keras.utils.set_random_seed(0)
    with fastest_precision():
        network, done = course.build(), 0
    if checkpoint.exists():
        with np.load(checkpoint) as saved:
            done = int(saved["step"])
            network.set_weights([saved[f"arr_{index}"] for index in range(len(network.weights))])
    optimizer: Any = Muon(keras.optimizers.schedules.PolynomialDecay(PEAK_RATE, steps, 0.0, power=1.5))
    optimizer.iterations.assign(done)
    network.compile(optimizer, course.losses, jit_compile=False)  # pyright: ignore[reportArgumentType]
    for start in range(done, steps, ROUND):
        batches, count = course.batches(start), min(ROUND, steps - start)
        losses = np.mean([network.train_on_batch(*batch) for batch in islice(batches, count)], axis=0)
        _export(course, network, [views for views, _ in islice(batches, 8)], output / course.file)
        np.savez(unfinished := checkpoint.with_suffix(".part.npz"), *network.get_weights(), step=start + count)
        unfinished.replace(checkpoint)
        log.info("%s: step %d of %d, loss %s", course.file, start + count, steps, np.round(losses, 4))


def _export(course: Course, network: keras.Model, batches: list[Any], path: Path) -> None:
    twin = course.build()
    twin.set_weights(network.get_weights())
    export_int8(twin, path, batches)
    onnx.save(streamlined(onnx.load(path)), path)


def _mask_loss(truth: Tensor, logits: Tensor) -> Tensor:
    """Over marked pixels only. The target stops short of certainty, which keeps the logits within int8's reach."""
    ink, marked = ops.cast(truth > 0.5, "float32"), ops.cast(truth > -0.5, "float32")
    errors = ops.binary_crossentropy(0.001 + 0.998 * ink, logits, from_logits=True)
    return ops.sum(marked * errors) / (ops.sum(marked) + 1)


def _heat_loss(truth: Tensor, logits: Tensor) -> Tensor:
    """Cross-entropy that eases off where the answer is already near, so that blank paper does not drown the rest."""
    heat, weight = ops.repeat(truth[..., :1], 2, axis=-1), truth[..., 1:]
    focus = ops.stop_gradient(ops.abs(heat - ops.sigmoid(logits)))
    return ops.sum(weight * focus * ops.binary_crossentropy(heat, logits, from_logits=True)) / (4 * BATCH)


def _box_loss(truth: Tensor, logs: Tensor) -> Tensor:
    def area(sides: Tensor) -> Tensor:
        return (sides[..., 0] + sides[..., 2]) * (sides[..., 1] + sides[..., 3])

    wanted, weight, given = truth[..., :4], truth[..., 4], ops.exp(ops.clip(logs, -5, 5))
    shared = area(ops.minimum(wanted, given))
    return ops.sum(weight * ops.log((area(wanted) + area(given) - shared) / shared)) / (6 * BATCH)


def _turn_loss(truth: Tensor, logits: Tensor) -> Tensor:
    return -0.5 * ops.sum(truth * ops.log_softmax(logits)) / (ops.sum(truth) + 1)
