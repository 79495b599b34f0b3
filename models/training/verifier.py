"""Train the verifier's network, resumably, and export it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np

from ..canvas import HEIGHT, WIDTH
from ..verifier import NETWORK_FILE
from .batches import Batches
from .export import export_int8
from .muon import Muon
from .network import build_network, load_network, save_float_weights, start_from_imagenet
from .pair_loss import WRITERS, pair_loss, pair_model
from .precision import fastest_precision

RATE_FROM_IMAGENET, RATE_FINE_TUNING = 0.012, 0.003
WARM_UP_STEPS, CHECKPOINT_STEPS = 15, 25


def train_network(
    batches: Batches,
    base: Path | None,
    output: Path,
    steps: int,
    progress: Callable[[int, int], None],
    rate: float | None = None,
) -> None:
    """Start from the model in `base`, or from ImageNet. Called again, it goes on from its last checkpoint."""
    checkpoint = output / "checkpoints" / "verifier.npz"
    keras.utils.set_random_seed(0)
    with fastest_precision():
        network = load_network(base) if base else build_network()
        model = pair_model(network)
    peak = rate or (RATE_FINE_TUNING if base else RATE_FROM_IMAGENET)
    optimizer: Any = Muon(lambda: _rate(optimizer.iterations, steps, peak))
    optimizer.build(model.trainable_variables)
    model.compile(optimizer, pair_loss, jit_compile=False)  # pyright: ignore[reportArgumentType]
    state = [*model.weights, *optimizer.variables]
    if checkpoint.exists():
        for variable, saved in zip(state, np.load(checkpoint).values(), strict=True):
            variable.assign(saved)
    elif not base:
        start_from_imagenet(network, _canvases(batches, 0))
    for step in range(int(optimizer.iterations.numpy()) + 1, steps + 1):
        model.train_on_batch(batches.draw(np.random.default_rng(step)), np.zeros(WRITERS, np.float32))
        if step % CHECKPOINT_STEPS == 0 or step == steps:
            _save(checkpoint, [variable.numpy() for variable in state])
        progress(step, steps)
    save_float_weights(network, output)
    ranges = [_canvases(batches, seed) for seed in range(4)]
    export_int8(load_network(output), output / NETWORK_FILE, ranges, keep_float=["head_"])


def _rate(iterations: Any, steps: int, peak: float) -> object:
    step: Any = keras.ops.cast(iterations, "float32")
    return keras.ops.minimum(peak * (step + 1) / WARM_UP_STEPS, peak * (1 - step / steps))


def _canvases(batches: Batches, seed: int) -> np.ndarray:
    return batches.draw(np.random.default_rng(seed)).reshape(-1, HEIGHT, WIDTH, 1)


def _save(checkpoint: Path, arrays: list[np.ndarray]) -> None:
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    np.savez(unfinished := checkpoint.with_suffix(".part.npz"), *arrays)
    unfinished.replace(checkpoint)
