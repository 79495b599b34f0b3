"""Fit what works on measured features: the forest, the SVM and the metric on line quality."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import scipy.linalg
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from ..canvas import measure_pose
from ..features import differences, ink_features
from ..forest import Forest
from ..svm import Svm
from ..texture import HandMetric, measure_texture
from ..verifier import HAND_FILE
from .corpus import WriterSamples, some
from .lifting import CheckSorter

SAMPLES, SPECIMENS = 20, 2  # of each writer
SVM_PAIRS = 1500  # an explanation takes time in proportion to the support vectors
HAND_AXES, SHRINKAGE = 20, 3.0

Measured = tuple[np.ndarray, np.ndarray]  # one writer's genuine and forged rows


def fit_classifiers(
    writers: Sequence[WriterSamples], sorter: CheckSorter, folder: Path, rng: np.random.Generator
) -> None:
    features: list[Measured] = []
    textures: list[Measured] = []
    for writer in (writer for writer in writers if writer.can_calibrate):
        genuine, forged = (
            [sorter.scanned(sample, rng) for sample in some(group, SAMPLES, rng)]
            for group in (writer.genuine, writer.forged)
        )
        features.append((np.array([*map(ink_features, genuine)]), np.array([*map(ink_features, forged)])))
        textures.append((_textures(genuine), _textures(forged)))
    pairs, truth = _pairs(features)
    forest = RandomForestClassifier(300, max_depth=4, max_samples=0.3, class_weight="balanced", random_state=0)
    Forest.from_sklearn(forest.fit(pairs, truth)).save(folder / "forest.npz")
    _svm(pairs, truth, rng).save(folder / "svm.npz")
    hand_metric(textures).save(folder / HAND_FILE)


def _textures(inks: Sequence[np.ndarray]) -> np.ndarray:
    return np.array([measure_texture(strokes, measure_pose(strokes)) for strokes in inks])


def _pairs(writers: Sequence[Measured]) -> tuple[np.ndarray, np.ndarray]:
    rows, truth = [], []
    for genuine, forged in writers:
        for index, specimen in enumerate(genuine[:SPECIMENS]):
            rows += [differences(genuine[index + 1 :], specimen), differences(forged, specimen)]
            truth += [True] * len(genuine[index + 1 :]) + [False] * len(forged)
    return np.concatenate(rows), np.array(truth)


def _svm(pairs: np.ndarray, truth: np.ndarray, rng: np.random.Generator) -> Svm:
    scaler, chosen = StandardScaler().fit(pairs), rng.permutation(len(pairs))[:SVM_PAIRS]
    scaled = np.asarray(scaler.transform(pairs))
    machine = SVC(C=2, gamma=0.3 / pairs.shape[1], class_weight="balanced")  # pyright: ignore[reportArgumentType]
    margins = machine.fit(scaled[chosen], truth[chosen]).decision_function(scaled)[:, None]
    return Svm.from_sklearn(scaler, machine, LogisticRegression(class_weight="balanced").fit(margins, truth))


def hand_metric(writers: Sequence[Measured]) -> HandMetric:
    """Keep the axes of the likelihood ratio between two Gaussians about the writer's mean: own and forged."""
    own = np.concatenate([genuine - genuine.mean(0) for genuine, _ in writers], dtype=np.float64)
    forged = np.concatenate([forged - genuine.mean(0) for genuine, forged in writers], dtype=np.float64)
    within, against = own.T @ own / len(own), forged.T @ forged / len(forged)
    ridge = SHRINKAGE * np.trace(within) / len(within) * np.eye(len(within))
    strongest = (len(within) - HAND_AXES, len(within) - 1)
    ratios, axes = scipy.linalg.eigh(against + ridge, within + ridge, subset_by_index=strongest)
    lean = np.linalg.solve(against + 3 * ridge, forged.mean(0))
    axes = np.column_stack([axes * np.sqrt(np.maximum(1 - 1 / ratios, 0)), lean])
    mean = np.concatenate([genuine for genuine, _ in writers]).mean(0)
    return HandMetric(mean.astype(np.float32), axes.astype(np.float32))
