"""An optimiser for short training runs on a CPU, after Muon (Jordan and others, 2024)."""

from typing import Any

import keras

ops: Any = keras.ops  # untyped, so its results would be taken to be optional

MOMENTUM = 0.9
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


def _orthogonalised(matrix: Any) -> Any:
    tall = matrix.shape[0] > matrix.shape[1]
    wide = ops.transpose(matrix) if tall else matrix
    wide = wide / (ops.sqrt(ops.sum(wide * wide)) + 1e-12)
    a, b, c = NEWTON_SCHULZ
    for _ in range(4):
        gram = ops.matmul(wide, ops.transpose(wide))
        wide = a * wide + ops.matmul(b * gram + c * ops.matmul(gram, gram), wide)
    return ops.transpose(wide) if tall else wide


def _column_norms(matrix: Any) -> Any:
    return ops.sqrt(ops.sum(matrix * matrix, axis=0)) + 1e-12


class Muon(keras.optimizers.Adam):
    """Turn each filter by `learning_rate` radians along the whitened gradient, and keep its length.

    That does the work of batch normalisation, which on a CPU costs two fifths of a step. Biases and layers with
    fewer than 16 outputs take Adam steps, at `adam_share` of the rate.
    """

    def __init__(self, learning_rate: Any, adam_share: float = 0.3, **options: Any) -> None:
        super().__init__(learning_rate, beta_2=0.99, **options)
        self.adam_share = adam_share

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        if len(variable.shape) < 2 or variable.shape[-1] < 16:
            super().update_step(gradient, variable, learning_rate * self.adam_share)
            return
        momentum = self._momentums[self._get_variable_index(variable)]
        self.assign(momentum, MOMENTUM * momentum + gradient)
        flat = (-1, variable.shape[-1])
        step = _orthogonalised(ops.reshape(gradient + MOMENTUM * momentum, flat))
        filters = ops.reshape(variable, flat)
        lengths = _column_norms(filters)
        turned = filters / lengths - learning_rate * step / ops.mean(_column_norms(step))
        self.assign(variable, ops.reshape(turned * (lengths / _column_norms(turned)), variable.shape))
