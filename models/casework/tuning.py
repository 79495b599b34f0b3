"""Fine-tune a writer's network: the last three layers alone, then all of them. A killed run resumes."""

import hashlib
import time
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from ...schemas.errors import InkauditError
from ...schemas.records import Floats, Grey
from .blocks import FORGED_STEP, GENUINE_STEP, Blocks, slice_rotated
from .imitations import freehand, stranger, traced, variation
from .network import BATCH, WriterNetwork, batches
from .recipe import Recipe

GENERATED_OF_EACH_KIND = 12
SECONDS_BETWEEN_SAVES = 60
_HEAD_PASSES = 10


def training_blocks(specimen: Grey, forgeries: Sequence[Grey], recipe: Recipe) -> tuple[Blocks, Floats]:
    """The blocks and their labels, 1 for genuine. Without forgeries, some are generated from the specimen."""
    genuine, rng = [specimen], np.random.default_rng(0)
    if not forgeries:
        # The genuine side is resampled as well, or the network would learn the resampling.
        genuine = [variation(specimen, rng) for _ in range(GENERATED_OF_EACH_KIND)]
        forgeries = [make(specimen, rng) for make in (traced, freehand, stranger) * GENERATED_OF_EACH_KIND]
    ours = slice_rotated(genuine, recipe.window, recipe.stride, GENUINE_STEP)
    theirs = slice_rotated(list(forgeries), recipe.window, recipe.stride, FORGED_STEP)
    places = np.concatenate([ours.places, np.add(theirs.places, (len(genuine), 0, 0, 0))])
    return Blocks([*genuine, *forgeries], recipe.window, places), (places[:, 0] < len(genuine)).astype(np.float32)


def tune(
    network: WriterNetwork,
    specimen: Grey,
    forgeries: Sequence[Grey],
    folder: Path,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> None:
    """Train, or go on from what `folder` holds for the same images, recipe and starting weights."""
    blocks, labels = training_blocks(specimen, forgeries, network.recipe)
    head_rows, *epochs = (_epoch(labels, network.recipe, number) for number in range(network.recipe.epochs + 1))
    steps = [rows[start : start + BATCH] for rows in epochs for start in range(0, len(rows), BATCH)]
    head_steps = len(list(batches(blocks.take(head_rows))))
    total = head_steps + len(steps)
    checkpoint = _Checkpoint(folder, network, blocks, len(steps))
    if (first := checkpoint.restore()) is None:
        counter, first = count(1), 0
        features = network.features(blocks.take(head_rows), lambda: progress(next(counter), total))
        _fit_head(network, features, labels[head_rows])
        checkpoint.save(0)
    for step, rows in enumerate(steps[first:], start=first + 1):
        if not np.isfinite(network.whole.train_on_batch(blocks.take(rows).pixels(), labels[rows])):
            raise InkauditError("Training diverged: the loss is no longer a number. Check the starting weights.")
        if step == len(steps) or checkpoint.is_due:
            checkpoint.save(step)
        progress(head_steps + step, total)


def _epoch(labels: Floats, recipe: Recipe, number: int) -> NDArray[np.int64]:
    rng = np.random.default_rng(number)
    if recipe.blocks is None:
        return rng.permutation(len(labels))
    sides = [np.resize(rng.permutation(np.flatnonzero(labels == label)), recipe.blocks // 2) for label in (0, 1)]
    return np.column_stack(sides).ravel()


def _compile(model: keras.Model, recipe: Recipe, rate: float, steps: int) -> None:
    falling: Any = keras.optimizers.schedules.PolynomialDecay(rate, max(steps, 1), 0.0)
    optimizer: Any = (
        keras.optimizers.SGD(recipe.learning_rate, momentum=0.9) if recipe.sgd else keras.optimizers.Adam(falling)
    )
    optimizer.build(model.trainable_variables)
    settings: Any = {"jit_compile": False, "auto_scale_loss": False}
    model.compile(optimizer, keras.losses.BinaryCrossentropy(from_logits=True), **settings)


def _fit_head(network: WriterNetwork, features: Floats, labels: Floats) -> None:
    """The body is frozen, so its features are computed once, and further passes over them cost next to nothing."""
    passes = 1 if network.recipe.sgd else _HEAD_PASSES
    network.standardise(features)
    _compile(network.head, network.recipe, 1 / features.shape[1], passes * len(labels) // BATCH)
    for start in [*range(0, len(labels), BATCH)] * passes:
        network.head.train_on_batch(features[start : start + BATCH], labels[start : start + BATCH])


class _Checkpoint:
    """The weights, the optimiser's state while it is needed, and the steps done, in a file named after the inputs."""

    def __init__(self, folder: Path, network: WriterNetwork, blocks: Blocks, steps: int) -> None:
        _compile(network.whole, network.recipe, network.recipe.learning_rate, steps)
        self._model: Any = network.whole
        self._steps = steps
        self._saved_at = time.monotonic()
        digest = hashlib.sha256(repr(network.recipe).encode())
        for array in (*blocks.images, blocks.places, *network.body.get_weights()):
            digest.update(array.tobytes())
        self._file = folder / f"network-{digest.hexdigest()[:16]}.safetensors"

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._saved_at >= SECONDS_BETWEEN_SAVES

    def save(self, step: int) -> None:
        tensors = {str(index): np.array(each.numpy(), order="C") for index, each in enumerate(self._state(step))}
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        save_file(tensors | {"step": np.array(step)}, partial := self._file.with_suffix(".partial"))
        partial.replace(self._file)
        self._saved_at = time.monotonic()

    def restore(self) -> int | None:
        """Return the steps done, or None if training has yet to start."""
        if not self._file.exists():
            return None
        tensors = load_file(self._file)
        step = int(tensors["step"])
        for index, variable in enumerate(self._state(step)):
            variable.assign(tensors[str(index)])
        return step

    def _state(self, step: int) -> list[Any]:
        return [*self._model.weights, *(self._model.optimizer.variables if 0 < step < self._steps else ())]
