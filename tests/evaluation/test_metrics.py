import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from inkaudit.models.metrics import area_under_curve, equal_error_rate, error_curve, error_rates, share_cleared

scores = st.lists(st.integers(0, 20), min_size=1, max_size=30)
quick = settings(derandomize=True, deadline=None, max_examples=60)


@pytest.mark.parametrize(
    ("genuine", "forged", "expected"),
    [([3, 4], [1, 2], 0), ([1, 2], [3, 4], 1), ([1, 1], [1, 1], 0.5), ([2, 4, 5, 6], [0, 1, 1, 3], 0.25)],
)
def test_equal_error_rate_of_plain_cases(genuine, forged, expected):
    assert equal_error_rate(genuine, forged) == expected


def test_normal_scores_two_deviations_apart_err_as_theory_says():
    rng = np.random.default_rng(0)
    assert equal_error_rate(rng.normal(2, 1, 50_000), rng.normal(0, 1, 50_000)) == pytest.approx(0.1587, abs=0.004)


@quick
@given(scores, scores)
def test_the_curve_agrees_with_counting_and_its_area_with_scikit_learn(genuine, forged):
    for threshold, far, frr in zip(*error_curve(genuine, forged), strict=True):
        assert error_rates(genuine, forged, threshold) == pytest.approx((far, frr))
    labels = [1] * len(genuine) + [0] * len(forged)
    assert area_under_curve(genuine, forged) == pytest.approx(roc_auc_score(labels, genuine + forged))


def test_a_genuine_score_tied_with_a_barred_forgery_is_not_cleared():
    assert share_cleared([5, 6, 7, 8], [1, 2, 6, 9], far=0.25) == 0.5


def test_one_side_empty_is_an_error():
    with pytest.raises(ValueError, match="at least one"):
        equal_error_rate([], [1])
