"""One writer's network: a pretrained body, and three layers that call a block genuine or forged."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import cv2
import keras
import numpy as np
import tensorflow as tf

from ...schemas.records import Floats, Grey
from ..bundle import load_models
from ..training.network import load_network
from ..training.precision import fastest_precision
from . import imagenet
from .blocks import VOTING_STEP, Blocks, slice_rotated
from .recipe import Recipe

BATCH = 16


class Votes(NamedTuple):
    """How many of a signature's blocks voted, and how many of them for the writer."""

    blocks: int
    genuine: int

    @property
    def share(self) -> float:
        return self.genuine / self.blocks


def batches(blocks: Blocks) -> Iterator[Blocks]:
    return (blocks.take(slice(start, start + BATCH)) for start in range(0, len(blocks), BATCH))


class WriterNetwork:
    """`body` maps blocks to pooled features, `head` those to a logit, and `whole` does both."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        keras.utils.set_random_seed(0)
        with fastest_precision():
            base = _base(recipe)
        pooled = keras.layers.GlobalAveragePooling2D(dtype="float32")(base.output)
        self.body = keras.Model(base.input, pooled)
        self._scaling = keras.layers.BatchNormalization(trainable=False, epsilon=1e-12, dtype="float32")
        output = keras.layers.Dense(1, kernel_initializer="zeros", dtype="float32")
        self.head = keras.Sequential([keras.Input(pooled.shape[1:]), self._scaling, output])
        self.whole = keras.Model(base.input, self.head(pooled))
        self._pool: Any = tf.function(self.body, input_signature=[tf.TensorSpec(base.input_shape)])

    def features(self, blocks: Blocks, done: Callable[[], None] = lambda: None) -> Floats:
        parts = []
        for batch in batches(blocks):
            parts.append(self._pool(batch.pixels()).numpy())
            done()
        return np.concatenate(parts)

    def standardise(self, features: Floats) -> None:
        """A feature that hardly varies among these blocks is not blown up to the size of the others."""
        variance = features.var(axis=0)
        ones = np.ones_like(variance)
        self._scaling.set_weights([ones, 0 * ones, features.mean(axis=0), variance + 0.1 * variance.mean()])

    def vote(self, image: Grey) -> Votes:
        recipe = self.recipe
        voters = slice_rotated([image], recipe.window, recipe.stride, VOTING_STEP).thinned(recipe.voters)
        logits = np.asarray(self.head(self.features(voters)))
        return Votes(len(voters), int((logits > 0).sum()))

    def saliency(self, image: Grey) -> Floats:
        """The size of the logit's gradient at each pixel, from 0 to 1, averaged over the upright blocks covering it."""
        window, half = self.recipe.window, self.recipe.window // 2
        rows, columns = (range(0, length + half, half) for length in image.shape)
        tiles = Blocks([image], window, np.array([(0, x, y, 0) for y in rows for x in columns]))
        total = np.zeros((rows[-1] + window, columns[-1] + window), np.float32)
        # Each block fades towards its edges, which hides the seams; at half a window apart the fades sum to one.
        fade = cv2.createHanningWindow((window, window), cv2.CV_32F) ** 2
        for batch in batches(tiles):
            for (_, x, y, _), gradient in zip(batch.places, self._gradients(batch), strict=True):
                total[y : y + window, x : x + window] += fade * np.abs(gradient[..., 0])
        smooth = cv2.GaussianBlur(total, (0, 0), window / 50)[half:, half:][: image.shape[0], : image.shape[1]]
        return np.clip(smooth / max(np.quantile(smooth, 0.999), 1e-30), 0, 1).astype(np.float32)

    def _gradients(self, blocks: Blocks) -> Floats:
        pixels = tf.constant(blocks.pixels())
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(pixels)
            logits = self.whole(pixels)
        return np.asarray(tape.gradient(logits, pixels))


def _base(recipe: Recipe) -> keras.Model:
    if recipe.network == "fast":
        verifier = load_network(load_models(recipe.weights).folder, (recipe.window, recipe.window))
        return keras.Model(verifier.input, verifier.get_layer("cells").output)
    build = imagenet.vgg19 if recipe.network == "vgg19" else imagenet.inception_v3
    return build(recipe.window, recipe.weights or imagenet.NO_WEIGHTS)
