"""What the verifier learns from: every pair in a batch, scored as `blocks.match_blocks` scores it when serving."""

from typing import Any

import keras
import numpy as np

from ..blocks import DISTANCE_COST, SHAPE_SIZE, STYLE_SIZE
from ..canvas import CELL, GRID, HEIGHT, WIDTH, cell_distances

ops: Any = keras.ops  # untyped, so its results would be taken to be optional

WRITERS, GENUINE, FORGED, OTHERS = 6, 3, 3, 2
SAMPLES = GENUINE + FORGED
HEAD_SHARES = np.array([0.7, 0.2, 0.3, 0.7], np.float32)  # blocks, style, fluency, and all together
RANK_SHARES = np.array([1.0, 0.2, 0.0, 0.3], np.float32)
SOFTNESS = 0.04  # a soft best match lets near misses learn too


def _unit(vectors: Any) -> Any:
    return vectors * ops.rsqrt(ops.sum(vectors * vectors, -1, keepdims=True) + 1e-6)


def _with_others(values: Any) -> Any:
    """Add to each writer's samples a few of the next writer's."""
    return ops.concatenate([values, ops.take(values[:, :OTHERS], np.arange(WRITERS) ^ 1, axis=0)], 1)


class PairLogits(keras.layers.Layer):
    """Score each writer's genuine samples against all of that writer's samples and a few of another's."""

    def build(self, input_shape: Any) -> None:
        self.slopes = self.add_weight(shape=(6,), initializer="zeros", name="slopes")
        self.levels = self.add_weight(shape=(4,), initializer="zeros", name="levels")

    def call(self, inputs: Any) -> Any:
        cells, canvases = (ops.cast(tensor, "float32") for tensor in inputs)
        cells = ops.reshape(cells, (WRITERS, SAMPLES, GRID[0] * GRID[1], -1))
        cells = cells * ops.rsqrt(ops.sum(cells[..., :SHAPE_SIZE] ** 2, -1, keepdims=True) + 1e-6)
        ink = ops.reshape(ops.average_pool(canvases, CELL), (WRITERS, SAMPLES, -1))
        weights = ops.sqrt(ink) * ops.sigmoid(cells[..., -2])
        weights = weights / (ops.sum(weights, -1, keepdims=True) + 1e-6)
        pooled = ops.sum(cells[..., SHAPE_SIZE:] * weights[..., None], 2)
        styles, fluency = _unit(pooled[..., :STYLE_SIZE]), pooled[..., -1]
        blocks = self._blocks(cells[..., :SHAPE_SIZE], weights) - 0.6
        style = ops.einsum("wrd,wqd->wrq", styles[:, :GENUINE], _with_others(styles)) - 0.7
        questioned, reference = _with_others(fluency)[:, None, :], fluency[:, :GENUINE, None]
        slope, level = ops.exp(self.slopes), self.levels
        together = 14 * slope[2] * blocks + 3 * slope[3] * style + slope[4] * questioned - 0.5 * slope[5] * reference
        alone = ops.broadcast_to(2 * questioned, blocks.shape)
        return ops.stack([18 * slope[0] * blocks, 7 * slope[1] * style, alone, together], -1) + level

    def _blocks(self, shapes: Any, weights: Any) -> Any:
        cosines = ops.einsum("wrcd,wqed->wrcqe", shapes[:, :GENUINE], _with_others(shapes))
        likeness = ops.exp((cosines - DISTANCE_COST * cell_distances()[:, None, :] - 1) / SOFTNESS)
        forward = ops.einsum("wrcq,wrc->wrq", ops.log(ops.sum(likeness, 4) + 1e-20), weights[:, :GENUINE])
        backward = ops.sum(ops.log(ops.sum(likeness, 2) + 1e-20) * _with_others(weights)[:, None], -1)
        return 1 + SOFTNESS * (forward + backward) / 2


def pair_loss(_: Any, logits: Any) -> Any:
    """A logistic loss with one threshold for everybody, as the product is used."""
    same = (1 - np.eye(GENUINE, dtype=np.float32))[:, :, None] * GENUINE / (GENUINE - 1)
    genuine = ops.mean(ops.softplus(-logits[:, :, :GENUINE]) * same, (1, 2))
    forged = ops.mean(ops.softplus(logits[:, :, GENUINE:SAMPLES]), (1, 2))
    others = ops.mean(ops.softplus(logits[:, :, SAMPLES:] + 2), (1, 2))
    # Ranking against one reference ignores how hard each writer is, which is most of the noise in so small a batch.
    gaps = logits[:, :, None, GENUINE:SAMPLES] - logits[:, :, :GENUINE, None]
    ranking = ops.mean(ops.softplus(gaps) * same[:, :, None], (1, 2, 3))
    return ops.sum((genuine + forged + 0.4 * others) * HEAD_SHARES + 2 * ranking * RANK_SHARES, -1) / 4


def pair_model(network: keras.Model) -> keras.Model:
    batch = keras.Input((SAMPLES, HEIGHT, WIDTH), batch_size=WRITERS)
    canvases = ops.reshape(batch, (WRITERS * SAMPLES, HEIGHT, WIDTH, 1))
    return keras.Model(batch, PairLogits(dtype="float32")([network(canvases), canvases]))
