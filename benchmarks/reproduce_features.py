"""ForgeXplain's protocol on CEDAR, and what is left of its accuracy without the paper tone and with new writers."""

from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import shap
from numpy.typing import NDArray
from public_data import Row, percent, pipeline_comparisons, signature_rows
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, precision_score, recall_score
from sklearn.model_selection import cross_val_predict, train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from inkaudit.models.features import FEATURE_NAMES, measure_features
from inkaudit.models.metrics import area_under_curve
from inkaudit.models.strokes import binarise, cropped
from inkaudit.models.svm import Svm
from inkaudit.models.training.corpus import decode_grey
from inkaudit.pipeline.cli.common import print_table
from inkaudit.schemas.records import Floats, Grey

Indices = NDArray[np.intp]
SIDE = 256
EXPLAINED = 100


def white_paper(grey: Grey) -> Grey:
    """Make the paper and its grain white; the ink keeps its greys."""
    return np.asarray(cv2.convertScaleAbs(grey, alpha=255 / (0.93 * float(np.median(grey[::3, ::3])))), np.uint8)


TONES: dict[str, Callable[[Grey], Grey]] = {
    "as_scanned": lambda grey: grey,
    "paper_tone_removed": white_paper,
    "all_greys_removed": lambda grey: 255 - binarise(grey),
}


def published_features(scan: Grey) -> Floats:
    """Resize, blur, threshold adaptively, clean up, crop and centre. The histogram is of the grey image."""
    grey = np.asarray(cv2.GaussianBlur(cv2.resize(scan, (SIDE, SIDE), interpolation=cv2.INTER_AREA), (3, 3), 0))
    strokes = cv2.adaptiveThreshold(grey, 255, cv2.ADAPTIVE_THRESH_GAUSSIAN_C, cv2.THRESH_BINARY_INV, 25, 10)
    for operation in (cv2.MORPH_CLOSE, cv2.MORPH_OPEN):
        strokes = cv2.morphologyEx(strokes, operation, np.ones((2, 2), np.uint8))
    ink = cropped(np.asarray(strokes, np.uint8))
    margins = [((SIDE - length) // 2, (SIDE - length + 1) // 2) for length in ink.shape]
    return measure_features(grey, np.pad(ink, margins))


class Classifiers:
    """The paper's forest and SVM, which see one signature and no specimen."""

    def __init__(self, features: Floats, genuine: NDArray[np.bool_]) -> None:
        self.forest = RandomForestClassifier(300, random_state=0).fit(features, genuine)
        scaler, machine = StandardScaler().fit(features), SVC(C=2, gamma=1 / features.shape[1])
        scaled = scaler.transform(features)
        margins = cross_val_predict(machine, scaled, genuine, method="decision_function")
        odds = LogisticRegression().fit(np.reshape(margins, (-1, 1)), genuine)
        self.svm = Svm.from_sklearn(scaler, machine.fit(scaled, genuine), odds)

    def figures(self, features: Floats, genuine: NDArray[np.bool_]) -> dict[str, Any]:
        return {
            "forest": _figures(np.asarray(self.forest.predict_proba(features))[:, 1], genuine),
            "svm": _figures(np.array([self.svm.explain(row)[0] for row in features]), genuine),
        }

    def importances(self, features: Floats) -> dict[str, dict[str, float]]:
        """Each feature's share of the forest's drop in impurity, as in the paper, and of the absolute SHAP values."""
        columns = {
            "forest_impurity": self.forest.feature_importances_,
            "forest_shap": np.abs(shap.TreeExplainer(self.forest).shap_values(features)[..., 1]).mean(0),
            "svm_shap": np.abs([self.svm.explain(row)[1] for row in features]).mean(0),
        }
        return {
            FEATURE_NAMES[index]: {name: percent(values[index] / values.sum()) for name, values in columns.items()}
            for index in np.argsort(-columns["forest_impurity"])
        }


def reproduce(data: Path) -> dict[str, Any]:
    rows = signature_rows(data, "cedar")
    genuine = np.array([row["genuine"] for row in rows])
    scans = (decode_grey(row["image"]) for row in rows)
    measured = np.array([[published_features(tone(scan)) for tone in TONES.values()] for scan in scans])
    train, test = map(np.array, train_test_split(range(len(rows)), test_size=0.2, stratify=genuine, random_state=0))
    pipeline = _pipeline_scores(rows)
    unseen, seen = np.array(list(pipeline)), np.flatnonzero([row["split"] != "test" for row in rows])

    def split_figures(features: Floats, fitted: Indices, judged: Indices) -> dict[str, Any]:
        return Classifiers(features[fitted], genuine[fitted]).figures(features[judged], genuine[judged])

    def pipeline_figures(judged: Indices) -> dict[str, Any]:
        scores = np.array([pipeline[index] for index in judged]).T
        names = ("pipeline", "pipeline_features_alone")
        return {name: _figures(column, genuine[judged]) for name, column in zip(names, scores, strict=True)}

    by_tone = dict(zip(TONES, measured.transpose(1, 0, 2), strict=True))
    features, shared = by_tone["as_scanned"], np.intersect1d(test, unseen)
    published = Classifiers(features[train], genuine[train])
    trials = {tone: split_figures(by_tone[tone], train, test) for tone in list(TONES)[1:]}
    trials["test_images_of_test_writers"] = published.figures(features[shared], genuine[shared])
    trials["test_images_of_test_writers"] |= pipeline_figures(shared)
    trials["unseen_writers"] = split_figures(features, seen, unseen) | pipeline_figures(unseen)
    trials |= {f"unseen_writers_{tone}": split_figures(by_tone[tone], seen, unseen) for tone in list(TONES)[1:]}
    headline = published.figures(features[test], genuine[test])
    importances = published.importances(features[test[:EXPLAINED]])
    _print({"paper's protocol": headline} | trials, importances)
    return headline | trials | {"importances": importances}


def _pipeline_scores(rows: Sequence[Row]) -> dict[int, tuple[float, float | None]]:
    """By row, for the writers that the shipped models never saw. A writer's first genuine sample is the specimen."""
    scores = {}
    held_out = (index for index, row in enumerate(rows) if row["split"] == "test")
    for _, (specimen, *questioned) in groupby(held_out, key=lambda index: rows[index]["writer"]):
        comparisons = pipeline_comparisons(rows[specimen], [rows[index] for index in questioned])
        scores |= {index: (each.score, each.feature_score) for index, each in zip(questioned, comparisons, strict=True)}
    return scores


def _figures(scores: NDArray, genuine: NDArray[np.bool_]) -> dict[str, float]:
    """Precision and recall are of finding forgeries."""
    forged, called_forged = ~genuine, scores < 0.5
    return {
        "accuracy": percent(accuracy_score(forged, called_forged)),
        "precision": percent(float(precision_score(forged, called_forged))),
        "recall": percent(float(recall_score(forged, called_forged))),
        "auc": round(area_under_curve(scores[genuine], scores[forged]), 3),
        "images": len(scores),
    }


def _print(trials: dict[str, dict[str, Any]], importances: dict[str, dict[str, float]]) -> None:
    lines = [(trial, name, *each.values()) for trial, by_name in trials.items() for name, each in by_name.items()]
    print_table("CEDAR", ("Trial", "Classifier", "Accuracy", "Precision", "Recall", "AUC", "Images"), lines)
    lines = [(feature, *shares.values()) for feature, shares in importances.items()]
    print_table("Overall importance, in percent", ("Feature", "Forest impurity", "Forest SHAP", "SVM SHAP"), lines)
