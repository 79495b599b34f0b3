"""Train the fusion: a network for each fold of writers, calibrated on the writers that it did not see."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.linear_model import LogisticRegression

from ..fusion import CLASSES, PAIR_LAYERS, PLACE_LAYERS, Fusion, standardise
from ..motion import Series
from .trials import GENUINE, OTHER, Trials

FOLDS = 4

_EPOCHS = 4
_BATCH = 128
_SUMMARY_NOISE = 0.6  # in deviations; with so few writers, a network would otherwise learn them by heart


def fit_fusion(trials: Trials) -> tuple[dict[str, Any], Series]:
    """The weights, as `Fusion` reads them from JSON, and each trial's log odds by the network that did not see it."""
    scales = {name: _scale(values) for name, values in trials.evidence._asdict().items()}
    weights: dict[str, Any] = {"scales": scales, "networks": [], "calibration": [1.0, 0.0]}
    unseen = np.zeros(len(trials.label))
    for fold in range(min(FOLDS, trials.writer.max() + 1)):
        held = trials.writer % FOLDS == fold
        network = _fit_network(trials.where(~held), scales, seed=fold)
        unseen[held] = Fusion(weights | {"networks": [network]}).log_odds(trials.where(held).evidence)
        weights["networks"].append(network)
    skilled = trials.label != OTHER
    slope, intercept = weights["calibration"] = logistic_curve(unseen[skilled], trials.label[skilled] == GENUINE)
    return weights, slope * unseen + intercept


def logistic_curve(scores: Series, genuine: ArrayLike) -> list[float]:
    """The slope and intercept that turn scores into log odds, with both classes equally likely beforehand."""
    mean, deviation = scores.mean(), scores.std() + 1e-9
    model = LogisticRegression(C=100, class_weight="balanced").fit(((scores - mean) / deviation)[:, None], genuine)
    slope = model.coef_[0, 0] / deviation
    return rounded([slope, np.ravel(model.intercept_)[0] - slope * mean])


def rounded(values: ArrayLike) -> Any:
    """Nested lists with five significant digits, to keep the JSON small."""
    return np.vectorize(lambda value: float(f"{value:.5g}"))(values).tolist()


def _scale(values: Any) -> list[Any]:
    rows = values.reshape(-1, values.shape[-1])
    return [rounded(rows.mean(axis=0, dtype=np.float64)), rounded(np.maximum(rows.std(axis=0, dtype=np.float64), 0.01))]


def _fit_network(trials: Trials, scales: dict[str, Any], seed: int) -> dict[str, Any]:
    import keras

    keras.utils.set_random_seed(seed)
    inputs = [
        standardise(part, *np.array(scales[name], np.float32)) for name, part in trials.evidence._asdict().items()
    ]
    model = _build_network(inputs[0].shape[1:], inputs[1].shape[1:])
    steps = _EPOCHS * -(-len(trials.label) // _BATCH)
    rate: Any = keras.optimizers.schedules.PolynomialDecay(8e-3, steps, end_learning_rate=0.0)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.AdamW(rate, weight_decay=0.1), loss)
    model.fit(inputs, trials.label, batch_size=_BATCH, epochs=_EPOCHS, verbose=0)
    return {
        name: [rounded(part) for part in model.get_layer(name).get_weights()] for name in PLACE_LAYERS + PAIR_LAYERS
    }


def _build_network(summary_shape: tuple[int, ...], places_shape: tuple[int, ...]) -> Any:
    import keras
    from keras import layers

    summary, places = keras.Input(summary_shape), keras.Input(places_shape)
    features = places
    for name, width in zip(PLACE_LAYERS, (32, 16), strict=True):
        features = layers.Dense(width, activation="relu", name=name)(features)
    joined = layers.concatenate(
        [layers.GaussianNoise(_SUMMARY_NOISE)(summary), layers.GlobalAveragePooling1D()(features)]
    )
    hidden = layers.Dense(32, activation="relu", name=PAIR_LAYERS[0])(joined)
    return keras.Model([summary, places], layers.Dense(len(CLASSES), name=PAIR_LAYERS[1])(hidden))
