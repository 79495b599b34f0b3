import itertools
import math

import numpy as np
import pytest
import shap
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from inkaudit.models.features import FEATURE_NAMES, FEATURE_WORDS, differences, ink_features
from inkaudit.models.forest import Forest
from inkaudit.models.svm import Svm


@pytest.fixture(scope="module")
def examples():
    rng = np.random.default_rng(0)
    rows = rng.normal(2, 3, (400, 5)).astype(np.float32)
    return rows, rows[:, 0] * rows[:, 1] + rows[:, 2] + rng.normal(0, 2, 400) > 4


@pytest.mark.parametrize("depth", [1, 4, 7])
def test_forest_agrees_with_scikit_learn_and_treeshap(examples, tmp_path, depth):
    rows, labels = examples
    fitted = RandomForestClassifier(12, max_depth=depth, class_weight="balanced", random_state=0).fit(rows, labels)
    Forest.from_sklearn(fitted).save(tmp_path / "forest.npz")
    scores, contributions = zip(*map(Forest.load(tmp_path / "forest.npz").explain, rows[:40]), strict=True)
    np.testing.assert_allclose(scores, fitted.predict_proba(rows[:40])[:, 1], atol=1e-5)
    np.testing.assert_allclose(contributions, shap.TreeExplainer(fitted).shap_values(rows[:40])[..., 1], atol=1e-5)


def test_svm_gives_the_shapley_values_of_its_log_odds(examples, tmp_path):
    rows, labels = examples
    scaler = StandardScaler().fit(rows)
    machine = SVC(C=2, gamma=0.1).fit(scaler.transform(rows), labels)
    odds = LogisticRegression().fit(machine.decision_function(scaler.transform(rows))[:, None], labels)
    Svm.from_sklearn(scaler, machine, odds).save(tmp_path / "svm.npz")

    def log_odds(known):
        row = np.where(np.isin(range(5), known), rows[0], scaler.mean_)
        return odds.decision_function(machine.decision_function(scaler.transform([row]))[:, None])[0]

    orders = list(itertools.permutations(range(5)))
    values = {known: log_odds(known) for size in range(6) for known in itertools.combinations(range(5), size)}
    expected = np.zeros(5)
    for order, place in itertools.product(orders, range(5)):
        expected[order[place]] += values[*sorted(order[: place + 1])] - values[*sorted(order[:place])]
    score, contributions = Svm.load(tmp_path / "svm.npz").explain(rows[0])
    assert math.log(score / (1 - score)) == pytest.approx(log_odds(range(5)), abs=1e-3)
    np.testing.assert_allclose(contributions, expected / len(orders), atol=1e-3)


def test_features_describe_a_known_shape_at_any_resolution():
    bars = np.full((60, 240), 255, np.uint8)
    bars[:, 80:160] = 0
    features = dict(zip(FEATURE_NAMES, ink_features(bars), strict=True))
    assert len(FEATURE_WORDS) == 23
    assert features["contour_count"] == 2
    assert features["aspect_ratio"] == pytest.approx(4, rel=0.03)
    assert features["density"] == pytest.approx(2 / 3, abs=0.03)
    finer = dict(
        zip(FEATURE_NAMES, differences(ink_features(bars.repeat(3, 0).repeat(3, 1)), ink_features(bars)), strict=True)
    )
    assert max(finer[name] for name in ("contour_area", "perimeter", "box_width", "hu_1", "solidity")) < 0.02
